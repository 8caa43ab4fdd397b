"""Signs, colours and the rows that are kept follow a fit's variables, whatever its texts say."""

import pytest
from rich.console import Console

from sweeps.fitting import reduce_results
from sweeps.report import terminal
from sweeps.report.columns import BRIEF_COLUMNS
from sweeps.report.records import rows
from sweeps.report.text_table import tabulate
from tests.sweeps.fitting.synthetic import M, claim, networks, results


def table(data, exponents):
    return tabulate("name", "subject", [], rows("name", data, exponents), BRIEF_COLUMNS)


@pytest.mark.parametrize(("make", "is_provisional"), [(networks, True), (results, False)])
def test_a_fit_is_marked_while_it_awaits_its_prediction(make, is_provisional):
    data = make(M**-0.5)
    exponents = reduce_results(data, claim(0.5))
    assert exponents.awaits_prediction.item() is is_provisional
    exponents.window_reason[:] = "in other words"
    text = table(data, exponents)
    assert text.cells[0][text.header.index("95% interval")].endswith("‡") is is_provisional
    assert len(text.footnotes) == is_provisional


def test_only_slower_curves_are_shown_past_the_limit_and_in_red(monkeypatch):
    monkeypatch.setattr(terminal, "MOST_ROWS", 1)
    data = results(M**-0.5, count=3).assign_coords(case=["slower", "hidden", "kept"])
    exponents = reduce_results(data, claim(("case", [0.5, 0.5, 1])).assign_coords(case=data.case))
    pieces = list(Console(width=120).render(terminal.render(table(data, exponents))))
    printed = "".join(piece.text for piece in pieces)
    assert "kept" in printed
    assert "hidden" not in printed
    red = [p.text.strip() for p in pieces if p.style and p.style.color and p.style.bold]
    assert red == ["slower¹"]
