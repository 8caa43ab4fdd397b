"""Which words of a header belong to which column of aligned text."""

from itertools import pairwise

from sweeps.tables.positions import Span, Word, columns_under, joined, phrases
from sweeps.tables.rates import is_rate_title

Placed = tuple[Word, int, int]
"""A title, and the first and last column that it stands for."""


def titles_over(
    words: list[Word], spans: list[Span], is_rate: list[bool], joins_next: list[bool]
) -> list[str] | None:
    """A title for each column, or None if the line is no header or can be read in two ways.

    A line is read by position if it is aligned with the columns, and otherwise in order if it
    has one title for each. A title may span an error and its rates, or the parts of a label,
    which `joins_next` marks.
    """
    groups = phrases(words)
    is_padded = len(groups) > 1
    placed = _by_position(words, spans, is_rate)
    spanned = (place for _, first, last in placed for place in range(first, last))
    if not all(joins_next[place] or is_rate[place + 1] for place in spanned):
        placed = []
    if placed and all(_is_flush(title, spans, first, last) for title, first, last in placed):
        return _one_for_each_column(placed, len(spans))
    if len(groups) == len(spans):
        return [group.text for group in groups]
    if placed and is_padded:
        titles = _one_for_each_column(placed, len(spans))
        is_complete = all(title or rate for title, rate in zip(titles, is_rate, strict=True))
        is_word_by_word = len(placed) == len(words) == len(spans)
        if is_word_by_word or (is_complete and len(placed) == len(groups)):
            return titles
    if len(words) == len(spans) and not is_padded:
        return [word.text for word in words]
    return None


def _one_for_each_column(placed: list[Placed], columns: int) -> list[str]:
    titles = [""] * columns
    for title, first, last in placed:
        titles[first : last + 1] = [title.text] * (last + 1 - first)
    return titles


def _is_flush(title: Word, spans: list[Span], first: int, last: int) -> bool:
    """Whether the title is set to the left, right or middle of its columns, or joins them."""
    start, end = spans[first].start, spans[last].end
    # A column's field may be wider than its values, which moves its middle a little.
    is_centred = abs(title.start + title.end - start - end) <= (2 if first == last else 4)
    if first < last and title.start < spans[first].end < title.end:
        return True
    return title.start == start or title.end in (end, spans[first].end) or is_centred


def _by_position(words: list[Word], spans: list[Span], is_rate: list[bool]) -> list[Placed]:
    """The titles by the columns under them; none if a column would get two."""
    placed: list[Placed] = []
    for phrase in phrases(words):
        members = [word for word in words if phrase.start <= word.start < phrase.end]
        for title in _split(members, spans, is_rate):
            under = columns_under(title, spans)
            if under:
                placed.append((title, under[0], under[-1]))
                continue
            before = sum(span.end <= title.start for span in spans) - 1
            if not (0 <= before < len(spans) - 1 and is_rate[before + 1]):
                return []
            placed.append((title, before, before + 1))
    if any(left[2] >= right[1] for left, right in pairwise(placed)):
        return []
    return _with_untitled_rates(placed, is_rate)


def _split(words: list[Word], spans: list[Span], is_rate: list[bool]) -> list[Word]:
    """Cut words with single spaces between them where one column's title ends."""
    titles: list[Word] = []
    current: list[Word] = []
    for i, word in enumerate(words):
        taken = columns_under(joined(current), spans) if current else []
        ahead = columns_under(joined(words[i:]), spans)
        if taken and ahead and ahead[0] > taken[-1]:
            title, own, following = joined(current), spans[taken[-1]], spans[ahead[0]]
            is_right_aligned = title.end == own.end
            is_cut = is_right_aligned or word.end > following.start
            if is_rate[ahead[0]]:
                # A centred title may have its space just over the gap before the rates.
                ends_flush = any(later.end == following.end for later in words[i:])
                both_start_flush = (title.start, word.start) == (own.start, following.start)
                is_cut = (is_cut and ends_flush) or both_start_flush or is_rate_title(word.text)
                is_cut = is_cut and word.end > own.end
            if is_cut:
                titles.append(title)
                current = []
        current.append(word)
    return [*titles, joined(current)]


def _with_untitled_rates(placed: list[Placed], is_rate: list[bool]) -> list[Placed]:
    """Widen each title to an error and its rates, if no other title stands over them."""
    widened: list[Placed] = []
    for i, (title, first, last) in enumerate(placed):
        earliest = widened[-1][2] + 1 if widened else 0
        latest = placed[i + 1][1] - 1 if i + 1 < len(placed) else len(is_rate) - 1
        while is_rate[first] and first > earliest:
            first -= 1
        while last < latest and is_rate[last + 1]:
            last += 1
        widened.append((title, first, last))
    return widened
