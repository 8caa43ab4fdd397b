"""Making the space, kernel, target and method of one curve. Each is kept for the next cell."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

import eignet
from eignet import InadmissibleError, catalog
from eignet.operators import Operator
from eignet.spaces.finite import FiniteSpace, rows
from eignet.targets.base import Parity
from eignet.targets.own import checked
from sweeps.custom import keywords
from sweeps.errors import InputError, SettingError
from sweeps.experiment import Cell, Sources
from sweeps.networks import axes
from sweeps.networks.data import read_array
from sweeps.networks.settings import FITTED, Domain, NetworkSettings, is_data

Values = tuple[tuple[str, Any], ...]
"""Some axes' values, in a form that a cache can hold."""

_FITTED_TERMS = 2048  # A fit needs the svd kernel as a matrix.


@contextmanager
def blaming(key: str) -> Iterator[None]:
    """Whatever goes wrong within is the fault of this key of the spec."""
    try:
        yield
    except SettingError:
        raise
    except (InadmissibleError, InputError) as error:
        raise SettingError(key, str(error)) from error
    except Exception as error:
        raise SettingError(key, " ".join(f"{type(error).__name__}: {error}".split())) from error


def _pick(cell: Cell, names: Sequence[str]) -> Values:
    return tuple((name, cell[name]) for name in names)


def _bound(
    name: str, known: Mapping[str, catalog.Item], sources: Sources, values: Values
) -> Callable[..., Any]:
    """A built-in function or a user's, given its axes' values."""
    if name in known:
        return functools.partial(known[name].load(), **dict(values))
    function = sources.function(name)
    return functools.partial(function, **keywords(function, dict(values)))


@functools.lru_cache(maxsize=4)
def _matrix_kernel(domain: Domain, sources: Sources) -> eignet.MatrixKernel:
    with blaming("domain"):
        points = read_array(sources.file(domain.points)) if domain.points else None
        matrix = read_array(sources.file(str(domain.matrix)))
        return eignet.MatrixKernel(matrix, domain.dimension or 1, points)


@functools.lru_cache(maxsize=4)
def _cloud(domain: Domain, sources: Sources) -> FiniteSpace:
    with blaming("domain.cloud"):
        points = read_array(sources.file(str(domain.cloud)))
        return eignet.point_cloud(points, dimension=domain.dimension, eigenpairs=domain.eigenpairs)


def space_of(settings: NetworkSettings, sources: Sources, cell: Cell) -> eignet.Space:
    domain = settings.domain
    if isinstance(domain, Domain):
        if domain.box:
            return eignet.Box(cell["q"], *domain.box)
        return _cloud(domain, sources) if domain.cloud else _matrix_kernel(domain, sources).inputs
    if settings.family == "translation":
        return eignet.Torus(cell["input_dim"])
    return eignet.Torus(cell["q"]) if domain == "torus" else eignet.Sphere(cell["q"])


@functools.lru_cache(maxsize=64)
def _zonal(settings: NetworkSettings, sources: Sources, values: Values) -> eignet.ZonalKernel:
    if name := settings.activation:
        with blaming("activation"):
            kernel = eignet.Activation(_bound(name, catalog.ACTIVATIONS, sources, values))
            kernel.type(1)  # Calls the function, so that it fails here if it does.
            return kernel
    name = axes.zonal_kernel_name(settings)
    made = _bound(name, catalog.ZONAL_KERNELS, sources, values)()
    if not isinstance(made, eignet.ZonalKernel):
        raise SettingError("kernel", f"{name} must be a subclass of eignet.ZonalKernel")
    return made


def _svd(settings: NetworkSettings, space: eignet.Space, beta: float) -> eignet.Kernel:
    centers = space
    if not space.finite:
        sphere = isinstance(space, eignet.Sphere)
        name = settings.center_space or (f"T{space.dim}" if sphere else f"S{min(space.dim, 2)}")
        centers = (eignet.Sphere if name[0] == "S" else eignet.Torus)(int(name[1:]))
    terms = settings.terms or (_FITTED_TERMS if settings.method in FITTED else None)
    return eignet.SVD(space, centers, beta, terms)


