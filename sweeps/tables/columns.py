"""Finding a table's columns by title or by number."""

from collections.abc import Sequence

from sweeps.errors import InputError
from sweeps.tables.names import ColumnName, name_key
from sweeps.tables.numbers import is_number, is_word
from sweeps.tables.rates import is_rate_title, looks_like_rates
from sweeps.tables.readings import tidy
from sweeps.tables.split_cells import may_be_one_label
from sweeps.tables.table import SAMPLE_ROWS, Table


def absent_columns(table: Table, names: Sequence[ColumnName]) -> list[ColumnName]:
    """The names that no column of the table answers to."""
    return [name for name in names if not _titled(table, name) and _numbered(table, name) is None]


def holds_numbers(table: Table, name: ColumnName) -> bool:
    """Whether a column that answers to the name has no more words than numbers."""
    place = _numbered(table, name)
    if place is None or _titled(table, name):
        return True
    cells = table.column(place, SAMPLE_ROWS)
    return sum(map(is_number, cells)) >= sum(map(is_word, cells))


def place_of(table: Table, name: ColumnName) -> int:
    """The column, counted from 0. Raises `InputError` if the name could mean several."""
    titled, numbered = _titled(table, name), _numbered(table, name)
    if numbered is not None:
        if titled and titled != [numbered]:
            raise InputError(
                f"{name} is the title of column {titled[0] + 1}, and also a column number; "
                f"write title:{name} or column:{name}\n{table.describe()}"
            )
        if table.has_ambiguous_numbering and name.title and not titled:
            raise InputError(
                "its columns can be counted in more than one way; check the numbers "
                f"below, and write them as in column:{name}\n{table.describe()}"
            )
        return numbered
    first, *others = titled
    lowest = table.header[-1][first] if first < len(table.header[-1]) else ""
    if is_number(lowest) and not name_key(name.title or "").endswith(name_key(lowest)):
        raise InputError(
            f"the {lowest} under {name} may be part of its title or its first value; correct "
            f"that row, or give the whole title\n{table.describe()}"
        )
    is_span = others == list(range(first + 1, first + len(titled)))
    if not is_span or not all(_is_rate_beside(table, place, first) for place in others):
        numbers = " and ".join(str(place + 1) for place in titled)
        raise InputError(
            f"columns {numbers} are both called {name}; give a number instead\n{table.describe()}"
        )
    return first


def refuse_shifted_titles(table: Table, names: Sequence[ColumnName], places: list[int]) -> None:
    """Refuse a title that stands between what may be a label of two words and such a title.

    The header and the rows then agree in their counts of words, with the titles between shifted.
    """
    if not table.is_matched_by_count:
        return
    columns = [table.column(place, SAMPLE_ROWS) for place in range(table.width)]
    labels = [p for p in range(table.width - 1) if may_be_one_label(columns[p], columns[p + 1])]
    titles = [p for p in range(table.width - 1) if p not in places and p + 1 not in places]
    for name, place in zip(names, places, strict=True):
        # Each time, the part of the label that is nearer would be under another column's title.
        before = [p for p in labels if p + 1 < place and p + 1 not in places]
        after = [p for p in labels if p > place and p not in places]
        ambiguous = before if titles and titles[-1] > place else []
        ambiguous += after if titles and titles[0] < place else []
        if name.number is None and ambiguous:
            raise InputError(
                f"if columns {ambiguous[0] + 1} and {ambiguous[0] + 2} are one label, {name} is "
                "over the wrong column; quote what has a space in it, or check the numbers "
                f"below and write them as in column:{place + 1}\n{table.describe()}"
            )


def _is_rate_beside(table: Table, place: int, errors: int) -> bool:
    """Whether a column holds the rates of another, with which it shares a title."""
    own_titles = set(table.titles(place)) - set(table.titles(errors))
    if own_titles:
        return any(map(is_rate_title, own_titles))
    cells, error_cells = table.column(place, SAMPLE_ROWS), table.column(errors, SAMPLE_ROWS)
    return any(cells) and looks_like_rates(cells) and not looks_like_rates(error_cells)


def _numbered(table: Table, name: ColumnName) -> int | None:
    return name.number - 1 if name.number and name.number <= table.width else None


def _titled(table: Table, name: ColumnName) -> list[int]:
    """The columns with this title. An exact match goes first, and then the lowest row's."""
    if name.title is None:
        return []
    stacks = [table.titles(place) for place in range(table.width)]
    rows = [
        *reversed(table.header),
        [" ".join(titles[-2:]) for titles in stacks],
        [" ".join(titles[:2]) for titles in stacks],
        [" ".join(titles) for titles in stacks],
    ]
    for form in (tidy, name_key):
        requested = form(name.title)
        for row in rows:
            if places := [i for i, title in enumerate(row) if title and form(title) == requested]:
                return places
    return []
