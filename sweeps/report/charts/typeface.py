"""The figures' font: the widths of text in it, and the part of it that a PDF embeds."""

import functools
import io
import string
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from fontTools import subset
from fontTools.ttLib import TTFont

FAMILY = "DejaVu Serif"
"""It ships with matplotlib, and has Greek and the mathematical signs."""

_ALWAYS_EMBEDDED = frozenset(
    f"{string.ascii_letters}{string.digits}{string.punctuation} ⁰¹²³⁴⁵⁶⁷⁸⁹⁻βγ±×∞▲▼"
)
"""So that most PDFs of a report embed the same subset, which is then made once."""
_TABLES = {"cmap", "cvt ", "fpgm", "glyf", "head", "hhea", "hmtx", "loca", "maxp", "name", "prep"}
"""Those that a PDF reader needs, and those with the font's name and licence."""


class Typeface:
    """Lengths are in thousandths of the font's size, as in a PDF."""

    def __init__(self, file: Path) -> None:
        self._content = file.read_bytes()
        font = TTFont(io.BytesIO(self._content))
        head = font["head"]
        self._unit = 1000 / head.unitsPerEm
        self._order, self._glyphs = font.getGlyphOrder(), font.getBestCmap()
        self._widths, self._kerning = font["hmtx"].metrics, font["kern"].kernTables[0].kernTable
        self.box = [round(x * self._unit) for x in (head.xMin, head.yMin, head.xMax, head.yMax)]
        self.ascent = round(font["hhea"].ascent * self._unit)
        self.descent = round(font["hhea"].descent * self._unit)

    def width(self, character: str) -> int:
        """How far a character advances. One that the font lacks is drawn as a box."""
        return round(float(self._widths[self._glyph(character)][0] * self._unit))

    def kerning(self, left: str, right: str) -> int:
        """What to add to the space between two characters."""
        pair = self._glyph(left), self._glyph(right)
        return round(float(self._kerning.get(pair, 0) * self._unit))

    def reduced(self, characters: Iterable[str]) -> "Subset":
        """A TrueType file with only these characters."""
        font = TTFont(io.BytesIO(self._content), recalcBBoxes=False, recalcTimestamp=False)
        font.setGlyphOrder(self._order)
        glyphs = {character: self._glyph(character) for character in characters}
        dropped = list(set(font.reader.keys()) - _TABLES)
        cutter = subset.Subsetter(
            subset.Options(drop_tables=dropped, notdef_outline=True, name_IDs=["*"])
        )
        cutter.populate(glyphs=glyphs.values())
        cutter.subset(font)
        font.save(file := io.BytesIO())
        return Subset(file.getvalue(), {c: font.getGlyphID(glyph) for c, glyph in glyphs.items()})

    def _glyph(self, character: str) -> Any:
        return self._glyphs.get(ord(character), ".notdef")


class Subset(NamedTuple):
    """A TrueType file, and the number of each character's glyph in it."""

    content: bytes
    glyph_of: dict[str, int]


@functools.cache
def typeface() -> Typeface:
    """The font, read without the long wait for matplotlib's import."""
    package = find_spec("matplotlib")
    if not package or not package.origin:
        raise ModuleNotFoundError("No module named 'matplotlib'")
    return Typeface(Path(package.origin).parent / "mpl-data/fonts/ttf/DejaVuSerif.ttf")


def subset_with(characters: Iterable[str]) -> Subset:
    """A small part of the font that has these characters."""
    return _subset(_ALWAYS_EMBEDDED.union(characters))


@functools.lru_cache(16)
def _subset(characters: frozenset[str]) -> Subset:
    return typeface().reduced(characters)
