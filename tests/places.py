"""Folders that tests read from."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
STORES = ROOT / "tests" / "stores"
"""Stores that released versions wrote, with the files that they were computed from."""
