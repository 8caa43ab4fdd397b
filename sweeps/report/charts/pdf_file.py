"""A PDF file of pages that are drawn with lines, areas and one font.

Sections are those of the standard, ISO 32000-1.
"""

import functools
import hashlib
import itertools
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sweeps.report.charts.typeface import subset_with, typeface


class Page:
    """A page's drawing operators (section 8.2). Lengths are points, from the lower left corner."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.operators: list[str] = []
        self.characters: set[str] = set()
        self.opacities: set[float] = set()

    def add(self, operators: str) -> None:
        """Draw on top of what is there."""
        self.operators.append(operators)

    def fill(self, outline: str, colour: str, opacity: float) -> None:
        """Fill the area within a path."""
        self.opacities.add(opacity)
        self.add(f"q /Opacity{opacity} gs {rgb(colour)} rg {outline} f Q")

    def write(
        self, line: str, x: float, y: float, size: float, colour: str, *, upwards: bool = False
    ) -> None:
        """Write a line of text whose baseline starts at (x, y)."""
        line = _in_two_bytes(line)
        self.characters.update(line)
        turn = "0 1 -1 0" if upwards else "1 0 0 1"
        self.add(f"BT {rgb(colour)} rg /Font {size} Tf {turn} {x:.2f} {y:.2f} Tm")
        self.add(f"[{_typeset(line)[0]}] TJ ET")


def text_width(line: str, size: float) -> float:
    """The length of a line of text, in points."""
    return _typeset(_in_two_bytes(line))[1] * size / 1000


@functools.lru_cache(1024)
def rgb(colour: str) -> str:
    """The operands for a colour such as "#0072b2"."""
    return " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(colour[1:]))


def write_pdf(pages: Iterable[Page], path: Path) -> None:
    """Write the pages, with the part of the font that they use. Equal pages give equal bytes."""
    objects = _Objects()
    tree, resources = objects.add(""), objects.add("")
    leaves, characters, opacities = [], set[str](), set[float]()
    for page in pages:
        content = objects.add_stream("\n".join(page.operators).encode())
        leaves.append(
            objects.add(
                f"<< /Type /Page /Parent {tree} /Resources {resources} /Contents {content}"
                f" /MediaBox [0 0 {page.width:.2f} {page.height:.2f}] >>"
            )
        )
        characters |= page.characters
        opacities |= page.opacities
    states = " ".join(f"/Opacity{opacity} << /ca {opacity} >>" for opacity in sorted(opacities))
    font = _embed_font(objects, sorted(characters))
    objects.replace(resources, f"<< /Font << /Font {font} >> /ExtGState << {states} >> >>")
    objects.replace(tree, f"<< /Type /Pages /Kids [{' '.join(leaves)}] /Count {len(leaves)} >>")
    path.write_bytes(objects.as_file(objects.add(f"<< /Type /Catalog /Pages {tree} >>")))


class _Objects:
    """The objects of a file (section 7.5), by the references with which others name them."""

    def __init__(self) -> None:
        self._bodies: dict[str, bytes] = {}

    def add(self, body: str) -> str:
        reference = f"{len(self._bodies) + 1} 0 R"
        self.replace(reference, body)
        return reference

    def replace(self, reference: str, body: str) -> None:
        self._bodies[reference] = body.encode()

    def add_stream(self, content: bytes, entries: str = "") -> str:
        packed = zlib.compress(content, 3)
        reference = self.add(f"<< /Filter /FlateDecode /Length {len(packed)} {entries}>>")
        self._bodies[reference] += b"\nstream\n" + packed + b"\nendstream"
        return reference

    def as_file(self, root: str) -> bytes:
        parts = [b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"]
        parts += [b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(self._bodies.values(), 1)]
        *starts, end = itertools.accumulate(map(len, parts))
        index = "".join(f"{start:010} 00000 n \n" for start in starts)
        trailer = (
            f"xref\n0 {len(parts)}\n0000000000 65535 f \n{index}"
            f"trailer\n<< /Size {len(parts)} /Root {root} >>\nstartxref\n{end}\n%%EOF\n"
        )
        return b"".join([*parts, trailer.encode()])


def _embed_font(objects: _Objects, characters: list[str]) -> str:
    """Add a composite font (section 9.7) in which a character's code is its code point."""
    face, subset = typeface(), subset_with(characters)
    codes = [ord(character) for character in characters]
    glyphs = np.zeros(max(codes, default=0) + 1, ">u2")
    glyphs[codes] = [subset.glyph_of[character] for character in characters]
    # Six capitals tell subsets apart, when several figures end up in one paper.
    tag = "".join(chr(ord("A") + byte % 26) for byte in hashlib.sha256(subset.content).digest()[:6])
    name = f"/{tag}+DejaVuSerif"
    file = objects.add_stream(subset.content, f"/Length1 {len(subset.content)} ")
    descriptor = objects.add(
        f"<< /Type /FontDescriptor /FontName {name} /FontFile2 {file} /Flags 6 /ItalicAngle 0"
        f" /FontBBox [{' '.join(map(str, face.box))}] /Ascent {face.ascent}"
        f" /Descent {face.descent} /CapHeight 729 /StemV 0 >>"
    )
    widths = " ".join(f"{ord(character)} [{face.width(character)}]" for character in characters)
    descendant = objects.add(
        f"<< /Type /Font /Subtype /CIDFontType2 /BaseFont {name} /FontDescriptor {descriptor}"
        " /CIDSystemInfo << /Registry (Adobe) /Ordering (Identity) /Supplement 0 >>"
        f" /W [{widths}] /CIDToGIDMap {objects.add_stream(glyphs.tobytes())} >>"
    )
    return objects.add(
        f"<< /Type /Font /Subtype /Type0 /BaseFont {name} /Encoding /Identity-H"
        f" /DescendantFonts [{descendant}] /ToUnicode {objects.add_stream(_unicode_map(codes))} >>"
    )


def _unicode_map(codes: list[int]) -> bytes:
    """What lets a reader search and copy the text (section 9.10.3)."""
    pairs = "".join(f"1 beginbfchar <{code:04x}> <{code:04x}> endbfchar\n" for code in codes)
    return (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def\n"
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n"
        f"1 begincodespacerange <0000> <ffff> endcodespacerange\n{pairs}"
        "endcmap CMapName currentdict /CMap defineresource pop end end"
    ).encode()


def _in_two_bytes(line: str) -> str:
    """The line with the replacement character for each that two bytes cannot number."""
    if max(line, default="") < "\ud800":
        return line
    return "".join("\ufffd" if "\ud800" <= c <= "\udfff" or c > "\uffff" else c for c in line)


@functools.lru_cache(4096)
def _typeset(line: str) -> tuple[str, int]:
    """A line's codes with the kerning between them, and its width in thousandths of its size."""
    face = typeface()
    gaps = [face.kerning(*pair) for pair in itertools.pairwise(line)]
    codes = "".join(
        f"{ord(character):04x}> {-gap} <" if gap else f"{ord(character):04x}"
        for character, gap in itertools.zip_longest(line, gaps)
    )
    return f"<{codes}>", sum(map(face.width, line)) + sum(gaps)
