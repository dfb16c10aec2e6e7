"""Training and evaluating pipelines on labelled audio."""
