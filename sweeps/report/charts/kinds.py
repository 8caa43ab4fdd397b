"""The kinds of figure: how each is made from curves, and its legend."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sweeps.report.charts.curves import ERROR_LEGEND, SLOPE_LEGEND, error_chart, panels, slope_chart
from sweeps.report.charts.exponents import EXPONENT_LEGEND, exponent_charts
from sweeps.report.charts.history import HISTORY_LEGEND, history_charts
from sweeps.report.charts.maps import MAP_LEGEND, map_charts
from sweeps.report.charts.marks import Chart, Mark
from sweeps.report.charts.methods import METHOD_LEGEND, method_charts
from sweeps.report.curve_data import Curve
from sweeps.report.grouping import grouped

Maker = Callable[[Sequence[Curve]], list[Chart]]


class Kind(NamedTuple):
    """A kind of figure."""

    charts: Maker
    legend: list[Mark]
    columns: int = 3
    file_per_experiment: bool = True


def _each_experiment(make: Maker) -> Maker:
    return lambda curves: [
        chart
        for group in grouped(curves, lambda c: c.row.experiment).values()
        for chart in make(group)
    ]


KINDS = {
    "curves": Kind(_each_experiment(lambda cs: [error_chart(p) for p in panels(cs)]), ERROR_LEGEND),
    "slopes": Kind(_each_experiment(lambda cs: [slope_chart(p) for p in panels(cs)]), SLOPE_LEGEND),
    "exponents": Kind(
        _each_experiment(exponent_charts), EXPONENT_LEGEND, file_per_experiment=False
    ),
    "history": Kind(history_charts, HISTORY_LEGEND),
    "maps": Kind(_each_experiment(map_charts), MAP_LEGEND),
    "methods": Kind(method_charts, METHOD_LEGEND, columns=2, file_per_experiment=False),
}
