"""What a network's centres and weights tell of where its error lies."""

import itertools
from typing import NamedTuple

import numpy as np

from eignet.arrays import Array
from eignet.kernels.base import Kernel
from eignet.kernels.differentiable import DifferentiableKernel
from eignet.kernels.spherical import SphericalKernel
from eignet.network import Network
from eignet.probing.latitudes import Latitudes
from eignet.probing.probes import measuring_stream
from eignet.spaces.base import Space
from eignet.spaces.box import Box
from eignet.spaces.sphere import Sphere

_AXES = 4  # Along later axes of a product rule, too few nodes' errors add up to matter.
_NEAR_A_POLE, _AMONG_THE_RINGS = 48, 256
_LARGE_RULE = 5000  # The equator of a smaller one is so wide that the usual points serve.
_LEAST_BUDGET = 8192  # Unless the neurons are independent. Neurons with a cusp get twice that.


class Suspects(NamedTuple):
    """Points to try, and how many more to spend on looking elsewhere."""

    points: list[Array]
    budget: int


def _is_independent(network: Network) -> bool:
    """Whether its weights are all of one size, as those of independent neurons are."""
    sizes = np.abs(network.weights[:: 1 + len(network) // 1024])
    return bool(np.allclose(sizes, sizes[:1], rtol=1e-9, atol=0))


def _may_have_cusps(kernel: Kernel, q: int) -> bool:
    """A kernel that says nothing of its regularity is searched like the roughest."""
    return not isinstance(kernel, DifferentiableKernel) or kernel.regularity(q).order < 1


def _product_axes(nodes: Array) -> Array | None:
    """The axes of a product rule, however it is turned: they are its nodes' principal axes.

    Its nodes crowd at the poles, so that the first axis has about half of their second moment,
    and the second a quarter. None if these nodes are spread more evenly.
    """
    moments, axes = np.linalg.eigh(nodes.T @ nodes)
    return np.asarray(axes.T[::-1][:_AXES]) if moments[-1] > 1.4 * moments[0] else None


def latitudes_of(network: Network) -> Latitudes | None:
    """For a large product rule on S², whose nodes' errors add up at its poles and its equator."""
    kernel, size = network.kernel, len(network)
    if size < _LARGE_RULE or not isinstance(kernel, SphericalKernel) or _is_independent(network):
        return None
    axes = _product_axes(kernel.nodes(network.centers))
    return None if axes is None else Latitudes(axes, 2 / np.sqrt(size))


def _along(axes: Array, size: int) -> Array:
    """Points at and near the poles of a rule of this size, and on great circles through them."""
    sphere, rng = Sphere(axes.shape[1] - 1), measuring_stream(2)
    poles, steps = np.vstack([axes, -axes]), size ** (1 / sphere.dim)
    radii = 8 / steps * 16 ** -rng.random((len(poles) * _NEAR_A_POLE, 1))
    near = sphere.nearby(np.repeat(poles, _NEAR_A_POLE, axis=0), radii, rng)
    # The nodes' rings about the first pole go on to raise peaks, for many steps from it.
    radii = 48 / steps * 8 ** -rng.random((2 * _AMONG_THE_RINGS, 1))
    among = sphere.nearby(np.repeat([axes[0], -axes[0]], _AMONG_THE_RINGS, axis=0), radii, rng)
    angles = np.linspace(0, 2 * np.pi, int(min(8 * steps, 1024)), endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    circles = [circle @ np.array(pair) for pair in itertools.combinations(axes, 2)]
    return np.vstack([poles, near, among, *circles])


def _lowered(points: Array, box: Box) -> Array:
    """The points of the box whose lifts to the sphere are among these."""
    inside = points[np.abs(points[:, :-1]).max(axis=1) < points[:, -1]]
    return box.settle(box.low + box.width / 2 * (1 + inside[:, :-1] / inside[:, -1:]))


def suspects(network: Network, space: Space) -> Suspects:
    """The spikes of its largest neurons, and the places where the errors of a rule's nodes add up.

    A cubature's error has a peak for every few neurons, so the budget grows with their number.
    It is smaller where the suspects are likely to win, and for independent neurons, whose error
    is far smoother.
    """
    kernel, size = network.kernel, len(network)
    points = []
    if isinstance(kernel, SphericalKernel):
        spikes = kernel.spikes(network.centers, network.weights)
        points = [] if spikes is None else [spikes]
    budget = int(min(size / 4, 64 * np.sqrt(size)))
    if _is_independent(network):
        return Suspects(points, budget // 16)
    least = 2 * _LEAST_BUDGET if _may_have_cusps(kernel, space.dim) else _LEAST_BUDGET
    axes = None
    if isinstance(kernel, SphericalKernel) and space.dim > 1:
        axes = _product_axes(kernel.nodes(network.centers))
    if axes is None:
        return Suspects(points, max(budget, least))
    places = _along(axes, size)
    points.append(_lowered(places, space) if isinstance(space, Box) else places)
    return Suspects(points, max(budget // 4, least))
