"""The recipe for the shipped models. Run its steps from the repository's root."""
