"""From a timeline to clips, and from clips to a corpus."""
