"""Real stores, computed once: networks by two methods, and a user's function with awkward names."""

import pytest

from tests.sweeping import compute_and_fit

NETWORKS = """
[grid]
q = [1, 2]
r = [1, 2]
gamma = [1, 4]
M = { from = 32, to = 512, factor = 2 }
seed = { count = 3 }

[experiments.sampled]
family = "relu"

[experiments.gauss_rule]
family = "relu"
method = "quadrature"
grid = { q = 2, r = 1 }

[experiments.barred]
family = "zonal"
grid = { q = 2, beta = [2, 3], gamma = 1 }
"""

CUSTOM = """
[grid]
label = {labels}
rate = {rates}
M = {{ from = 16, to = 2048, factor = 2 }}
seed = {{ count = 3 }}

[experiments.own_model]
family = "custom"
cell = "model.py:run"
"""

MODEL = """
def run(label, rate, M, rng):
    if M == 2048 and label.startswith("="):
        raise ValueError("<b>too large</b> & [red]rough")
    return M**-rate * (1 + 0.02 * rng.standard_normal())
"""

LABELS = ["=1+1", "</script><img src=x>", "a_b & c", r"$\bad$ [bold]%#", "γ|é Я"]


def compute(folder, text):
    (folder / "model.py").write_text(MODEL)
    (folder / "study.toml").write_text(text, encoding="utf-8")
    compute_and_fit(folder / "study.toml")
    return folder / "study.zarr"


@pytest.fixture(scope="session")
def labels():
    return LABELS


@pytest.fixture(scope="session")
def networks(tmp_path_factory):
    return compute(tmp_path_factory.mktemp("networks"), NETWORKS)


@pytest.fixture(scope="session")
def custom(tmp_path_factory):
    quoted = "[" + ", ".join(f"'{label}'" for label in LABELS) + "]"
    return compute(tmp_path_factory.mktemp("custom"), CUSTOM.format(labels=quoted, rates=[0.5, 1]))


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    """500 curves."""
    text = CUSTOM.format(labels=list("abcdefghij"), rates=[n / 25 for n in range(1, 51)])
    return compute(tmp_path_factory.mktemp("large"), text)
