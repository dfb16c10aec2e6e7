"""What every picture of a timeline shares: colours, columns and ticks."""
