"""L² errors from a network's own coefficients, and a few points for the little that is left."""