@functools.lru_cache(maxsize=4)
def _kernel(
    settings: NetworkSettings, sources: Sources, space: eignet.Space, values: Values, q: int
) -> eignet.Kernel:
    if isinstance(settings.domain, Domain) and settings.domain.matrix:
        return _matrix_kernel(settings.domain, sources)
    if settings.family == "svd":
        return _svd(settings, space, dict(values)["beta"])
    if settings.family == "translation":
        name = settings.activation or "relu-cos"
        with blaming(f"activation {name}"):
            return eignet.Translation(
                _bound(name, catalog.PERIODIC_ACTIVATIONS, sources, values), q
            )
    kernel = _zonal(settings, sources, values)
    if isinstance(space, eignet.Box) and isinstance(kernel, eignet.ReLU):
        return eignet.Lifted(kernel, space)
    if (turns := settings.rotations) is not None:
        with blaming("rotations"):
            return eignet.Twisted(
                kernel, eignet.random_rotations(q, turns) if isinstance(turns, int) else turns
            )
    if (turns := settings.group) is not None:
        with blaming("group"):
            return eignet.Averaged(
                kernel, eignet.cyclic_group(q, turns) if isinstance(turns, int) else turns
            )
    return kernel


def _tabulated(
    space: eignet.Space, sources: Sources, name: str, smoothness: float | None
) -> eignet.Target:
    assert isinstance(space, FiniteSpace)
    values = read_array(sources.file(name), column=True)
    if values.shape not in ((len(space.data), 1), (1, len(space.data))):
        raise InputError(
            f"it must be one column of {len(space.data)} values, not of the shape {values.shape}"
        )
    return eignet.OwnTarget(space, lambda x: values.ravel()[rows(x)], smoothness, by_row=True)


@functools.lru_cache(maxsize=1)
def _target(
    name: str,
    sources: Sources,
    space: eignet.Space,
    values: Values,
    parity: Parity,
    smoothness: float | None,
) -> eignet.Target:
    if name in catalog.TARGETS:
        target: eignet.Target = _bound(name, catalog.TARGETS, sources, values)(space, parity=parity)
        return target
    with blaming(f"target {name}"):
        if is_data(name):
            return _tabulated(space, sources, name, smoothness)
        target = eignet.OwnTarget(space, _bound(name, {}, sources, values), smoothness)
        _try_out(target, space)
        return target


def _try_out(function: Callable[..., Any], space: eignet.Space) -> None:
    """Call a user's function where it will be called, so that it fails before the sweep."""
    rng = np.random.default_rng(0)
    points = space.sample(509, rng), space.probes(509, rng).points, space.landmarks(64)
    function(np.vstack(points))


def _options(settings: NetworkSettings, sources: Sources, width: int) -> dict[str, Any]:
    if settings.dictionary:
        with blaming("dictionary"):
            atoms = read_array(sources.file(settings.dictionary))
        if atoms.shape[1] != width:
            raise SettingError(
                "dictionary", f"a centre has {width} numbers here, not {atoms.shape[1]}"
            )
        return {"dictionary": atoms}
    if settings.centers == "quasi-uniform":
        return {"spread": True}
    return {"dyadic": True} if settings.dyadic else {}


@functools.lru_cache(maxsize=1)
def _method(settings: NetworkSettings, sources: Sources, values: Values) -> eignet.Method | str:
    curve = dict(values)
    try:
        space = space_of(settings, sources, curve)
        of_kernel = _pick(curve, axes.kernel_axes(settings, sources, list(curve)))
        kernel = _kernel(settings, sources, space, of_kernel, curve.get("q", 1))
        of_target = _pick(curve, axes.target_axes(settings, sources, list(curve)))
        declared = curve["gamma"] if settings.smoothness == "gamma" else settings.smoothness
        parity = settings.parity or kernel.parity
        target = _target(settings.target, sources, space, of_target, parity, declared)
        options = _options(settings, sources, space.dim + 1)
        method: eignet.Method = catalog.METHODS[settings.method].load()(kernel, target, **options)
    except InadmissibleError as error:
        return str(error)
    return method


def method_of(settings: NetworkSettings, sources: Sources, cell: Cell) -> eignet.Method:
    """The method of a cell's curve. Raises `InadmissibleError` if the curve is."""
    names = sorted(set(cell) - {"M", "seed"})
    if isinstance(method := _method(settings, sources, _pick(cell, names)), str):
        raise InadmissibleError(method)
    return method


@functools.lru_cache(maxsize=64)
def operator_of(
    settings: NetworkSettings, sources: Sources, space: eignet.Space, a: float
) -> Operator:
    operator: Operator = eignet.Bessel(a) if settings.is_bessel(a) else eignet.Derivative(int(a))
    if not settings.multiply_by:
        return operator
    function = checked(sources.function(settings.multiply_by), "function")
    with blaming("multiply_by"):
        _try_out(lambda x: function(space.coordinates(x)), space)
    return eignet.Multiplication(lambda x: function(space.coordinates(x)), operator)
