"""Conditions and statistics over a manifest."""
