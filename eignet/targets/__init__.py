"""Functions to approximate, each with a stated smoothness."""
