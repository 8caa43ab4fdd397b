"""Weighted sums of kernels over many centres: the hot loops, in float64 on every core."""

from eignet.summation.activations import Sides
from eignet.summation.compiling import compiled
from eignet.summation.periodic import PeriodicTable, periodic_sum
from eignet.summation.powers import PowerSum
from eignet.summation.zonal import ZonalSum, ZonalTable

__all__ = [
    "PeriodicTable",
    "PowerSum",
    "Sides",
    "ZonalSum",
    "ZonalTable",
    "compiled",
    "periodic_sum",
]
