"""Knowing one person in many recordings."""
