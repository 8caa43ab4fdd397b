"""The syntax of a spec. Nothing here imports NumPy, so mistakes are named at once."""
