"""The engine knows no mathematics: it names no axis of the paper, no family and no method."""

import ast
import re

import pytest

from sweeps.experiments.networks.families import FAMILIES
from sweeps.experiments.networks.methods import METHODS
from tests.places import ROOT

KNOW_THE_MATHEMATICS = {"experiments", "fitting", "tables", "report"}
ENGINE = [
    file
    for package in ("sweeps", "storage", "flows")
    for file in (ROOT / package).rglob("*.py")
    if file.parts[len(ROOT.parts) + 1] not in {*KNOW_THE_MATHEMATICS, "commands", "templates"}
]
AXES = {"q", "r", "p", "a", "M", "gamma", "beta", "input_dim"}
WORDS = re.compile(rf"\b({'|'.join([*FAMILIES, *METHODS, 'gamma', 'beta', 'γ', 'β'])})\b")


def mathematics_in(source):
    """The axes, families and methods that some code names, in texts or as attributes."""
    found = set(WORDS.findall(source))
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and node.value in {*AXES, "custom"}:
            found.add(node.value)
        elif isinstance(node, ast.Attribute) and node.attr in AXES:
            found.add(node.attr)
    return found


def test_the_engine_names_none():
    found = {file.name: mathematics_in(file.read_text(encoding="utf-8")) for file in ENGINE}
    assert len(found) > 50
    assert {name: words for name, words in found.items() if words} == {}


@pytest.mark.parametrize(
    "line", ['axes["p"]', "measure.a", 'method == "greedy"', "# As for relu.", 'kind != "custom"']
)
def test_the_check_catches_one(line):
    assert mathematics_in(line)
