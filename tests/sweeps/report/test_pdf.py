"""The PDFs: their structure, and what Poppler makes of them beside matplotlib's drawing."""

import io
import re
import subprocess
from dataclasses import replace

import pytest
from matplotlib.image import imread
from scipy.ndimage import maximum_filter, minimum_filter

from sweeps import fitted_tree
from sweeps.report import write_report
from sweeps.report.charts.figure import draw
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.layout import Sheet
from sweeps.report.charts.pdf import write_pdf
from sweeps.report.curve_data import read_curves


def test_equal_pages_give_equal_bytes_and_the_only_font_is_embedded(networks, tmp_path):
    kind, contents = KINDS["curves"], []
    chart = kind.charts(read_curves(fitted_tree(networks)))[0]
    sheet = Sheet([replace(chart, title="AV (é\\Я) γ ≤ 2¹⁰ 😀 漢")], kind.legend, kind.columns)
    for _ in range(2):
        write_pdf([sheet] * 3, tmp_path / "a.pdf")
        contents.append((tmp_path / "a.pdf").read_bytes())
    assert contents[0] == contents[1]
    assert b"/Count 3" in contents[0]
    assert set(re.findall(rb"/BaseFont /(?:\w+\+)?(\w+)", contents[0])) == {b"DejaVuSerif"}
    assert b"/FontFile2" in contents[0]


def poppler(*words):
    ended = subprocess.run(list(map(str, words)), capture_output=True, check=True)
    assert ended.stderr == b""  # It complains there of whatever it has to repair.
    return ended.stdout


@pytest.mark.full
def test_every_page_is_there_and_its_text_can_be_copied(custom, large, labels, tmp_path):
    write_report(custom, tmp_path)
    text = poppler("pdftotext", tmp_path / "figures/own_model-curves.pdf", "-").decode()
    assert all(label in text for label in labels)
    write_report(large, tmp_path, pages=None)
    text = poppler("pdftotext", tmp_path / "figures/own_model-curves.pdf", "-").decode()
    assert text.count("s = ") == 500


def share_unmatched(ours, theirs):
    """Of either picture's inked pixels, those with no like colour within a point in the other."""
    unmatched = inked = 0
    for one, other in ((ours, theirs), (theirs, ours)):
        low, high = minimum_filter(other, (9, 9, 1)), maximum_filter(other, (9, 9, 1))
        unmatched += ((one < low - 0.1) | (one > high + 0.1)).any(axis=2).sum()
        inked += (one < 0.9).any(axis=2).sum()
    return unmatched / inked


def picture(path):
    return imread(io.BytesIO(poppler("pdftoppm", "-r", 288, "-png", path)))[..., :3]


@pytest.mark.full
@pytest.mark.parametrize("name", ["curves", "slopes", "exponents", "maps", "methods"])
def test_a_page_looks_as_matplotlib_draws_it(networks, name, tmp_path):
    kind = KINDS[name]
    charts = kind.charts(read_curves(fitted_tree(networks)))[:2]
    draw(Sheet(charts, kind.legend, kind.columns)).savefig(tmp_path / "theirs.pdf")
    theirs = picture(tmp_path / "theirs.pdf")

    def unmatched(charts):
        write_pdf([Sheet(charts, kind.legend, kind.columns)], tmp_path / "ours.pdf")
        return share_unmatched(picture(tmp_path / "ours.pdf"), theirs)

    def stretched(chart):
        return replace(chart, y=replace(chart.y, high=1.3 * chart.y.high))

    # They differ by less than a point everywhere, but for a few pixels of smoothing.
    assert unmatched(charts) < 0.002 < unmatched(list(map(stretched, charts)))
