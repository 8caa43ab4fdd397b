"""What a network's centres and weights tell of where its error peaks."""

import itertools

import numpy as np

from eignet.arrays import Array
from eignet.kernels.derived import DerivedKernel
from eignet.kernels.lifted import Lifted
from eignet.kernels.zonal import ZonalKernel
from eignet.measuring.sampling import measuring_stream
from eignet.network import Network
from eignet.spaces.base import Space
from eignet.spaces.box import Box
from eignet.spaces.sphere import Sphere

_AXES = 4  # Along later axes of a product rule, too few nodes' errors add up to matter.
_NEAR_A_POLE = 48


def _is_independent(network: Network) -> bool:
    """Whether its weights are all of one size, as those of independent neurons are."""
    sizes = np.abs(network.weights[:: 1 + len(network) // 1024])
    return bool(np.allclose(sizes, sizes[:1], rtol=1e-9, atol=0))


def search_budget(network: Network) -> int:
    """How many points to spend on looking for the peaks of its error.

    A cubature's error has a peak for every few neurons. That of independent neurons is far
    smoother.
    """
    budget = min(len(network) / 4, 64 * np.sqrt(len(network)))
    return int(budget / 16 if _is_independent(network) else budget)


def _along_axes(centers: Array) -> Array:
    """Points at and near the poles of a product rule, and on the great circles through them.

    However the rule is turned, its axes are the principal axes of its nodes.
    """
    sphere, rng = Sphere(centers.shape[1] - 1), measuring_stream(2)
    axes = np.linalg.eigh(centers.T @ centers).eigenvectors.T[::-1][:_AXES]
    poles = np.vstack([axes, -axes])
    steps = len(centers) ** (1 / sphere.dim)
    radii = 8 / steps * 16 ** -rng.random((len(poles) * _NEAR_A_POLE, 1))
    near = sphere.nearby(np.repeat(poles, _NEAR_A_POLE, axis=0), radii, rng)
    angles = np.linspace(0, 2 * np.pi, int(min(8 * steps, 1024)), endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    circles = [circle @ np.array(pair) for pair in itertools.combinations(axes, 2)]
    return np.vstack([poles, near, *circles])


def _along_lifted_axes(centers: Array, box: Box) -> Array:
    """The same for neurons (w, b) on a box, which the constructions see as [−1, 1]^q."""
    half, middle = box.width / 2, (box.low + box.high) / 2
    slopes, biases = centers[:, :-1], centers[:, -1]
    points = _along_axes(np.column_stack([half * slopes, biases + middle * slopes.sum(axis=1)]))
    inside = points[np.abs(points[:, :-1]).max(axis=1) < points[:, -1]]
    return box.settle(middle + half * inside[:, :-1] / inside[:, -1:])


def suspects(network: Network, space: Space) -> Array | None:
    """The spikes of its largest neurons, and where the errors of a rule's nodes add up."""
    kernel, centers = network.kernel, network.centers
    found = [kernel.peaks(centers, network.weights)]
    if space.dim > 1 and not _is_independent(network):
        if isinstance(kernel, Lifted):
            found.append(_along_lifted_axes(centers, kernel.box))
        elif isinstance(kernel, ZonalKernel | DerivedKernel):
            if isinstance(kernel, DerivedKernel) and centers.shape[1] > space.dim + 1:
                centers = kernel.plain(centers, network.weights)[0]
            found.append(_along_axes(centers))
    points = [part for part in found if part is not None]
    return np.vstack(points) if points else None
