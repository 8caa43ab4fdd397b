"""Errors on hard targets, against the dense oracle of `benchmarks/hard_targets.py`."""

import pytest

from benchmarks.hard_targets import CASES, entries

QUICK = {"cusp", "layers at two faces", "small jump", "rings"}


@pytest.mark.parametrize("case", [c for c in CASES if c.name in QUICK], ids=lambda case: case.name)
def test_a_few_hard_targets(case):
    for entry in entries(case, points=100_000):
        assert not entry.wrong
        assert bool(entry.found.unresolved) == (entry.truth == float("inf"))
        # The oracle would tell an error that is a fifth too large.
        spoilt = entry.found._replace(value=1.2 * entry.found.value, unresolved="")
        assert entry._replace(found=spoilt).wrong


@pytest.mark.full
def test_no_error_is_wrong_and_few_are_unresolved():
    results = [entry for case in CASES for entry in entries(case)]
    assert len(CASES) >= 30
    assert [entry for entry in results if entry.wrong] == []
    assert sum(bool(entry.found.unresolved) for entry in results) < len(results) / 5
