"""The result of segmenting one recording, and what every picture of it shares."""
