"""Orthonormal systems, series in them, and the operators that act on series."""
