"""The spec: what a user asks for. Nothing here imports NumPy, so mistakes are named at once."""
