"""The columns of aligned text, found from where its words stand in their lines."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

from sweeps.tables.numbers import is_number, is_word

WORD = re.compile(
    r"""
    "[^"]*"(?!\S)                        # a quoted label
    | \#\ (?=[^\W\d])\S+                 # a title such as "# cells"
    | [\d.,]+\ [×x·*]\ 10[\^⁻⁰¹²³⁴-⁹]\S*  # a power of ten
    | \S+\ (?:±|\+/-)\ \S+               # a value and its spread
    | \(\ +\S+\)                         # a padded rate in brackets
    | \S+
    """,
    re.VERBOSE,
)


class Word(NamedTuple):
    """Text, and the characters from `start` up to `end` that it takes in its line."""

    text: str
    start: int
    end: int


class Span(NamedTuple):
    """The characters from `start` up to `end` that a column takes in every line."""

    start: int
    end: int


def words_in(line: str) -> list[Word]:
    """The line's words, without their quotes."""
    return [Word(word[0].strip('"'), word.start(), word.end()) for word in WORD.finditer(line)]


def joined(words: list[Word]) -> Word:
    """Neighbouring words as one."""
    return Word(" ".join(word.text for word in words), words[0].start, words[-1].end)


def phrases(words: list[Word]) -> list[Word]:
    """Join the words that have only one space between them."""
    groups: list[list[Word]] = []
    for word in words:
        if groups and word.start - groups[-1][-1].end < 2:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [joined(group) for group in groups]


def column_spans(words: Iterable[Word]) -> list[Span]:
    """The stretches between the gaps that run through every line."""
    spans: list[Span] = []
    for start, end in sorted({(word.start, word.end) for word in words}):
        if spans and start <= spans[-1].end:
            spans[-1] = Span(spans[-1].start, max(end, spans[-1].end))
        else:
            spans.append(Span(start, end))
    return spans


def columns_under(word: Word, spans: list[Span]) -> list[int]:
    """The columns that share a character's place with the word."""
    return [i for i, span in enumerate(spans) if span.start < word.end and word.start < span.end]


def read_by_position(lines: list[list[Word]]) -> tuple[list[Span], list[list[str]]] | None:
    """The columns and each line's cells, or None if the lines are not aligned."""
    lines = [_with_labels_joined(words) for words in lines]
    spans = column_spans(word for words in lines for word in words)
    starts = [span.start for span in spans]
    columns: list[list[Word]] = [[] for _ in spans]
    rows = []
    for words in lines:
        cells = [""] * len(spans)
        for word in words:
            place = bisect_right(starts, word.start) - 1
            if cells[place] and not is_word(cells[place]):
                return None
            # A label may end in a number, as "degree 2" does.
            cells[place] = f"{cells[place]} {word.text}".lstrip()
            columns[place].append(word)
        rows.append(cells)
    if not all(map(_is_straight, columns)):
        return None
    return spans, rows


def _with_labels_joined(words: list[Word]) -> list[Word]:
    """Join the words of a label, if wider gaps set the label off from what is around it."""
    if sum(word.text[:1].isalpha() for word in words) < 2:
        return words
    labels = [p for p in phrases(words) if " " in p.text and all(map(is_word, p.text.split()))]
    others = [w for w in words if not any(p.start <= w.start < p.end for p in labels)]
    return sorted(labels + others, key=lambda word: word.start)


def _is_straight(column: list[Word]) -> bool:
    """Whether one character's place is covered by all the column's numbers, or nearly so.

    A number that outgrows its field pushes the rest of its line a little to the right.
    """
    numbers = [word for word in column if is_number(word.text)]
    return not numbers or max(w.start for w in numbers) <= min(w.end for w in numbers) + 1
