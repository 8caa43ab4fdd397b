"""The manual builds strictly, and its examples run."""

import re
import shutil
import subprocess
import sys
import tomllib

import pytest

import sweeps
from tests.places import ROOT
from tests.sweeping import compute_and_fit

BLOCK = re.compile(r'^```(python|toml)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if BLOCK.search(page.read_text(encoding="utf-8"))
]


@pytest.fixture(scope="module")
def quickstart(tmp_path_factory):
    """The store that examples read: the demo's, cut off at small sizes."""
    spec = tomllib.loads((ROOT / "examples" / "quickstart.toml").read_text(encoding="utf-8"))
    spec["grid"]["M"]["to"] = 2048
    store = tmp_path_factory.mktemp("docs") / "quickstart.zarr"
    compute_and_fit(spec, store)
    return store


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, quickstart, tmp_path, monkeypatch):
    shutil.copytree(quickstart, tmp_path / quickstart.name)
    script = []
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            (tmp_path / title).write_text(text, encoding="utf-8")
        if language == "toml" and "experiments" in (tables := tomllib.loads(text)):
            assert sweeps.load_spec(tables).experiments
        elif language == "python" and not title:
            script.append(text)
    if script:
        (tmp_path / "page.py").write_text("\n".join(script), encoding="utf-8")
        monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "prefect"))
        subprocess.run([sys.executable, "page.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize(
    "spec", sorted((ROOT / "examples").glob("**/*.toml")), ids=lambda spec: spec.name
)
def test_example_specs_are_valid(spec):
    assert sweeps.load_spec(spec).experiments


def test_the_site_builds_strictly(tmp_path):
    command = [sys.executable, "-m", "mkdocs", "build", "--strict", "--site-dir", tmp_path]
    subprocess.run(command, cwd=ROOT, check=True)
    assert (tmp_path / "mathematics.html").exists()
