"""The PDFs: their structure, and what Poppler makes of them beside matplotlib's drawing."""

import io
import re
import subprocess
import zlib
from dataclasses import replace

import numpy as np
import pytest
from fontTools.ttLib import TTFont
from matplotlib.font_manager import findfont
from matplotlib.image import imread
from scipy.ndimage import maximum_filter, minimum_filter

from sweeps import fitted_tree
from sweeps.report import write_report
from sweeps.report.charts.figure import draw
from sweeps.report.charts.kinds import KINDS
from sweeps.report.charts.layout import Sheet
from sweeps.report.charts.pdf import page_of
from sweeps.report.charts.pdf_file import Page, write_pdf
from sweeps.report.curve_data import read_curves

AWKWARD = "AV (é\\Я) γ ≤ 2¹⁰"


def written(path, *lines):
    pages = [Page(200, 50) for _ in lines]
    for page, line in zip(pages, lines, strict=True):
        page.write(line, 10, 20, 10, "#000000")
    write_pdf(pages, path)
    return path.read_bytes()


def stream(content, key):
    """The stream that a key of some dictionary refers to."""
    number = re.search(rb"/%s (\d+) 0 R" % key, content)[1]
    head = re.search(rb"\n%s 0 obj\n<<[^>]*/Length (\d+)[^>]*>>\nstream\n" % number, content)
    return zlib.decompress(content[head.end() :][: int(head[1])])


def test_the_index_finds_every_object_and_equal_pages_give_equal_bytes(tmp_path):
    content = written(tmp_path / "a.pdf", AWKWARD, "", "\ud800 😀 漢")
    index = content[int(content.split()[-2]) :]
    starts = [int(start) for start in re.findall(rb"(\d{10}) 00000 n \n", index)]
    assert index.startswith(b"xref\n0 %d\n" % (content.count(b"\nendobj\n") + 1))
    assert len(starts) == content.count(b"\nendobj\n")
    for number, start in enumerate(starts, 1):
        assert content.startswith(b"%d 0 obj" % number, start)
    assert b"/Count 3" in content
    assert written(tmp_path / "b.pdf", AWKWARD, "", "\ud800 😀 漢") == content


def test_each_character_is_drawn_with_its_own_outline(tmp_path):
    content = written(tmp_path / "a.pdf", "first page", AWKWARD + "漢")
    part, whole = (
        TTFont(io.BytesIO(stream(content, b"FontFile2"))),
        TTFont(findfont("DejaVu Serif")),
    )
    numbers = np.frombuffer(stream(content, b"CIDToGIDMap"), ">u2")

    def outline(font, glyph):
        return list(font["glyf"][glyph].getCoordinates(font["glyf"])[0])

    for character in "first page" + AWKWARD + "漢":
        original = whole.getBestCmap().get(ord(character), ".notdef")
        embedded = part.getGlyphName(numbers[ord(character)])
        assert outline(part, embedded) == outline(whole, original)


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
        write_pdf([page_of(Sheet(charts, kind.legend, kind.columns))], tmp_path / "ours.pdf")
        return share_unmatched(picture(tmp_path / "ours.pdf"), theirs)

    def stretched(chart):
        return replace(chart, y=replace(chart.y, high=1.3 * chart.y.high))

    # They differ by less than a point everywhere, but for a few pixels of smoothing.
    assert unmatched(charts) < 0.002 < unmatched(list(map(stretched, charts)))
