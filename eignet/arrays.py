"""The array types in signatures, and the conversion to them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eignet.errors import InadmissibleError

Array = NDArray[np.floating[Any]]
"""Always float64; NumPy's own signatures often cannot say so."""

Indices = NDArray[np.int64]
Complex = NDArray[np.complex128]

Function = Callable[[Array], Array]
"""Maps points (n, coordinates) to values (n,), or to vectors (n, k)."""


def real_array(data: ArrayLike, role: str) -> Array:
    """The data in float64. Complex numbers are refused, since casting would drop a part."""
    if np.iscomplexobj(data):
        raise InadmissibleError(f"{role} must be real, not complex")
    return np.ascontiguousarray(data, dtype=np.float64)
