"""Finding the clips whose sound is also in other clips."""
