"""Finding a text in a recording."""
