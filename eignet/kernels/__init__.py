"""Kernels G(x, y): how their networks are summed, and how they are inverted."""
