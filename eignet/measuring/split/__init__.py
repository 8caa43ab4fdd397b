"""L² errors from a network's own coefficients, and from a few points for the little that is left."""
