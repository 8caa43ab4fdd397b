"""The paper's axes, and the ways in which people spell them."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from sweeps.experiments.axes import SEED, Axis, Role

DIMENSION = Axis("q", int, at_least=1)
INPUT_DIMENSION = Axis("input_dim", int, at_least=1, spellings=("input_dim", "Q"))
POWER = Axis("r", float, above=0, spellings=("r",))
KERNEL_TYPE = Axis("beta", float, above=0, spellings=("beta", "β"))
SMOOTHNESS = Axis("gamma", float, above=0, spellings=("gamma", "γ"))
SIZE = Axis("M", int, at_least=1, spellings=("m",), role=Role.SIZE)
NORM = Axis("p", float, at_least=1, may_be_infinite=True, default=2, role=Role.MEASURE)
ORDER = Axis("a", float, default=0, role=Role.MEASURE)

CURVE_AXES = (INPUT_DIMENSION, DIMENSION, POWER, KERNEL_TYPE, SMOOTHNESS)
"""In the order that a store gives them."""
GRID_AXES = (*CURVE_AXES, SIZE, SEED)
MEASURE_AXES = (NORM, ORDER)

AXIS_TABLES = {axis.name: "grid" for axis in GRID_AXES} | {
    axis.name: "measure" for axis in MEASURE_AXES
}
"""The table of a spec that each belongs under."""


def standard_name(key: str) -> str:
    """The name of the axis above that a key spells, or else the key."""
    return next((axis.name for axis in GRID_AXES if axis.is_spelt(key)), key)


def standard_names(keys: Iterable[str], literal: Collection[str]) -> list[str]:
    """The keys by their standard names, but for those that a user's code takes `literal`ly."""
    return list(dict.fromkeys(key if key in literal else standard_name(key) for key in keys))


def axis_named(name: str) -> Axis:
    """The axis above that has this name, or else one that takes any label."""
    return next((axis for axis in GRID_AXES if axis.name == name), Axis(name))
