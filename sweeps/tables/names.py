"""How a user names a column, and when a name and a title are the same."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from sweeps.errors import InputError
from sweeps.tables.markup import latex_to_text


@dataclass(frozen=True)
class ColumnName:
    """A title, a column number counted from 1, or digits that may be either."""

    title: str | None
    number: int | None

    @classmethod
    def parse(cls, given: str | int) -> "ColumnName":
        """Read `L2`, `3`, `column:3` or `title:3`. An `int` is always a column number."""
        if isinstance(given, int):
            given = f"column:{given}"
        if number := re.fullmatch(r"column:(-?[0-9]{1,9})", given):
            if int(number[1]) < 1:
                raise InputError(f"it has no column {number[1]}; columns are counted from 1")
            return cls(None, int(number[1]))
        if not given.strip():
            raise InputError("a column's name is empty; give its title or its number")
        if re.fullmatch(r"[1-9][0-9]{0,8}", given):
            return cls(given, int(given))
        return cls(given.removeprefix("title:"), None)

    def __str__(self) -> str:
        return repr(self.title) if self.number is None else str(self.number)


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is compared of a name: not its case, spacing, comment sign or mathematical markup."""
    if "\\" in name:
        name = latex_to_text(name)
    letters = unicodedata.normalize("NFKC", name).casefold().replace("‖", "||")
    letters = re.sub(r"[\s_^{}$\u200b\ufeff]", "", letters).lstrip("#")
    # A hyphen counts as a space, but the minus sign of -1 or of 1e-3 does not.
    return re.sub(r"(?<=\w)-(?!\d)|(?<=[^\W\d]{2})-", "", letters)
