"""Orthonormal systems, their transforms, and the decay of spectra. They know no space."""
