"""Every family and method, from a spec to a network that plain NumPy evaluates."""

import functools
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy import special

import eignet
from eignet import Sphere, Torus
from storage import open_results

IID, FITTED = ["monte-carlo", "modewise"], ["least-squares", "greedy"]
FAMILIES = {
    "relu": ('family = "relu"', [*IID, "stratified", "quadrature", *FITTED]),
    "zonal": ('family = "zonal"', [*IID, "quadrature", *FITTED]),
    "twisted": ('family = "relu"\nrotations = 3', ["monte-carlo", "stratified", "greedy"]),
    "averaged": ('family = "zonal"\ngroup = 3', ["monte-carlo", "least-squares"]),
    "gelu": ('family = "zonal"\nactivation = "gelu"', ["monte-carlo"]),
    "translation": ('family = "translation"', [*IID, *FITTED]),
    "svd": ('family = "svd"\ncenter_space = "T1"\nterms = 1600', [*IID, *FITTED]),
    "box": (
        'family = "relu"\ndomain = { box = [-1, 3] }\ntarget = "own.py:f"',
        ["monte-carlo", "stratified", "quadrature", *FITTED],
    ),
}
NAMES = [f"{family}.{method}" for family, (_, methods) in FAMILIES.items() for method in methods]
QUICK = ["relu.monte-carlo", "zonal.quadrature", "translation.modewise", "box.greedy"]
SOME = [*QUICK, "twisted.stratified", "averaged.least-squares", "svd.monte-carlo"]
"""With each method, and most kinds of kernel."""
GRID = "[grid]\nq = 2\ninput_dim = 2\nr = 1\nbeta = 3\ngamma = 1.5\nM = 64\nseed = 1\n"


def relu(net, x):
    return np.maximum(x @ net["centers"].T, 0) @ net["weights"]


def ordinary(net, x):
    return np.maximum(x @ net["input_weights"].T + net["biases"], 0) @ net["weights"]


def zonal(net, x):
    chords = np.linalg.norm(x[:, None] - net["centers"], axis=2)
    return np.interp(chords, net["kernel_chords"], net["kernel_values"]) @ net["weights"]


def translation(net, x):
    t = np.einsum("jic,nc->nji", net["matrices"], x) - net["centers"]
    return np.maximum(np.cos(t), 0).prod(axis=2) @ net["weights"]


def svd(net, x):
    """From the centres and weights alone, with X = S² and Y = T¹."""
    theta, phi, total = np.arccos(x[:, 2]), np.arctan2(x[:, 1], x[:, 0]), 0
    for index, value in enumerate(net["singular_values"][:400]):
        j, k = int(index**0.5), (index + 1) // 2
        m, wave = (index - j * j + 1) // 2, np.cos if index % 2 else np.sin
        harmonic = (-1) ** m * np.sqrt(4 * np.pi) * special.sph_harm_y(j, m, theta, phi)
        part = harmonic.imag if m and (index - j * j) % 2 == 0 else harmonic.real
        on_y = np.sqrt(2) * wave(k * net["centers"][:, 0]) if index else 1
        total += value * part * (np.sqrt(2) if m else 1) * np.sum(on_y * net["weights"])
    return total


PLAIN = {
    "relu": (relu, eignet.rough(Sphere(2), 1.5, "even")),
    "zonal": (zonal, eignet.rough(Sphere(2), 1.5)),
    "twisted": (relu, eignet.rough(Sphere(2), 1.5, "even")),
    "averaged": (zonal, eignet.rough(Sphere(2), 1.5)),
    "gelu": (zonal, eignet.rough(Sphere(2), 1.5, "even")),
    "translation": (translation, eignet.rough(Torus(2), 1.5)),
    "svd": (svd, eignet.rough(Sphere(2), 1.5)),
    "box": (ordinary, eignet.OwnTarget(eignet.Box(2, -1, 3), lambda x: np.cos(x).prod(axis=1))),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, sweep):
    """Calling this runs the named experiments, once."""
    folder = tmp_path_factory.mktemp("families")
    (folder / "own.py").write_text("import numpy\ndef f(x): return numpy.cos(x).prod(axis=1)")

    @functools.cache
    def run(*names):
        tables = [
            f'[experiments."{family}.{method}"]\n{FAMILIES[family][0]}\nmethod = "{method}"\n'
            for family, method in (name.split(".") for name in names)
        ]
        (folder / "all.toml").write_text(GRID + "[measure]\np = [2, inf]\n" + "".join(tables))
        return folder, sweep(folder / "all.toml")

    return run


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n in QUICK else pytest.mark.full) for n in NAMES]
)
def test_an_exported_network_has_the_stored_error(study, name):
    folder, results = study(*(SOME if name in SOME else NAMES))
    command = Path(sys.executable).with_name("eignet")
    subprocess.run([command, "export", "all.zarr", name, "-o", "net.npz"], cwd=folder, check=True)
    evaluate, target = PLAIN[name.split(".")[0]]
    x = target.space.sample(20_000, np.random.default_rng(7))
    with np.load(folder / "net.npz") as net:
        residual = target(x) - evaluate(dict(net), x)
    stored = results(name).error.squeeze()
    # The stored figure is good to 2%, and this one to about as much.
    assert np.sqrt((residual**2).mean()) == pytest.approx(float(stored.sel(p=2)), rel=0.04)
    assert np.abs(residual).max() < 1.05 * stored.sel(p=np.inf)


@pytest.mark.parametrize("names", [SOME, pytest.param(NAMES, marks=pytest.mark.full)])
def test_every_family_and_method_gives_errors_and_a_theory(study, names):
    tree = open_results(study(*names)[0] / "all.zarr")
    for name in names:
        results, exponents = tree[name], tree[f"exponents/{name}"]
        assert np.isfinite(results.error).all(), name
        assert 0 < results.neurons.item() <= 64
        assert np.isfinite(exponents.theory).all() != name.startswith("gelu"), name
