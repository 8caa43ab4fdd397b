"""Methods: from a kernel and a target to a network of a given size."""
