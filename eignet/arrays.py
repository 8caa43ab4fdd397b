"""Names for the array types in signatures."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
"""Always float64; NumPy's own signatures often cannot say so."""

Indices = NDArray[np.int64]
Complex = NDArray[np.complex128]

Function = Callable[[Array], Array]
"""Maps points (n, coordinates) to values (n,), or to vectors (n, k)."""
