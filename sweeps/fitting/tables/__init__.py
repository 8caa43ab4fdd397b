"""Exponents of anyone's table of errors."""
