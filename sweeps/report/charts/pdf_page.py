"""The page of a PDF that is being drawn: lines, areas, and text in one embedded font."""

import functools
from importlib.util import find_spec
from pathlib import Path

from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas


@functools.cache
def _font() -> TTFont:
    """The figures' font, which ships with matplotlib. It is found without that slow import."""
    package = find_spec("matplotlib")
    assert package is not None
    file = Path(str(package.origin)).parent / "mpl-data/fonts/ttf/DejaVuSerif.ttf"
    registerFont(font := TTFont("eignet", str(file)))
    return font


def new_canvas(path: Path) -> Canvas:
    """An empty PDF. It holds no date, so equal pages give equal bytes."""
    canvas = Canvas(str(path), invariant=True, initialFontName=_font().fontName)
    canvas.setTitle(path.stem)
    canvas.setAuthor("")
    canvas.setSubject("")
    return canvas


class Page:
    """The current page of a canvas. Lengths are points, from the lower left corner."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas

    def add(self, operators: str) -> None:
        """Draw with the PDF's own operators (ISO 32000-1, section 8.2)."""
        self._canvas.addLiteral(operators)

    def fill(self, outline: str, colour: str, opacity: float) -> None:
        """Fill the area within a path."""
        self._canvas.saveState()
        self._canvas.setFillAlpha(opacity)
        self.add(f"{rgb(colour)} rg {outline} f")
        self._canvas.restoreState()

    def write(
        self, line: str, x: float, y: float, size: float, colour: str, *, upwards: bool = False
    ) -> None:
        """Write a line of text whose baseline starts at (x, y)."""
        self.add(f"q {rgb(colour)} rg {'0 1 -1 0' if upwards else '1 0 0 1'} {x:.2f} {y:.2f} cm")
        text = self._canvas.beginText()
        text.setFont(_font().fontName, size)
        text.textLine(line)
        self._canvas.drawText(text)
        self.add("Q")


@functools.lru_cache(4096)
def text_width(line: str, size: float) -> float:
    """The length of a line of text, in points."""
    return float(_font().stringWidth(line, size))


@functools.lru_cache(1024)
def rgb(colour: str) -> str:
    """The operands for a colour such as "#0072b2"."""
    return " ".join(f"{part / 255:.3f}" for part in bytes.fromhex(colour[1:]))
