"""The keys of a network experiment, and users' files of numbers."""

import numpy as np
import pytest

from sweeps import InputError, load_spec
from sweeps.experiments.networks.data import read_array
from sweeps.experiments.registry import experiment_of


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"method": "montecarlo"}, "method: .*did you mean monte-carlo"),
        ({"target": "bump"}, "target: .*file.py:name"),
        ({"activation": "tanh"}, "activation applies only to zonal and translation"),
        ({"dyadic": True, "method": "greedy"}, "dyadic applies only to"),
        ({"domain": "torus"}, "domain: a torus needs the family translation or svd"),
        ({"domain": "spere"}, "domain: .*sphere"),
        ({"domain": {"box": [0, 1]}}, "no built-in target"),
        ({"domain": {"box": [1, 0]}, "target": "f.py:f"}, "low < high"),
        ({"domain": {"bxo": [0, 1]}}, "bxo: unknown key; did you mean box"),
        ({"rotations": 0}, "rotations: "),
        ({"family": "zonal", "method": "stratified"}, "stratified does not suit zonal"),
    ],
)
def test_wrong_keys_are_named_with_their_fix(keys, message):
    with pytest.raises(InputError, match=f"experiments.x.*{message}"):
        load_spec({"experiments": {"x": {"family": "relu"} | keys}})


def test_writing_a_default_does_not_change_the_definition():
    tables = {
        "a": {"family": "relu"},
        "b": {"family": "relu", "target": "rough", "dyadic": False, "time_limit": 5},
    }
    a, b = (
        experiment_of(table) for table in load_spec({"experiments": tables}).experiments.values()
    )
    assert a.definition() == b.definition()


@pytest.mark.parametrize(
    "text",
    [
        "0.5,-2\n1e-3,4.25\n7,8\n",
        "\ufeffx,y\r\n0.5,-2\r\n\r\n1e-3,4.25\r\n7,8",
        "Survey 2026\n\nx;y\n0,5;-2\n1E-03;4,25\n7;8\n;\n",
        "# x y\n 0.5   -2\n0.001 4.25\n7 8\n",
        '"x"\t"y"\n0,5\t-2\n0,001\t4,25\n7\t8\n',
    ],
)
def test_tables_as_people_save_them(text, tmp_path):
    (tmp_path / "t.csv").write_text(text, encoding="utf-8")
    assert read_array(tmp_path / "t.csv").tolist() == [[0.5, -2], [0.001, 4.25], [7, 8]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0.5,x2\n3,4\n5,9\n", "line 1: 'x2' is not a number"),
        ("0.5,2\n,4\n5,9\n", "line 2 has a missing"),
        ("i,x\n0,0.3\n1,0.9\n2,0.1\n", "first column counts"),
        ("0,1,2\n0.3,0.9,4\n0.2,0.1,5\n", "first row counts"),
        ("0.5,2\n#DIV/0!,4\n5,9\n", "line 2: '#DIV/0!' is not a number"),
        ("nothing here\n", "no rows of numbers"),
    ],
)
def test_doubtful_tables_are_refused(text, message, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_array(tmp_path / "t.csv")


def test_npy_files_never_run_code(tmp_path):
    np.save(tmp_path / "t.npy", np.array([[1, 2], [3]], dtype=object))
    with pytest.raises(InputError, match="ragged"):
        read_array(tmp_path / "t.npy")
