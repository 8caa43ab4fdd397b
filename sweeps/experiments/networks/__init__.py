"""Experiments on kernel networks: a family, a domain, a target, a method and the measuring.

The driver imports these modules to check a spec, and must not wait for numba or SciPy. So they
reach the mathematics through `eignet`'s lazy attributes, or import it inside a function.
"""
