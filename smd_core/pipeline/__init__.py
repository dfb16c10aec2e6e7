"""Pipeline files and trained models."""
