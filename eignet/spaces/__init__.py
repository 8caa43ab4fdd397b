"""Data spaces: where functions live, and how their points are drawn."""
