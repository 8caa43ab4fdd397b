"""Reading a spec's file."""

from __future__ import annotations

import re
import tomllib
from pathlib import Path
from typing import Any

from sweeps.errors import InputError


def read_toml(file: Path) -> dict[str, Any]:
    """The file's tables. Raises `InputError`, with the line at fault if there is one."""
    try:
        text = file.read_text(encoding="utf-8-sig")
        return tomllib.loads(text)
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}; `eignet init` writes a spec") from None
    except UnicodeDecodeError:
        raise InputError(f"{file}: this is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        # Shown escaped, since the culprit may be invisible, as a no-break space is.
        numbers = re.findall(r"at line (\d+)", str(error))
        lines = text.split("\n")
        line = "".join(f" in {lines[int(number) - 1][:60]!r}" for number in numbers)
        raise InputError(
            f'{file}: not valid TOML: {error}{line}; text needs "straight quotes", '
            'as do keys such as "γ", and a number is written 0.5, 1e4 or 65536'
        ) from None
