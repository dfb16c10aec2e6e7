"""Empirical mode decomposition, and the features of Kumar, Solanki and Chandra (2022)."""
