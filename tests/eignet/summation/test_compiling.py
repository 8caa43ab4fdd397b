"""The cache of compiled code, used from separate processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CALLER = """
from eignet.summation import compiled
from model.callee import offset

def scaled_by(factor):
    @compiled
    def scaled(x):
        return factor * x + offset()
    return scaled
"""
CALLEE = "from eignet.summation import compiled\n@compiled\ndef offset():\n    return {}\n"


@pytest.fixture
def start(tmp_path):
    (tmp_path / "model").mkdir()
    for name, text in [("__init__", ""), ("caller", CALLER), ("callee", CALLEE.format(1))]:
        (tmp_path / "model" / f"{name}.py").write_text(text)

    def start(calls, **environment):
        script = (
            "from model.caller import scaled_by\n"
            f"for factor, x in {calls}:\n"
            "    f = scaled_by(factor)\n"
            "    print(f(x), 'loaded' if f.stats.cache_hits else 'compiled')"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": ""} | environment
        command = [sys.executable, "-B", "-c", script]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=-1, text=True)

    return start


def printed(process):
    return process.communicate()[0].splitlines()


def test_workers_share_versions_until_a_callee_in_another_file_changes(start, tmp_path):
    workers = [start([(2, 10), (2, 0.5)]), start([(3, 10), (3, 0.5)])]
    assert [printed(worker)[0] for worker in workers] == ["21 compiled", "31 compiled"]
    everything = [(3, 10), (2, 10), (2, 0.5), (3, 0.5)]
    assert printed(start(everything)) == ["31 loaded", "21 loaded", "2.0 loaded", "2.5 loaded"]

    (tmp_path / "model" / "callee.py").write_text(CALLEE.format(7))
    assert printed(start([(2, 10)])) == ["27 compiled"]

    for path in tmp_path.rglob("*.nbc"):
        path.write_bytes(path.read_bytes()[:100])
    assert printed(start([(2, 10)])) == ["27 compiled"]


def test_code_runs_where_nothing_can_be_written(start, tmp_path):
    # A file in the folder's place stops even the superuser.
    blocked = tmp_path / "model" / "__pycache__"
    blocked.touch()
    process = start([(2, 10)], XDG_CACHE_HOME=str(blocked), HOME=str(blocked))
    assert printed(process) == ["21 compiled"]
    assert not list(tmp_path.rglob("*.nbc"))


@pytest.mark.full
def test_the_kernels_are_right_without_avx512(tmp_path):
    portable = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    tests = [Path(__file__).with_name(name) for name in ("test_powers.py", "test_tables.py")]
    subprocess.run([sys.executable, "-m", "pytest", *tests], env=os.environ | portable, check=True)
