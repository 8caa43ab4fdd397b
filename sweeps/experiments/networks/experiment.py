"""An experiment on kernel networks, as a sweep sees it."""

from __future__ import annotations

import dataclasses
import functools
import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import eignet
from eignet import catalog
from eignet.errors import InadmissibleError
from sweeps.errors import SettingError
from sweeps.experiments.axes import SEED, Axis, Declaration, Role
from sweeps.experiments.base import (
    Cell,
    Entry,
    Experiment,
    Forecast,
    Grid,
    Measure,
    Outcome,
    Range,
    Sources,
    StoredEntry,
    Stream,
    Theory,
)
from sweeps.experiments.networks import rounding
from sweeps.experiments.networks.assembly import method_of
from sweeps.experiments.networks.parts import Offer, Part
from sweeps.experiments.networks.setup import Setup, option_keys, setup_of
from sweeps.experiments.vocabulary import CURVE_AXES, MEASURE_AXES, SIZE, standard_names
from sweeps.spec.names import is_code, is_data

if TYPE_CHECKING:
    from eignet.arrays import Array
    from eignet.operators import Operator

OUTPUTS = ("neurons", "bandwidth", "total_variation", "expected_error")


class NetworkExperiment(Experiment):
    """Builds a network for each cell, and measures its errors."""

    def __init__(self, table: Mapping[str, Any]) -> None:
        # As text, which keys the caches of a runner, and holds nothing of a user's class.
        self._table = json.dumps(table, default=str)
        self._setup(None)  # Refuses a table with a mistake.

    def _setup(self, sources: Sources | None) -> Setup:
        return _cached_setup(self._table, sources)

    def definition(self) -> dict[str, Any]:
        return self._setup(None).definition

    def numerics(self, axes: Grid) -> dict[str, int]:
        setup = self._setup(None)
        used = {"sums and bases"}.union(*(part.numerics(setup, axes) for part in setup.parts))
        if any(a and setup.measuring.is_bessel(a) for a in axes["a"]):
            if "singularity" in used:
                used.add("singularity under (I − Δ)^(a/2)")
            if "relu" in used and min(axes.get("q", [1])) <= 2:
                used.add("relu under (I − Δ)^(a/2)")
        if "norms up to p = 2" in used and 2 in axes["p"] and not setup.measuring.multiply_by:
            used.add("split L² errors")
        return {name: catalog.NUMERICS.get(name, 1) for name in sorted(used)}

    def code(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(is_code, _values_in(self.definition()))))

    def data(self) -> tuple[str, ...]:
        files = [file for part in self._setup(None).parts for file in part.data()]
        return tuple(dict.fromkeys([*files, *filter(is_data, _values_in(self.definition()))]))

    def declare(self, sources: Sources, offered: Sequence[str]) -> Declaration:
        setup = self._setup(sources)
        literal = _axes_of(setup, setup.parts, Offer(offered, sources))
        offer = Offer(standard_names(offered, literal), sources)
        axes = _axes_of(setup, setup.parts, offer)
        ours = (SIZE, SEED, *MEASURE_AXES)
        if clashes := axes.keys() & {axis.name for axis in ours}:
            raise SettingError(
                self.code()[0], f"its keyword {min(clashes)} is an axis of the sweep; rename it"
            )
        first = [axis.name for axis in CURVE_AXES if axis.name in axes]
        names = [*first, *sorted(axes.keys() - first)]
        others = _axes_of(setup, [part for part in setup.parts if part is not setup.method], offer)
        attrs = {
            "method_options": ["method", *option_keys(type(setup.method))],
            "method_axes": [name for name in names if name not in others],
        }
        return Declaration(
            (*(axes[name] for name in names), *ours),
            OUTPUTS,
            setup.method.nested,
            tuple(attrs.items()),
            takes_any_size=True,
        )

    def check(self, sources: Sources, grid: Grid) -> None:
        from eignet.network import most_held
        from eignet.spaces.sphere import MAX_DIM

        setup = self._setup(sources)
        limits = [("q", MAX_DIM, ""), ("input_dim", MAX_DIM, "")]
        limits += [(*limit, "") for part in setup.parts for limit in part.limits().items()]
        if not _is_never_held(setup, grid["p"]):
            widest = max(*grid.get("q", [1]), *grid.get("input_dim", [1])) + 1
            other_way = ", or measure only p = 2" if setup.method.draws_in_parts else ""
            limits.append(("M", most_held(int(widest)), other_way))
        for axis, limit, other_way in sorted(limits, key=lambda each: each[1]):
            if (value := max(grid.get(axis, [0]))) > limit:
                problem = f"{value:,} is past the limit of {limit:,} here; lower it{other_way}"
                raise SettingError(f"grid.{axis}", problem)

    def size_of_most_memory(self, axes: Grid) -> float:
        from eignet.network import part_size

        setup = self._setup(None)
        is_in_parts = _is_never_held(setup, axes["p"]) and setup.targeting.is_built_in
        return 2 * part_size(1) if is_in_parts else math.inf

    def derived(self, sources: Sources, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        return self._setup(sources).family.derived(grid)

    def _method(self, sources: Sources, cell: Cell) -> eignet.Method:
        return method_of(self._setup(sources), sources, cell)

    def _approximants(
        self, sources: Sources, chain: Sequence[Cell], stream: Stream
    ) -> Iterator[eignet.Approximant]:
        from sweeps.experiments.networks.own_methods import checked_approximants

        method, sizes = self._method(sources, chain[0]), [cell["M"] for cell in chain]
        if is_code(self.definition()["method"]):
            return checked_approximants(method, sizes, stream(), sources)
        return method.build_each(sizes, stream())

    def _operator(self, sources: Sources, method: eignet.Method, a: float) -> Operator:
        return self._setup(sources).measuring.operator_of(a, method.target.space, sources)

    def obstacle(self, sources: Sources, cell: Cell, measure: Measure) -> str:
        from eignet.measuring.residual import check_measurable

        try:
            method = self._method(sources, cell)
            operator = self._operator(sources, method, measure["a"])
            check_measurable(method.kernel, method.target, measure["p"], operator)
            if "M" in cell:
                method.check_size(cell["M"])
        except InadmissibleError as error:
            return str(error)
        return ""

    def compute(
        self, sources: Sources, cells: Sequence[Cell], measures: Sequence[Measure], stream: Stream
    ) -> Iterator[Outcome]:
        method = self._method(sources, cells[0])
        has_factor = self._setup(sources).measuring.multiply_by
        for built in self._approximants(sources, cells, stream):
            entries = {}
            for a in {measure["a"] for measure in measures}:
                operator = self._operator(sources, method, a)
                residual = eignet.Residual(method.target, built.network, operator, built.bandwidth)
                for p in (measure["p"] for measure in measures if measure["a"] == a):
                    error, uncertainty, unresolved = residual.norm(p)
                    entries[p, a] = Entry(error, uncertainty, built.unresolved or unresolved)
            outputs = {
                "neurons": len(built.network),
                "bandwidth": built.bandwidth,
                "total_variation": built.total_variation,
                "expected_error": math.nan if has_factor else built.expected_error,
            }
            yield Outcome([entries[measure["p"], measure["a"]] for measure in measures], outputs)

    def theory(self, sources: Sources, curve: Cell, measure: Measure) -> Theory:
        if reason := self.obstacle(sources, curve, measure):
            return Theory(caveat=reason)
        rate = self._method(sources, curve).rate(measure["p"], measure["a"])
        return Theory(**dataclasses.asdict(rate))

    def forecast(
        self,
        sources: Sources,
        curve: Cell,
        measures: Sequence[Measure],
        sizes: Array,
        largest: int,
        far_sizes: Array,
    ) -> Forecast:
        import numpy as np

        from eignet.network import most_held

        method = self._method(sources, curve)
        predicted: list[Array] = []
        for measure in measures:
            if math.isnan(self.theory(sources, curve, measure).exponent):
                predicted.append(np.empty((0, len(sizes))))
            else:
                p, operator = measure["p"], self._operator(sources, method, measure["a"])
                predicted.append(method.predicted_curves(sizes, p, operator, largest=largest))
        has_factor = self._setup(sources).measuring.multiply_by
        expected = None if has_factor else method.expected_curve(far_sizes)
        # Advice and nights keep to networks that can be held, as a later run may add another norm.
        reachable = min(method.largest_size(), 2 ** int(math.log2(most_held(method.q + 1))))
        return Forecast(expected, method.rate().limit, predicted, reachable)

    def export(self, sources: Sources, cell: Cell, stream: Stream) -> dict[str, Any]:
        network = next(self._approximants(sources, [cell], stream)).network
        try:
            return network.arrays()
        except InadmissibleError as error:
            raise SettingError("M", str(error)) from error

    def rounding_range(self, stored: StoredEntry, outputs: Mapping[str, float]) -> Range:
        usual = rounding.range_for_networks(
            stored, super().rounding_range(stored, outputs), outputs
        )
        return self._setup(None).method.rounding_range(stored, usual)


@functools.lru_cache(maxsize=1024)
def _cached_setup(table: str, sources: Sources | None) -> Setup:
    return setup_of(json.loads(table), sources)


def _is_never_held(setup: Setup, exponents: Iterable[Any]) -> bool:
    """Whether its networks are drawn and measured a part at a time, in these L^p norms."""
    return setup.method.draws_in_parts and all(p == 2 for p in exponents)


def _axes_of(setup: Setup, parts: Sequence[Part], offer: Offer) -> dict[str, Axis]:
    """The axes of some parts. Of two with one name, the one that sets a type or a range counts."""
    axes: dict[str, Axis] = {}
    defaults: dict[str, set[object]] = {}
    for part in parts:
        declared = part.grid_axes(setup, offer)
        if not isinstance(declared, tuple | list) or not all(map(_is_curve_axis, declared)):
            example = '(sweeps.Axis("name", float),)'
            raise SettingError("", f"the `axes` of {type(part).__name__} must be like {example}")
        for axis in declared:
            if axes.get(axis.name, Axis(axis.name)) == Axis(axis.name):
                axes[axis.name] = axis
            defaults.setdefault(axis.name, set()).add(axis.former_default())
    # Where two parts assume different values, no one label stands for both.
    return {
        name: dataclasses.replace(axis, keyword_default=None) if len(defaults[name]) > 1 else axis
        for name, axis in axes.items()
    }


def _is_curve_axis(value: object) -> bool:
    return isinstance(value, Axis) and value.role is Role.CURVE


def _values_in(table: Any) -> Iterator[Any]:
    """Every value in nested tables and lists."""
    if isinstance(table, dict | list):
        for item in table.values() if isinstance(table, dict) else table:
            yield from _values_in(item)
    else:
        yield table
