"""An experiment on kernel networks, as a sweep sees it.

The mathematics is imported inside the methods that need it: a driver never does.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from eignet import catalog
from eignet.errors import InadmissibleError
from sweeps.errors import SettingError
from sweeps.experiment import (
    DOUBLINGS,
    Cell,
    Entry,
    Experiment,
    Forecast,
    Grid,
    Measure,
    Outcome,
    Sources,
    Stream,
    Theory,
)
from sweeps.networks.axes import curve_axes, target_axes
from sweeps.networks.numerics import parts_used
from sweeps.networks.settings import Domain, NetworkSettings, is_code, is_data

if TYPE_CHECKING:
    from eignet import Method
    from eignet.arrays import Array

_MAX_NUMBERS = 1 << 29  # 4 GiB of centres.


class NetworkExperiment(Experiment):
    """Builds a network for each cell, and measures its errors."""

    def __init__(self, settings: NetworkSettings) -> None:
        self.settings = settings
        self.nested = settings.method == "greedy"

    def axes(self, sources: Sources, offered: Sequence[str]) -> tuple[str, ...]:
        axes = curve_axes(self.settings, sources, offered)
        if clash := {"M", "seed", "p", "a"} & set(axes):
            raise SettingError(
                self.code()[0], f"its keyword {min(clash)} is an axis of the sweep; rename it"
            )
        if self.settings.smoothness == "gamma" and "gamma" not in target_axes(
            self.settings, sources, ["gamma"]
        ):
            raise SettingError("smoothness", '"gamma" needs a target with the keyword gamma')
        return (*axes, "M", "seed")

    def definition(self) -> dict[str, Any]:
        # Defaults are left out, so that a key added in a later release changes no definition.
        keys = self.settings.model_dump(mode="json", exclude_defaults=True)
        return keys | {"method": self.settings.method, "target": self.settings.target}

    def numerics(self, axes: Grid) -> dict[str, int]:
        return {part: catalog.NUMERICS[part] for part in sorted(parts_used(self.settings, axes))}

    def code(self) -> tuple[str, ...]:
        s = self.settings
        return tuple(
            name
            for name in (s.target, s.kernel, s.activation, s.multiply_by)
            if name and is_code(name)
        )

    def data(self) -> tuple[str, ...]:
        s = self.settings
        domain = (
            (s.domain.cloud, s.domain.matrix, s.domain.points)
            if isinstance(s.domain, Domain)
            else ()
        )
        return tuple(filter(None, (*domain, s.dictionary, s.target if is_data(s.target) else None)))

    def check(self, sources: Sources, grid: Grid) -> None:
        from eignet.kernels.relu import MAX_POWER
        from eignet.spaces.sphere import MAX_DIM

        widest = max(*grid.get("q", [1]), *grid.get("input_dim", [1])) + 1
        largest = min(catalog.METHODS[self.settings.method].load().max_size, _MAX_NUMBERS // widest)
        limits = {"q": MAX_DIM, "input_dim": MAX_DIM, "M": largest}
        if self.settings.family == "relu":
            limits["r"] = MAX_POWER
        for axis, limit in limits.items():
            if (value := max(grid.get(axis, [0]))) > limit:
                raise SettingError(
                    f"grid.{axis}", f"{value:,} is past the limit of {limit:,} here; lower it"
                )

    def derived(self, grid: Grid) -> dict[str, tuple[tuple[str, ...], Array]]:
        import numpy as np

        from eignet import ReLU

        if self.settings.family != "relu" or "beta" in grid:
            return {}
        types = [[ReLU(r).type(q) for r in grid["r"]] for q in grid["q"]]
        return {"beta": (("q", "r"), np.array(types))}

    def _method(self, sources: Sources, cell: Cell) -> Method:
        from sweeps.networks.assembly import method_of

        return method_of(self.settings, sources, cell)

    def obstacle(self, sources: Sources, cell: Cell, measure: Measure) -> str:
        from eignet.measuring.residual import check_measurable
        from sweeps.networks.assembly import operator_of

        try:
            method = self._method(sources, cell)
            operator = operator_of(self.settings, sources, method.target.space, measure.a)
            check_measurable(method.kernel, method.target, measure.p, operator)
            if "M" in cell:
                method.check_size(cell["M"])
        except InadmissibleError as error:
            return str(error)
        return ""

    def compute(
        self, sources: Sources, cells: Sequence[Cell], measures: Sequence[Measure], stream: Stream
    ) -> Iterator[Outcome]:
        from eignet import Residual
        from sweeps.networks.assembly import operator_of

        method = self._method(sources, cells[0])
        target = method.target
        for built in method.build_each([cell["M"] for cell in cells], stream()):
            entries = {}
            for a in {measure.a for measure in measures}:
                operator = operator_of(self.settings, sources, target.space, a)
                residual = Residual(target, built.network, operator, built.bandwidth)
                for measure in (measure for measure in measures if measure.a == a):
                    error, uncertainty, doubt = residual.norm(measure.p)
                    entries[measure] = Entry(error, uncertainty, built.unresolved or doubt)
            values = {
                "neurons": len(built.network),
                "bandwidth": built.bandwidth,
                "total_variation": built.total_variation,
                "expected_error": math.nan if self.settings.multiply_by else built.expected_error,
            }
            yield Outcome([entries[measure] for measure in measures], values)

    def theory(self, sources: Sources, curve: Cell, measure: Measure) -> Theory:
        if reason := self.obstacle(sources, curve, measure):
            return Theory(caveat=reason)
        return Theory(**dataclasses.asdict(self._method(sources, curve).rate(*measure)))

    def forecast(
        self,
        sources: Sources,
        curve: Cell,
        measures: Sequence[Measure],
        sizes: Array,
        largest: int,
    ) -> Forecast:
        import numpy as np

        from sweeps.networks.assembly import operator_of

        method = self._method(sources, curve)
        predicted: list[Array] = []
        for p, a in measures:
            if math.isnan(self.theory(sources, curve, Measure(p, a)).exponent):
                predicted.append(np.empty((0, len(sizes))))
            else:
                operator = operator_of(self.settings, sources, method.target.space, a)
                predicted.append(method.predicted_curves(sizes, p, operator, largest=largest))
        expected = None if self.settings.multiply_by else method.expected_curve(np.array(DOUBLINGS))
        fits_in_memory = 2 ** int(math.log2(_MAX_NUMBERS // (method.q + 1)))
        reachable = min(method.largest_size(), fits_in_memory)
        return Forecast(expected, method.rate().limit, predicted, reachable)

    def export(self, sources: Sources, cell: Cell, stream: Stream) -> dict[str, Any]:
        return self._method(sources, cell).build(cell["M"], stream()).network.arrays()
