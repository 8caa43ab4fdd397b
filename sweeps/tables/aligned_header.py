"""Which of the lines above a table of spaced words are its header."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from sweeps.tables.aligned_titles import titles_over
from sweeps.tables.numbers import is_word
from sweeps.tables.positions import Span, Word, phrases, words_in
from sweeps.tables.rates import looks_like_rates
from sweeps.tables.readings import Row, tidy
from sweeps.tables.split_cells import may_be_one_label
from sweeps.tables.table import MOST_HEADER_ROWS, SAMPLE_ROWS


class HeaderLine(NamedTuple):
    """A line of text above the rows, without its comment sign."""

    words: list[Word]
    is_comment: bool

    @property
    def is_padded(self) -> bool:
        """Whether spaces were added to place its words, as they are not in a sentence."""
        return len(phrases(self.words)) > 1 or self.words[0].start > 2


def header_line(text: str) -> HeaderLine:
    """The words of a line, in their places."""
    sign = re.match(r"\s*[#%]+", text)
    length = sign.end() if sign else 0
    return HeaderLine(words_in(" " * length + text[length:]), is_comment=bool(sign))


def header_by_position(
    above: list[HeaderLine], spans: list[Span], rows: list[Row]
) -> list[list[str]]:
    """The titles of the nearest line that fits the columns, under those of padded lines over it."""
    columns = list(zip(*(cells for _, cells in rows[:SAMPLE_ROWS]), strict=True))
    is_rate = [place > 0 and looks_like_rates(cells) for place, cells in enumerate(columns)]
    joins_next = [may_be_one_label(left, right) for left, right in pairwise(columns)]
    header: list[list[str]] = []
    for line in _candidates(above):
        titles = titles_over(line.words, spans, is_rate, joins_next)
        if titles and (line.is_padded or _title_count(header) < 2):
            header.insert(0, [tidy(title) for title in titles])
        elif _title_count(header) > 1:
            break
    header = header[-MOST_HEADER_ROWS:]
    # Titles that skip a column of plain numbers may stand over the others only by chance.
    skips_column = any(
        not (is_rate[place] or any(row[place] for row in header) or any(map(is_word, cells)))
        for place, cells in enumerate(columns[1:-1], 1)
    )
    return header if _title_count(header) > 1 and not skips_column else []


def header_in_order(above: list[HeaderLine], width: int) -> list[str]:
    """The nearest line that has a title for each column, or no titles."""
    for line in _candidates(above):
        groups = phrases(line.words)
        titles = groups if len(groups) > 1 else line.words
        if len(titles) == width:
            return [tidy(title.text) for title in titles]
    return []


def _candidates(above: list[HeaderLine]) -> Iterator[HeaderLine]:
    """The lines that may be a header, nearest first.

    Beyond the nearest line of several words that is not a comment, only padded lines count:
    a sentence may have a word for each column by chance.
    """
    is_nearest = True
    for line in reversed(above):
        if line.words and (is_nearest or line.is_padded):
            yield line
        is_nearest = is_nearest and (line.is_comment or len(line.words) < 2)


def _title_count(header: list[list[str]]) -> int:
    return len({title for row in header for title in row if title})
