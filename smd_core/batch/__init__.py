"""Doing one task for many recordings, so that it can be stopped, resumed and shared out."""
