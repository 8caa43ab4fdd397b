"""Errors of networks, measured apart from the methods that built them."""
