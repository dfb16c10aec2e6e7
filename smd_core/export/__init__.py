"""Filtered and split copies of a corpus, made to be published."""
