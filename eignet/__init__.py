"""Kernel networks on data spaces."""
