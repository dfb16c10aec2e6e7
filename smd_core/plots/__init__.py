"""Pictures of timelines, decompositions, features and scores."""
