import contextlib
import json
import math
import subprocess
import sys
import tomllib

import jsonschema
import numpy as np
import pytest

from sweeps import InputError, Spec, load_spec
from sweeps.experiments.axes import Role
from sweeps.experiments.schema import spec_schema
from sweeps.isolation.runner import Runners
from sweeps.studies.resolving import studies_of
from tests.places import ROOT

CLEAN = """
[grid]
q = [1, 2]
r = 1
gamma = [0.5, 1]
M = [100, 10000]
[measure]
p = [2, inf]
[experiments.net]
family = "relu"
"""


def studies(tmp_path, text):
    file = tmp_path / "my spéc.toml"
    file.write_bytes(text.encode())
    with contextlib.closing(Runners()) as runners:
        return studies_of(load_spec(file), runners)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n[grid]", "\ufeff[grid]"),
        ("gamma", "Gamma"),
        ("gamma", '"γ"'),
        ("M =", "m ="),
        ("10000", "1e4"),
        ("inf", '"inf"'),
        ("[1, 2]", "[2, 1.0, 1, 2]"),
        ("r = 1", "r = [1.0]\nseed = 0"),
    ],
)
def test_specs_as_people_type_them(tmp_path, old, new):
    (study,) = studies(tmp_path, CLEAN.replace(old, new))
    assert study.grid == {"q": [1, 2], "r": [1], "gamma": [0.5, 1], "M": [100, 10000], "seed": [0]}
    assert study.labels_of(Role.MEASURE) == {"p": [2, math.inf], "a": [0]}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("gamma", "gama", "grid.gama: no experiment takes this axis; did you mean gamma?"),
        ("gamma", "γ", 'as do keys such as "γ"'),
        ("q =", "q\xa0=", r"in 'q\xa0= [1, 2]'"),
        ("q =", "Q =", "grid.Q: no experiment takes the axis input_dim"),
        ("r = 1", "r = 1\nbeta = 3", "grid.beta: no experiment takes the axis beta"),
        ("r = 1", "r = 1\nGamma = 3", "Gamma and gamma are one axis"),
        ("r = 1", "r = 1\np = 3", "grid.p: this belongs under [measure]"),
        ("r = 1", "", "grid.r: missing, but experiments.net needs it"),
        ("r = 1", "r = []", "grid.r: the axis is empty"),
        ("r = 1", 'r = "1"', "grid.r: '1' is not allowed"),
        ("r = 1", "r = true", "grid.r: True is not allowed"),
        ("0.5", "0", "grid.gamma: 0 is not allowed; give a finite number above 0"),
        ("100,", "100.5,", "grid.M: 100.5 is not allowed; give a whole number"),
        ("[2, inf]", "0.5", "measure.p: 0.5 is not allowed"),
        ("[measure]", "[measures]", "measures: unknown key; did you mean measure?"),
        ('"relu"', '"rleu"', "experiments.net.family: 'rleu' is unknown; did you mean relu?"),
        ("family", "famly", "experiments.net.famly: unknown key; did you mean family?"),
        (
            '"relu"',
            '"relu"\nmetod = "greedy"',
            "experiments.net.metod: unknown key; did you mean method?",
        ),
        ('"relu"', '"relu"\nq = 3', "experiments.net.q: this is an axis"),
        ('"relu"', '"relu"\nstore = "x"', "it belongs at the top level"),
        (
            '"relu"',
            '"relu"\ngrid = { beta = 3 }',
            "experiments.net.grid.beta: this experiment does not take",
        ),
        (
            '"relu"',
            '"relu"\ndomain = { bx = [0, 1] }',
            "experiments.net.domain.bx: unknown key; did you mean box?",
        ),
        (
            '"relu"',
            '"relu"\ntime_limit = "soon"',
            "experiments.net.time_limit: 'soon' is no duration",
        ),
        ('"relu"', '"relu"\nfiles = ["x.npy"]', "experiments.net.files: 'x.npy' matches no file"),
        ('"relu"', '"custom"', "experiments.net.cell: missing"),
        ('"relu"', '"custom"\ncell = "no.py:f"', "there is no file no.py"),
        (".net]", ".history]", "the name 'history' is reserved"),
        (".net]", '."a/b"]', "'a/b' must be"),
        (".net]", '.Net]\nfamily = "relu"\n[experiments.net]', "differ only in case"),
        (".net]", "]", "experiments.family: must be a table"),
        ("[measure]", "[fit]\nwindow = [9, 1]\n[measure]", "fit: window must be"),
        (
            "r = 1",
            "r = { from = 1, to = 2, count = 9999 }\nseed = { count = 9999 }",
            "past the limit",
        ),
    ],
)
def test_a_mistake_gives_one_line_with_the_file_the_key_and_the_fix(tmp_path, old, new, message):
    with pytest.raises(InputError) as caught:
        studies(tmp_path, CLEAN.replace(old, new))
    assert str(caught.value).startswith(f"{tmp_path / 'my spéc.toml'}: ")
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


def test_each_experiment_takes_its_own_axes(tmp_path):
    other = '[experiments.t]\nfamily = "translation"\ngrid = { Q = 2, q = 1 }'
    net, translation = studies(tmp_path, CLEAN + other)
    assert (net.grid["q"], translation.grid["q"], translation.grid["input_dim"]) == (
        [1, 2],
        [1],
        [2],
    )
    assert "r" not in translation.grid


def test_a_spec_built_in_python_equals_the_file(tmp_path):
    spec = Spec(
        grid={"q": range(1, 3), "r": np.float64(1), "gamma": (0.5, 1), "M": np.array([100, 10000])},
        measure={"p": [2, np.inf]},
        experiments={"net": {"family": "relu"}},
    )
    (built,), (read,) = studies_of(spec, Runners()), studies(tmp_path, CLEAN)
    assert built.labels == read.labels


def test_a_mistake_is_named_without_the_slow_imports(tmp_path):
    (tmp_path / "s.toml").write_text(CLEAN.replace("0.5", "0"))
    script = "import atexit, sys, flows.cli; "
    script += "atexit.register(lambda: print(*sys.modules)); flows.cli.main()"
    ran = subprocess.run(
        [sys.executable, "-c", script, "run", "s.toml"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert not {"numba", "scipy", "zarr", "xarray", "distributed", "prefect"} & set(
        ran.stdout.split()
    )
    assert [path.name for path in tmp_path.iterdir()] == ["s.toml"]


def test_the_published_schema_is_current():
    published = json.loads((ROOT / "docs/spec.schema.json").read_text())
    assert published == spec_schema(), "run: eignet init --schema > docs/spec.schema.json"


@pytest.mark.parametrize(
    "file",
    [*ROOT.glob("flows/templates/*.toml"), *ROOT.glob("examples/**/*.toml")],
    ids=lambda f: f.stem,
)
def test_the_schema_accepts_the_specs_that_we_ship(file):
    load_spec(file)
    jsonschema.validate(tomllib.loads(file.read_text()), spec_schema())
