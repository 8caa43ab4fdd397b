"""A point cloud as a data space, through the eigenpairs of its graph Laplacian."""

import numpy as np
from scipy import linalg, sparse, spatial

from eignet.arrays import Array, real_array
from eignet.errors import InadmissibleError
from eignet.spaces.finite import FiniteSpace, hold_out

MIN_POINTS, MAX_POINTS = 100, 200_000
_NEIGHBOURS = 96
_SCALE_NEIGHBOUR = 12  # So that the Gaussian has all but died out by the last neighbour.
_DENSE_UP_TO = 3000


def point_cloud(
    points: Array, *, dimension: int | None = None, eigenpairs: int = 256
) -> FiniteSpace:
    """The space of the rows of `points`, of which a fifth is held out for measuring.

    The Laplacian is that of diffusion maps with the density divided out (α = 1), whose
    eigenvalues tend to those of the Laplace–Beltrami operator: `frequencies` are their square
    roots, in the inverse of the points' unit. Eigenvectors reach the held-out points by
    Nyström's formula. There are at most an eighth as many as points in use.
    `dimension` is estimated from the distances between neighbours unless it is given.
    """
    points = real_array(points, "a point cloud")
    if points.ndim != 2 or not MIN_POINTS <= len(points) <= MAX_POINTS:
        raise InadmissibleError(
            f"a point cloud needs {MIN_POINTS} to {MAX_POINTS:,} rows, one for each point; "
            f"this one has the shape {points.shape}"
        )
    used, held_out = hold_out(len(points))
    reach = min(_NEIGHBOURS, len(used) // 2)
    distances, neighbours = spatial.KDTree(points[used]).query(points, reach)
    scale = float(np.median(distances[used, _SCALE_NEIGHBOUR]))
    if scale == 0:
        raise InadmissibleError("most points of the cloud are repeated: remove the duplicates")
    # The floor keeps outliers attached to their neighbours.
    affinities = np.maximum(np.exp(-((distances / scale) ** 2)), 1e-4)
    starts = np.arange(len(points) + 1) * reach
    links = sparse.csr_array(
        (affinities.ravel(), neighbours.ravel(), starts), shape=(len(points), len(used))
    )
    graph = links[used].maximum(links[used].T)
    pieces, labels = sparse.csgraph.connected_components(graph)
    if pieces > 1:
        raise InadmissibleError(
            f"the point cloud is disconnected: it falls into {pieces} pieces, the largest with "
            f"{np.bincount(labels).max() / len(used):.0%} of the points; sweep each piece alone"
        )
    inverse_density = sparse.diags_array(1 / graph.sum(axis=1))
    decay, vectors = _diffusion_modes(
        inverse_density @ graph @ inverse_density, min(eigenpairs, len(used) // 8)
    )
    step = links @ inverse_density
    values = step @ vectors / step.sum(axis=1)[:, None] / decay
    values[used] = vectors
    # They are orthogonal for the walk's own measure. Gram–Schmidt, in order of frequency,
    # makes them so for the data's measure and keeps every span.
    triangle = np.linalg.qr(vectors / np.sqrt(len(used)), mode="r")
    values = linalg.solve_triangular(triangle, values.T, trans="T").T
    frequencies = np.sqrt(np.append(0, -4 * np.log(decay[1:]))) / scale
    dim = dimension or _intrinsic_dimension(distances[held_out])
    return FiniteSpace(dim, points, used, held_out, fix_signs(values), frequencies)


def fix_signs(vectors: Array) -> Array:
    """Make each column's largest entry positive, whichever sign the solver chose."""
    largest = vectors[np.abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])]
    return np.ascontiguousarray(vectors * np.sign(largest))


def _diffusion_modes(graph: sparse.csr_array, count: int) -> tuple[Array, Array]:
    """The leading positive eigenvalues, falling, and eigenvectors of the graph's random walk."""
    size = graph.shape[0]
    root = 1 / np.sqrt(graph.sum(axis=1))
    walk = sparse.diags_array(root) @ graph @ sparse.diags_array(root)
    if size <= _DENSE_UP_TO:
        decay, vectors = linalg.eigh(walk.toarray(), subset_by_index=(size - count, size - 1))
    else:
        start = np.random.default_rng(0).standard_normal(size)
        decay, vectors = sparse.linalg.eigsh(walk, count, which="LA", v0=start)
    keep = np.flatnonzero(decay > 1e-3)[::-1]
    return decay[keep], root[:, None] * vectors[:, keep]


def _intrinsic_dimension(distances: Array) -> int:
    """Maximum likelihood, if the number of points within r grows like r^q near each point."""
    near = distances[distances[:, 0] > 0, :_SCALE_NEIGHBOUR]
    if len(near) == 0:
        raise InadmissibleError("the cloud's points are all repeated: remove the duplicates")
    return max(1, round(1 / np.log(near[:, -1:] / near[:, :-1]).mean()))
