"""Names for the array types in signatures."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Indices = NDArray[np.int64]
Complex = NDArray[np.complex128]

Function = Callable[[Array], Array]
"""Maps points (n, coordinates) to values (n,), or to vectors (n, k)."""
