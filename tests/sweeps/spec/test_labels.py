import math

import numpy as np
import pytest

from sweeps.errors import SettingError
from sweeps.spec.labels import canonical, expanded


@pytest.mark.parametrize(
    ("key", "given", "expected"),
    [
        ("M", 1e4, [10000]),
        ("x", [2, 1.0, 1, 0.1 + 0.2, 0.3], [0.3, 1, 2]),
        ("M", {"from": 256, "to": 1500, "factor": 2}, [256, 512, 1024]),
        ("M", {"from": 10, "to": 1000, "factor": 10}, [10, 100, 1000]),
        ("M", {"from": 4, "to": 16, "factor": math.sqrt(2)}, [4, 6, 8, 11, 16]),
        ("h", {"from": 1, "to": 0.25, "factor": 0.5}, [0.25, 0.5, 1]),
        ("x", {"from": -0.3, "to": 0.1, "step": 0.1}, [-0.3, -0.2, -0.1, 0, 0.1]),
        ("x", {"from": 0, "to": 1, "count": 4}, [0, 1 / 3, 2 / 3, 1]),
        ("seed", {"count": 3}, [0, 1, 2]),
        ("kind", ["b", "a", "b"], ["a", "b"]),
    ],
)
def test_labels(key, given, expected):
    found = expanded(key, given, whole=key == "M")
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(
    "given",
    [
        [],
        [1, "2"],
        [[1]],
        [math.nan],
        {"count": 0},
        {"count": 1e12},
        {"from": 1, "to": 9},
        {"from": 9, "to": 1, "factor": 2},
        {"from": 1, "to": 9, "factor": 1},
        {"from": 1, "to": 9, "step": 1e-300},
        {"from": 1, "to": "9", "step": 1},
    ],
)
def test_bad_axes_are_refused(given):
    with pytest.raises(SettingError, match=r"^x"):
        expanded("x", given)


def test_canonical_labels_are_stable_and_move_only_by_rounding():
    rng = np.random.default_rng(0)
    for value in (rng.standard_normal(5000) * 10.0 ** rng.integers(-12, 12, 5000)).tolist():
        assert canonical(float(canonical(value))) == canonical(value)
        assert abs(canonical(value) - value) <= 4 * math.ulp(value)
