"""Errors of networks, measured apart from their method."""
