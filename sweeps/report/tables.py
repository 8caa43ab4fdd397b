"""Tables for other programs: CSV and JSON."""

import csv
import io
import json
from collections.abc import Sequence
from typing import Any

from sweeps.fitting.variables import VARIABLES
from sweeps.report.wording import Record


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a name as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if is_formula else value


def to_csv(records: Sequence[Record]) -> str:
    """One line a record, with every experiment's axes before the fit's variables."""
    names = list(dict.fromkeys(name for record in records for name in record))
    first = list(records[0]) if records else list(VARIABLES)
    variables = first[first.index("exponent") :]
    names = [name for name in names if name not in variables] + variables
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_as_text, names))
    writer.writerows([_as_text(record.get(name)) for name in names] for record in records)
    return text.getvalue()


def to_json(records: Sequence[Record]) -> str:
    """A list of flat records, in strict JSON."""
    return json.dumps(records, indent=2, allow_nan=False) + "\n"
