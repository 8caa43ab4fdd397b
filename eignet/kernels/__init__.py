"""Kernels G(x, y). All are a `Kernel`, and each further interface adds one ability.

- `DifferentiableKernel` and `BesselKernel`: errors under operators.
- `TypedKernel`: the numbers that the theorems need.
- `SpectralKernel`: the measure that the spectral methods discretise.
- `SphericalKernel`: all of those, with neurons that are zonal on a sphere.
- `FiniteRankKernel`: neurons that span finitely many dimensions.
"""
