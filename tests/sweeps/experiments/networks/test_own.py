"""Users' own targets, activations, kernels and data, and the examples that show them."""

import runpy
import shutil
import tomllib

import numpy as np
import pytest
from rich.console import Console

import eignet
from storage.status import Status
from sweeps import InputError, fitted_tree
from sweeps.report import exponent_table
from tests.places import ROOT
from tests.sweeping import under_way

EXAMPLES = ROOT / "examples" / "own"


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(spec.name, marks=[] if spec.stem == "data" else pytest.mark.full)
        for spec in sorted(EXAMPLES.glob("*.toml"))
    ],
)
def test_the_examples_give_falling_errors(name, tmp_path, monkeypatch, sweep):
    shutil.copytree(
        EXAMPLES, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.zarr*")
    )
    monkeypatch.chdir(tmp_path)
    runpy.run_path("make_data.py")
    results = sweep(tmp_path / name)
    for experiment in tomllib.loads((tmp_path / name).read_text())["experiments"]:
        assert results(experiment).status.isin([Status.DONE, Status.UNRESOLVED]).all()
        assert (results(f"exponents/{experiment}").exponent > 0).all(), experiment


def relu(t):
    return np.maximum(t, 0)


def rough(x):
    """For γ = 1.5 on the circle, where cos(mθ) has the mean square 1/2."""
    m = np.arange(2, 1024, 2)
    c = np.array([(-1) ** (k & (k >> 1)).bit_count() for k in range(len(m))]) / m**2
    return np.polynomial.chebyshev.chebval(2 * x[:, 0] ** 2 - 1, [0, *c]) / np.sqrt(c @ c / 2)


def test_copies_of_relu_and_of_the_target_give_the_built_in_results():
    circle = eignet.Sphere(1)
    known = eignet.ReLU(1), eignet.rough(circle, 1.5, "even")
    own = eignet.Activation(relu), eignet.OwnTarget(circle, rough, 1.5)
    for method in (eignet.Quadrature, eignet.LeastSquares):
        mine, theirs = (
            eignet.error(f, method(g, f).build(128).network).value for g, f in (own, known)
        )
        assert mine == pytest.approx(theirs, rel=0.02)
    # Equal seeds draw different points here, so compare the mean over all seeds.
    mine, theirs = eignet.MonteCarlo(*own), eignet.MonteCarlo(*known)
    sizes = 2.0 ** np.arange(4, 20)
    assert mine.expected_curve(sizes) == pytest.approx(theirs.expected_curve(sizes), rel=0.005)
    assert mine.rate().exponent == pytest.approx(theirs.rate().exponent)


def test_cells_outside_the_theory_are_inadmissible_and_the_rest_run(tmp_path, sweep):
    results = sweep(
        {
            "store": tmp_path / "s.zarr",
            "grid": {"q": 2, "beta": [2, 3], "gamma": 2, "M": 256},
            "measure": {"a": [0, 1, 2]},
            "experiments": {"matern": {"family": "zonal"}},
        }
    )("matern").squeeze()
    assert (results.status == Status.DONE).values.tolist() == [[False] * 3, [True, True, False]]
    assert "β > q" in results.reason.values[0, 0]
    assert "too rough" in results.reason.values[1, 2]


FAULTY = """
import numpy as np
def raises(x): raise KeyError("pressure")
def column(x): return x[:, :1]
def root(x): return np.sqrt(x[:, 0])
def odd(x): return x[:, 0] ** 3
"""


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('family = "relu"\ntarget = "own.py:raises"', "own.py:raises.*KeyError.*pressure"),
        ('family = "relu"\ntarget = "own.py:column"', r"shape \(\d+, 1\)"),
        ('family = "relu"\ntarget = "own.py:root"', "returns NaN at"),
        ('family = "relu"\ntarget = "own.py:odd"', "cannot see"),
        ('family = "relu"\ntarget = "gone.py:f"', "gone.py"),
        ('family = "translation"\nactivation = "abs-cos"', r"abs-cos.*Ĝ\(1\) is 0"),
        ('family = "svd"\ndomain = { cloud = "two.npy" }', "disconnected.*2 pieces"),
        ('family = "svd"\ndomain = { matrix = "ragged.csv" }', "ragged: line 2 has 2 values"),
        ('family = "relu"\nmethod = "greedy"\ngrid = { M = 4096 }', "grid.M.*2,048"),
    ],
)
def test_bad_input_is_named_before_the_sweep_starts(keys, message, tmp_path, sweep):
    (tmp_path / "own.py").write_text(FAULTY)
    (tmp_path / "ragged.csv").write_text("1,5,3\n4,5\n7,8,9\n7,8,1\n")
    np.save(
        tmp_path / "two.npy",
        np.random.default_rng(0).random((600, 2)) + np.repeat([[0], [9]], 300, 0),
    )
    axes = {"relu": "q = 1\nr = 1", "translation": "input_dim = 1", "svd": ""}[keys.split('"')[1]]
    axes += "\nbeta = 3" * ("cloud" in keys) + "\ngamma = 1" * ("target" not in keys)
    (tmp_path / "s.toml").write_text(f"[grid]\nM = 64\n{axes}\n[experiments.mine]\n{keys}\n")
    with pytest.raises(InputError, match=f"s.toml.*{message}"):
        sweep(tmp_path / "s.toml")
    assert not (tmp_path / "s.zarr").exists()


def test_fits_are_marked_while_they_rest_on_less(tmp_path):
    (tmp_path / "own.py").write_text("def f(x): return abs(x[:, 1]) ** 0.5")
    table = '[experiments.mine]\nfamily = "relu"\ntarget = "own.py:f"\n'
    (tmp_path / "s.toml").write_text(f"[grid]\nq = 1\nr = 1\nM = [64, 256, 1024]\n{table}")

    def shown():
        console = Console(record=True, width=200)
        console.print(exponent_table(fitted_tree(tmp_path / "s.zarr")))
        return console.export_text()

    with under_way(tmp_path / "s.toml", workers=1) as running:
        running.compute_each(running.compute)
        assert "‡ provisional" in shown()
        running.fit("mine")
    assert "‡" not in shown()
    assert "≈ from an estimate" in shown()


def test_a_bare_number_of_seeds_is_not_taken_for_one_seed(sweep):
    grid = {"q": 1, "r": 1, "gamma": 1, "M": 64, "seeds": 8}
    with pytest.raises(InputError, match=r"grid.seeds: write seed = \{ count = 8 \}"):
        sweep({"grid": grid, "experiments": {"relu": {"family": "relu"}}})
