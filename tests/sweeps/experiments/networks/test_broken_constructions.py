"""Constructions that are broken on purpose come out slower, and nothing explains it."""

import os

import pytest

SPEC = """
[grid]
q = 2
r = 1
gamma = 4
M = { from = 256, to = 32768, factor = 2 }
seed = { count = 8 }

[experiments.frozen]
family = "relu"
method = "quadrature"
grid = { gamma = 1 }

[experiments.plain]
family = "relu"
method = "stratified"

[experiments.biased]
family = "relu"
"""

# Python runs a module of this name at start-up, so it reaches the processes that compute cells.
SITECUSTOMIZE = """
import sys

if any("sweeps.isolation.child" in word for word in sys.orig_argv):
    import eignet
    from eignet.spectral.measures import Mixture

    eignet.Quadrature.bandwidth = lambda self, size: 40.0

    integrals = eignet.Stratified._integrals
    eignet.Stratified._integrals = lambda *arguments: 0 * integrals(*arguments)
    eignet.Stratified._subtract_interpolants = lambda *arguments: None

    draw = Mixture.draw
    Mixture.draw = lambda self, *arguments: draw(
        Mixture(self._masses * abs(self._masses) ** 0.25, self._draw_parts), *arguments
    )
"""
NAMES = ("frozen", "plain", "biased")


@pytest.mark.full
def test_broken_constructions_are_slower_and_unexplained(served):
    served.write("toy.toml", SPEC)
    served.run(store=served.folder / "sound.zarr")
    for name in NAMES:
        sound = served.results(f"exponents/{name}", served.folder / "sound.zarr")
        assert sound.verdict.item() == "consistent"

    served.write("faults/sitecustomize.py", SITECUSTOMIZE)
    paths = [str(served.folder / "faults"), *filter(None, [os.environ.get("PYTHONPATH")])]
    served.env["PYTHONPATH"] = os.pathsep.join(paths)
    ran = served.command("run", "toy.toml", "--workers", "1")
    assert (ran.returncode, ran.stdout.count("unexplained"), ran.stdout.count("predicted")) == (
        0,
        3,
        3,
    )
    for name in NAMES:
        broken = served.results(f"exponents/{name}")
        assert broken.verdict.item() == "slower"
        assert broken.cause.item().startswith("unexplained")
