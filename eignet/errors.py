"""The error for requests that the mathematics does not cover."""


class InadmissibleError(ValueError):
    """The request lies outside the theory, or outside what can be computed. Says why."""
