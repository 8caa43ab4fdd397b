"""The forms in which NumPy, PyTorch and JAX evaluate a ReLU^r network fastest.

Each function yields candidates `(description, function of centres, weights and points)`.
"""

from collections.abc import Callable, Iterator
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch

from benchmarks.plain import BLOCKS, blocked_network
from eignet.arrays import Array

Forms = Iterator[tuple[str, Callable[[Array, Array, Array], Array]]]

jax.config.update("jax_enable_x64", True)
torch.set_num_threads(1)

# Up to this dimension, products written out by coordinate can fuse into one loop.
_FUSES_UP_TO = 8


def _activation(library, r, t):
    if r % 1:
        return library.exp(r * library.log(abs(t)))
    t = library.where(t > 0, t, 0.0)
    return t if r == 1 else t ** int(r)


def _by_coordinate(library, r, y, w, x):
    t = sum(x[:, c, None] * y[c] for c in range(len(y)))
    return (_activation(library, r, t) * w).sum(1)


def _by_product(library, r, y, w, x):
    return (_activation(library, r, x @ y) * w).sum(1)


def numpy_forms(q: int, r: float) -> Forms:
    for block in BLOCKS:
        yield f"blocks {block}", partial(blocked_network, r, block=block)


def _torch_blocks(term, block, centers, weights, x):
    rows, columns = block
    out = torch.zeros(len(x), dtype=torch.float64)
    parts = list(zip(torch.from_numpy(x).split(rows), out.split(rows), strict=True))
    for j in range(0, len(centers), columns):
        y = torch.from_numpy(centers[j : j + columns]).T.contiguous()
        w = torch.from_numpy(weights[j : j + columns])
        for points, sums in parts:
            sums += term(y, w, points)
    return out.numpy()


def torch_forms(q: int, r: float) -> Forms:
    def in_place(y, w, x):
        t = x @ y
        if r % 1:
            return t.abs_().log_().mul_(r).exp_() @ w
        return (t.relu_() if r == 1 else t.relu_().pow_(r)) @ w

    for block in [(128, 512), (256, 256), (512, 512)]:
        yield f"blocks {block}", partial(_torch_blocks, in_place, block)


def compiled_torch_forms(q: int, r: float) -> Forms:
    torch.compiler.reset()
    forms = [(_by_product, (256, 256)), (_by_product, (512, 1024))]
    if q <= _FUSES_UP_TO:
        forms += [(_by_coordinate, (2048, 512)), (_by_coordinate, (2048, 4096))]
    for form, block in forms:
        term = torch.compile(partial(form, torch, r), dynamic=False)
        yield f"{form.__name__[1:]} {block}", partial(_torch_blocks, term, block)


def _jax_blocks(term, block, centers, weights, x):
    rows, columns = block
    blocks = centers.reshape(-1, columns, x.shape[1]).mT, weights.reshape(-1, columns)

    def over_centers(points):
        def add(sums, part):
            return sums + term(*part, points), None

        return jax.lax.scan(add, jnp.zeros(rows), blocks)[0]

    return jax.lax.map(over_centers, x.reshape(-1, rows, x.shape[1])).ravel()


def jax_forms(q: int, r: float) -> Forms:
    def by_two_products(library, r, y, w, x):
        return _activation(library, r, x @ y) @ w

    for form in [_by_product, by_two_products] + [_by_coordinate] * (q <= _FUSES_UP_TO):
        for block in [(32, 512), (128, 512), (256, 256), (512, 2048), (64, 32768)]:
            run = jax.jit(partial(_jax_blocks, partial(form, jnp, r), block))
            yield f"{form.__name__.strip('_')} {block}", lambda *a, run=run: np.asarray(run(*a))


PEERS = {
    "NumPy": numpy_forms,
    "PyTorch": torch_forms,
    "JAX": jax_forms,
    "torch.compile": compiled_torch_forms,
}
