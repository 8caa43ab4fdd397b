"""Which split suits a kernel and a target, if any does."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from eignet.kernels.averaged import Averaged
from eignet.kernels.base import Kernel
from eignet.kernels.svd import SVD
from eignet.kernels.translation import Translation
from eignet.kernels.twisted import Twisted
from eignet.kernels.zonal import ZonalKernel
from eignet.measuring.split.base import Multiplier, Split
from eignet.measuring.split.basis import ExactSplit, HarmonicSplit
from eignet.measuring.split.neurons import degrees_for
from eignet.measuring.split.translation import TranslationSplit
from eignet.measuring.split.zonal import ZonalSplit
from eignet.network import Network
from eignet.operators import Bessel
from eignet.series.base import BasisSeries
from eignet.spaces.sphere import Sphere
from eignet.spaces.torus import Torus
from eignet.targets.base import BuiltIn, Target

_BESSEL_UP_TO_DIM = 96  # Past this, the squares of its series overflow at the poles.


def plain_parts(network: Network) -> Iterator[Network]:
    """Its parts, with a twisted or an averaged kernel's rewritten for the kernel within."""
    kernel = network.kernel
    for part in network.parts():
        if isinstance(kernel, Twisted | Averaged):
            yield Network(kernel.inner, *kernel.plain(part.centers, part.weights))
        else:
            yield part


def split_for(network: Network, target: Target, operator: Multiplier) -> Split | None:
    """None unless the target's series is exact, and the network has coefficients to match it."""
    kernel, space = network.kernel, target.space
    if not isinstance(target, BuiltIn) or space.finite or not len(network):
        return None
    made = _splits_of(target)
    if isinstance(kernel, Twisted | Averaged):
        kernel = kernel.inner
    if isinstance(kernel, SVD) and kernel.inputs == space:
        return made(ExactSplit, kernel, operator)
    if isinstance(kernel, Translation) and isinstance(space, Torus):
        return made(TranslationSplit, kernel, operator)
    if not (isinstance(kernel, ZonalKernel) and isinstance(space, Sphere)):
        return None
    if isinstance(operator, Bessel) and space.dim > _BESSEL_UP_TO_DIM:
        return None
    degrees = degrees_for(kernel, space.dim, len(network))
    if not isinstance(target.series, BasisSeries):
        return made(ZonalSplit, kernel, operator, degrees)
    return made(HarmonicSplit, kernel, operator, _degrees_in_a_basis(space.dim, degrees))


def _degrees_in_a_basis(q: int, degrees: int) -> int:
    """On S² the transform costs their cube, and fewer will do, as each degree is taken whole."""
    return degrees if q == 1 else int(np.clip(degrees // 4, min(degrees, 32), 128))


@lru_cache(maxsize=1)  # A target can hold a gigabyte, and a sweep takes them one at a time.
def _splits_of(target: Target) -> Callable[..., Split]:
    @lru_cache(maxsize=32)
    def made(kind: Callable[..., Split], kernel: Kernel, operator: Multiplier, *more: int) -> Split:
        return kind(kernel, target, operator, *more)

    return made
