import math

import numpy as np
import pytest

from sweeps import InputError
from sweeps.operations.selection import parse_pairs, selected_labels

AXES = {
    "gamma": [0.3, 1.0],
    "scheme": ["1", "a,b", "upwind"],
    "damped": [False, True],
    "M": [1, 1000],
    "seed": [0, 1, 2],
    "p": [2.0, math.inf],
}


def chosen(text):
    return selected_labels("toy", AXES, parse_pairs(text.split()))


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("γ=1 m=1e3", {"gamma": [1], "M": [1000]}),
        ("Gamma=0.30000000000000004", {"gamma": [0.3]}),
        ("seeds=2,0 seed=0", {"seed": [0, 2]}),
        ("p=inf p=∞ p=2", {"p": [2, math.inf]}),
        ("scheme=a,b scheme=1,upwind", {"scheme": ["1", "a,b", "upwind"]}),
        ("damped=true", {"damped": [True]}),
    ],
)
def test_what_a_user_types(text, labels):
    assert chosen(text) == labels


def test_what_a_program_gives():
    given = {"seed": range(2), "M": np.int64(1000), "damped": False, "p": np.array([np.inf])}
    labels = {"damped": [False], "M": [1000], "seed": [0, 1], "p": [math.inf]}
    assert selected_labels("toy", AXES, given) == labels
    with pytest.raises(InputError, match="give seed at least one value"):
        selected_labels("toy", AXES, {"seed": []})


def test_an_axis_own_name_beats_a_spelling():
    assert selected_labels("toy", {"m": [1], "M": [1]}, {"m": 1}) == {"m": [1]}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gama=1", "toy has no axis gama; did you mean gamma?"),
        ("M=100", "toy has no M=100; choose from 1, 1000"),
        ("M=true", "toy has no M=true; choose from 1, 1000"),
        ("seed=0,", "toy has no seed=; choose from 0, 1, 2"),
        ("damped=1", "toy has no damped=1; choose from false, true"),
        ("scheme=upwnd", "toy has no scheme=upwnd; did you mean upwind?"),
        ("seed 1", "seed: write AXIS=VALUE, without spaces"),
    ],
)
def test_a_mistake_gets_one_line(text, message):
    with pytest.raises(InputError) as caught:
        chosen(text)
    assert str(caught.value) == message
