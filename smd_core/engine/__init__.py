"""From samples to chunks, rows, probabilities and spans."""
