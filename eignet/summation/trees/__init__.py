"""Sums in low dimensions, in which whole boxes of centres act at once."""
