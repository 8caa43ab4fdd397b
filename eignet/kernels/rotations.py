"""Sets and groups of rotations."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import spatial

from eignet.arrays import Array
from eignet.errors import InadmissibleError
from eignet.spaces.sphere import random_rotation

_TYPED = 1e-3  # People type 0.7071.


def as_rotations(matrices: ArrayLike) -> Array:
    """The nearest exact rotations (m, n, n), to matrices that must be close to rotations."""
    given = np.asarray(matrices, dtype=np.float64)
    if given.ndim != 3 or given.shape[1] != given.shape[2] or not given.size:
        raise InadmissibleError(f"rotations need the shape (m, q + 1, q + 1), not {given.shape}")
    left, stretch, right = np.linalg.svd(given)
    wrong = (np.abs(stretch - 1).max(axis=1) > _TYPED) | (np.linalg.det(given) < 0)
    if wrong.any():
        raise InadmissibleError(
            f"matrix {wrong.argmax() + 1} is no rotation: it must be orthogonal, with determinant 1"
        )
    return np.asarray(left @ right)


def check_dimension(rotations: Array, q: int) -> None:
    """Raise `InadmissibleError` unless these are rotations of S^q."""
    if (size := rotations.shape[1]) != q + 1:
        raise InadmissibleError(
            f"the rotations are {size} × {size}, which suits only q = {size - 1}"
        )


def check_group(rotations: Array) -> None:
    """Raise `InadmissibleError` unless every product of the rotations is among them."""
    tree = spatial.KDTree(rotations.reshape(len(rotations), -1))
    for rotation in rotations:
        if tree.query((rotation @ rotations).reshape(len(rotations), -1))[0].max() > 10 * _TYPED:
            raise InadmissibleError("the rotations are no group: list every product of them too")


def random_rotations(q: int, count: int) -> Array:
    """`count` uniformly random rotations of S^q, always the same."""
    rng = np.random.default_rng(0)
    return np.stack([random_rotation(q + 1, rng) for _ in range(count)])


def cyclic_group(q: int, order: int) -> Array:
    """Turns by multiples of 2π/order in the last two coordinates. For q ≥ 2 they fix the pole."""
    angles = 2 * np.pi * np.arange(order) / order
    group = np.tile(np.eye(q + 1), (order, 1, 1))
    group[:, -2, -2] = group[:, -1, -1] = np.cos(angles)
    group[:, -1, -2], group[:, -2, -1] = np.sin(angles), -np.sin(angles)
    return group
