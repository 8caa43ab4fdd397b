"""Each curve as it is now, beside what its last night recorded of it."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from sweeps.report import wording
from sweeps.report.history import History
from sweeps.report.records import Row, split_axes


class Standing(NamedTuple):
    """A curve as it is now, and as its experiment's last night left it."""

    row: Row
    name: str
    """Its experiment, and the axes that tell it from the others there."""
    night: dict[str, Any]
    """Empty if no night has judged it."""

    @property
    def is_as_left(self) -> bool:
        """Whether the night's record still holds. Release 0.1.0 fitted a little differently."""
        compared = ["verdict", "seeds"]
        if self.night.get("has_account"):
            compared += ["exponent", "low", "high", "theory"]
        return bool(self.night) and all(self.night[x] == self.row.fit[x] for x in compared)

    @property
    def seconds_to_settle(self) -> float | None:
        """The night's estimate, while that holds."""
        return self.night["seconds_to_settle"] if self.is_as_left else None


def standings(members: list[Row], history: History | None) -> Iterable[Standing]:
    """Those of one experiment's rows."""
    _, varying = split_axes(members)
    for row in members:
        axes = wording.describe({axis: x for axis, x in row.axes.items() if axis in varying})
        name = wording.label(row.experiment) + (f" at {axes}" if axes else "")
        record = history.last_record(row.index) if history else {}
        yield Standing(row, name, record if record.get("verdict") else {})
