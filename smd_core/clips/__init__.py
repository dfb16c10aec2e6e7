"""A clip, its id and its audio."""
