"""Functions on a space, given by their coefficients in an orthonormal system."""
