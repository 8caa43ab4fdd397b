"""The examples of docs/extending.md, each through `eignet run`."""

import numpy as np
import pytest

from sweeps import export_network, verify_store
from tests.docs.test_pages import BLOCK
from tests.places import ROOT


@pytest.fixture
def run(served):
    """Runs one example, with the page's files outside the package, and gives its results."""
    page = (ROOT / "docs/extending.md").read_text(encoding="utf-8")
    for _, title, text in BLOCK.findall(page):
        if title:
            served.write(title, text)

    def example(name):
        ran = served.command("run", f"{name}.toml", "--workers", "1")
        assert ran.returncode == 0, ran.stderr
        served.store = served.folder / f"{name}.zarr"
        assert (served.folder / f"{name}-report/index.html").exists()
        return served.results(name).squeeze(), served.results(f"exponents/{name}").squeeze()

    return example


def test_a_method_with_an_option_and_an_axis(run, served):
    results, exponents = run("ridge")
    assert results.error.dims == ("penalty", "M", "seed")
    assert (results.attrs["method_axes"], (results.status == 2).all()) == (["penalty"], True)
    # A penalty puts a floor under the error; without one it falls about as fast as γ/q = 1.
    last = results.error.sel(M=256).mean("seed")
    assert last.sel(penalty=1e-2) > 3 * last.sel(penalty=1e-9)
    assert exponents.exponent.sel(penalty=1e-9) == pytest.approx(1, abs=0.25)
    assert exponents.caveat.sel(penalty=1e-9) == "this method declares no theorem"

    arrays = export_network(served.store, "ridge", {"penalty": 1e-2, "M": 32, "seed": 1})
    stored = results.total_variation.sel(penalty=1e-2, M=32, seed=1)
    assert np.abs(arrays["weights"]).sum() == pytest.approx(float(stored), rel=1e-12)


def test_a_method_with_a_theorem(run, served):
    spec = (served.folder / "ridge.toml").read_text().replace("ridge.py:Ridge", "pruned.py:Pruned")
    lines = [line for line in spec.splitlines() if not line.startswith(("penalty", "points_a"))]
    served.write("pruned.toml", "\n".join(lines).replace("ridge", "pruned").replace("256", "128"))
    _, exponents = run("pruned")
    assert (exponents.theorem, exponents.theory) == ("conjecture", 1)
    assert exponents.exponent == pytest.approx(1, abs=0.25)


def test_a_family(run):
    results, exponents = run("bumps")
    assert (results.width.values.tolist(), (results.status == 2).all()) == ([0.5, 2], True)
    # Each neuron has one kink, so these networks are like linear splines, of order 2.
    assert exponents.exponent.values == pytest.approx([2, 2], abs=0.1)


def test_a_domain(run, served):
    results, _ = run("ellipse")
    assert results.error.dims == ("aspect", "M", "seed")
    assert '"points": 1500' in results.attrs["definition"]
    errors = results.error.fillna(results.unresolved_error).mean("seed")
    assert (errors.sel(M=1024) < 0.8 * errors.sel(M=64)).all()
    assert verify_store(served.store, cells=1).problems == []
