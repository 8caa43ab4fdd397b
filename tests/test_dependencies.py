"""pyproject.toml declares what the source imports, and nothing else."""

import ast
import functools
import re
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGES = ("eignet", "storage", "sweeps", "flows")
OURS = (*PACKAGES, "tests", "benchmarks", "far")  # A test writes the last.
LISTS = ("core", *PROJECT["optional-dependencies"])
DISTRIBUTIONS = {"markdown_it": "markdown-it-py", "sklearn": "scikit-learn"}
"""Of the modules that are not named after theirs."""

SOURCES = {
    "s3": ["storage/s3.py"],
    "xlsx": ["sweeps/tables/readings.py"],
    "bench": ["benchmarks"],
    "dev": ["tests", "examples"],
}
"""What may import from each extra."""

NOT_IMPORTED = {
    "core": {"cryptography"},
    "slurm": {"dask-jobqueue"},  # A spec names its classes.
    "docs": {"mkdocs", "pymdown-extensions"},
    "bench": {"xyzpy"},  # In scripts that are held as text.
    "dev": {
        *("import-linter", "mypy", "pytest-xdist", "ruff"),
        *("moto", "flask", "flask-cors"),  # The S3 server.
        "netcdf4",  # xarray writes netCDF with it.
        "threadpoolctl",  # In a model that is held as text.
    },
}
"""What is needed although no import statement names it."""


def listed(extra):
    """The names in one list of requirements, each with the extras that it asks for."""
    lines = PROJECT["dependencies"] if extra == "core" else PROJECT["optional-dependencies"][extra]
    return dict(re.match(r"([\w.-]+)(?:\[(.*?)\])?", line.lower()).groups() for line in lines)


def installed(extra):
    """The names that an installation with this extra asks for."""
    names = listed(extra)
    inner = names.pop(PROJECT["name"], None)
    return set(names).union(listed("core"), *map(installed, inner.split(",") if inner else ()))


def modules_in(source):
    """What import statements name, at any depth, and what `import_module` is given as text."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names):
                yield from (alias.name for alias in names)
            case ast.ImportFrom(module, level=0):
                yield module
            case ast.Call(
                ast.Name("import_module") | ast.Attribute(attr="import_module"),
                [ast.Constant(module), *_],
            ):
                yield module


def files_of(extra):
    """The source that a list of requirements is there for."""
    if extra == "core":
        return python_files(PACKAGES) - python_files(SOURCES["s3"] + SOURCES["xlsx"])
    return python_files(SOURCES.get(extra, ()))


def python_files(paths):
    paths = [ROOT / path for path in paths]
    return {file for path in paths for file in (path.rglob("*.py") if path.is_dir() else [path])}


@functools.cache
def imports(extra):
    """For each distribution that this source imports from, a file that does."""
    return {
        DISTRIBUTIONS.get(top, top.lower().replace("_", "-")): file
        for file in files_of(extra)
        for module in modules_in(file.read_bytes())
        if (top := module.partition(".")[0]) not in {*sys.stdlib_module_names, *OURS}
    }


@pytest.mark.parametrize("extra", LISTS)
def test_what_is_imported_is_declared(extra):
    declared = installed(extra)
    assert {name: file for name, file in imports(extra).items() if name not in declared} == {}


@pytest.mark.parametrize("extra", LISTS)
def test_what_is_declared_is_imported(extra):
    unused = listed(extra).keys() - imports(extra).keys() - {PROJECT["name"]}
    assert unused == NOT_IMPORTED.get(extra, set())


def test_imports_are_found_wherever_they_stand():
    source = """
import a.b, c as d
from . import ours

def later():
    from e.f import g
    import_module("h")
    importlib.import_module("i")
"""
    assert set(modules_in(source)) == {"a.b", "c", "e.f", "h", "i"}
