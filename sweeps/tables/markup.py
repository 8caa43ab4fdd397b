"""The plain text of a cell that is written in LaTeX or Markdown."""

import re
from functools import cache, lru_cache
from typing import Any

from markdown_it import MarkdownIt
from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import MacroSpec

from sweeps.tables.readings import tidy

_STYLES = ["textbf", "mathbf", "bm", "boldsymbol", "mathrm", "text", "texttt", "textsf", "mbox"]
_STYLES += ["underline", "ensuremath", "numprint", "thead"]
_SWITCHES = ["bf", "bfseries", "it", "itshape", "rm", "boldmath", "small", "footnotesize"]
_SWITCHES += ["centering", "displaystyle", "quad", "qquad", "hfill", "left", "right", "!"]
MACROS = {
    **dict.fromkeys(_STYLES, ("{", "%(1)s")),
    **dict.fromkeys(_SWITCHES, ("", "")),
    **dict.fromkeys(["num", "tablenum", "makecell", "shortstack"], ("[{", "%(2)s")),
    **dict.fromkeys(["frac", "tfrac", "dfrac", "sfrac", "nicefrac"], ("{{", "%(1)s/%(2)s")),
    **dict.fromkeys(["phantom", "hphantom", "tnote"], ("{", "")),
    **dict.fromkeys(["cellcolor", "color", "footnote"], ("[{", "")),
    **dict.fromkeys(["SI", "qty"], ("[{{", "%(2)s %(3)s")),
    "textcolor": ("[{{", "%(3)s"),
    "textsuperscript": ("{", "^%(1)s"),
    "textsubscript": ("{", "_%(1)s"),
    "|": ("", "‖"),
}
"""The arguments and the text of macros that tables use, beyond what pylatexenc knows."""
MARKDOWN_SIGN = re.compile(r"[*_`$<&\[\\]")
HTML_TAGS = {"<sup>": "^", "<sub>": "_", "<br>": " ", "<br/>": " ", "<br />": " "}


@lru_cache(maxsize=4096)
def latex_to_text(source: str) -> str:
    r"""`$1.2\times10^{-3}$` as `1.2×10^-3`. A cell with an unknown macro is left as it is.

    Dropping the macro would turn `1.2\e{3}` into another number, 1.23.
    """
    if not re.search(r"[\\{}$~]|--", source):
        return tidy(source)
    syntax, converter = _latex_converter()
    macros = re.findall(r"\\([a-zA-Z]+|.)", source)
    if any(converter.latex_context.get_macro_spec(macro) is None for macro in macros):
        return tidy(source)
    try:
        text = converter.latex_to_text(source, latex_context=syntax, tolerant_parsing=False)
    except Exception:  # pylatexenc raises errors of many kinds where a macro lacks an argument.
        return tidy(source)
    # Mathematics ignores spaces, so 10^{- 3} and 1.2 \mathrm{e}{-3} are numbers.
    return re.sub(r"(?<=[\d.]) ?([eE^]) ?([+-]?) ?(?=\d)", r"\1\2", tidy(text))


def markdown_to_text(source: str) -> str:
    """The cell without emphasis, code marks, links and HTML tags, and with `$…$` read as LaTeX."""
    if not MARKDOWN_SIGN.search(source):
        return tidy(source)
    source = re.sub(r"\$[^$]+\$", lambda formula: latex_to_text(formula[0]), source)
    # The stars of 4*4*4 are not emphasis.
    source = re.sub(r"(?<=\d)\*+(?=\d)", lambda stars: r"\*" * len(stars[0]), source)
    (inline,) = _markdown_parser().parseInline(source)
    pieces = (
        HTML_TAGS.get(token.content, "") if token.type == "html_inline" else token.content
        for token in inline.children or []
    )
    return tidy("".join(pieces))


@cache
def _markdown_parser() -> MarkdownIt:
    return MarkdownIt()


@cache
def _latex_converter() -> tuple[Any, Any]:
    syntax = latexwalker.get_default_latex_context_db()
    arguments = [MacroSpec(name, arguments) for name, (arguments, _) in MACROS.items()]
    syntax.add_context_category("tables", macros=arguments, prepend=True)
    meanings = latex2text.get_default_latex_context_db()
    texts = [latex2text.MacroTextSpec(name, text) for name, (_, text) in MACROS.items()]
    meanings.add_context_category("tables", macros=texts, prepend=True)
    return syntax, latex2text.LatexNodes2Text(meanings)
