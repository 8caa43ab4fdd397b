"""What nights add, and when they stop."""

import pytest

from storage import Status
from sweeps.operations.nightly import entries
from sweeps.operations.nightly import night as nights

HEAD = """
import math

def run(M, kind, rng):
    head = {"plain": 1, "late": (1 + 64 / M) ** -1}[kind]
    return head / M * math.exp(0.001 * rng.standard_normal())
"""
GRID = 'kind = ["plain", "late"]\nM = [8, 16, 32, 64, 128]\nseed = [0, 1]'


def limits(*lines):
    return "\n".join(["theory = 1", "[nightly]", "width = 9", *lines])


def sizes(project, axis="M", **curve):
    done = (project.results().status == Status.DONE).sel(curve)
    return done[axis][done.any([dim for dim in done.dims if dim != axis])].values.tolist()


def verdicts(project):
    return project.results("exponents/toy").verdict.values.tolist()


def test_larger_sizes_settle_the_curve_that_needs_them_and_stay_fitted(project):
    project.write("model.py", HEAD)
    project.configure(GRID, limits())
    assert project.night().ending == nights.AT_LIMITS
    assert (verdicts(project), sizes(project)[-1]) == (["inconclusive", "consistent"], 128)
    assert "limits" in project.results("history/toy").to_settle.sel(kind="late").item()

    project.configure(GRID, limits("max_size = 100000"))
    assert project.night().ending == nights.SETTLED
    assert verdicts(project) == ["consistent", "consistent"]
    assert sizes(project, kind="plain") == [8, 16, 32, 64, 128]
    assert 128 < sizes(project, kind="late")[-1] < 10000

    before = project.results("exponents/toy")
    assert (project.run().computed, project.night().ending) == (0, nights.SETTLED)
    assert project.results("exponents/toy").identical(before)
    history = project.results("history/toy")
    assert history.verdict_before.sel(kind="late").values.tolist() == [
        "",
        "inconclusive",
        "consistent",
    ]
    assert history.night_cells.sum() == project.results().error.count()
    assert history.night_cells[-1] == 0


def test_no_size_passes_max_size_and_none_that_was_taken_out_comes_back(project):
    project.write("model.py", HEAD.replace("64", "640"))
    project.configure(GRID.replace("128]", "128, 256]"), limits())
    project.run()
    project.configure(GRID, limits("max_size = 1500"))
    project.night()
    assert sizes(project, kind="late")[-1] == 1024
    assert project.results().error.sel(M=256).count() == 4


def test_a_mesh_width_is_refined(project):
    project.write("model.py", "def run(h): return h / (1 + 64 * h)")
    project.configure("h = [0.1, 0.05, 0.025, 0.0125]", 'size = "h"\n' + limits("max_size = 1e5"))
    assert (project.night().ending, verdicts(project)) == (nights.SETTLED, "consistent")
    assert 1e-5 <= sizes(project, "h")[0] < 0.0125
    assert sizes(project, "h")[-1] == 0.1


def test_sizes_in_between_serve_where_there_can_be_no_larger_ones(project):
    project.write("model.py", "import math\ndef run(M): return (1 + 0.2 * math.cos(M)) / M")
    project.configure("M = [10, 100, 1000]", limits("max_size = 1000"))
    project.run()
    assert verdicts(project) == "inconclusive"
    project.night()
    assert (verdicts(project), sizes(project)[0], sizes(project)[-1]) == ("consistent", 10, 1000)


def test_a_size_that_fails_ends_its_curve_with_no_alarm_until_the_budget_grows(project):
    model = "import os\ndef run(M):\n    assert M < 256 or 'BIG' in os.environ\n"
    project.write("model.py", f"{model}    return 1 / (M + 64)")
    project.configure("M = [8, 16, 32, 64, 128]", limits("max_size = 1e5"))
    assert project.night().alarms == []
    assert "AssertionError" in project.results("history/toy").night_remarks.item()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BIG", "1")
        project.night()
        assert sizes(project)[-1] == 128
        project.configure("M = [8, 16, 32, 64, 128]", limits("max_size = 1e5", 'budget = "2h"'))
        assert (project.night().ending, verdicts(project)) == (nights.SETTLED, "consistent")


def test_a_cell_of_the_spec_is_finished_but_none_like_it_is_added(project):
    project.write(
        "model.py",
        "import time\ndef run(M, seed):\n    time.sleep(1.5 * (M > 4))\n    return 1 / M",
    )
    project.configure("M = [2, 4, 8]", limits("budget = 1"))
    assert (project.night().ending, project.done()) == (nights.SPENT, 3)
    assert (project.night().ending, project.done()) == (nights.TOO_SHORT, 3)


@pytest.mark.full
def test_a_cell_of_the_spec_still_has_its_time_limit(project):
    project.write("model.py", "import time\ndef run(M): return time.sleep(99)")
    project.configure("M = 2", "time_limit = 2\n" + limits("budget = 1"))
    assert project.night().alarms == ["1 cells of toy failed; `eignet show` says why"]


@pytest.mark.full
def test_an_added_cell_that_proves_far_slower_is_given_up_once(project):
    project.write(
        "model.py",
        "import time\ndef run(M):\n    time.sleep(999 * (M > 128))\n    return 1 / (M + 64)",
    )
    project.configure("M = [8, 16, 32, 64, 128]", limits("budget = 4", "max_size = 1e5"))
    assert project.night().alarms == []
    assert "time limit" in project.results("history/toy").night_remarks.item()
    assert project.night().ending == nights.AT_LIMITS


@pytest.mark.full
def test_sizes_grow_only_as_far_as_memory_allows(project):
    project.write(
        "model.py",
        """
        import time
        import numpy as np

        def run(M):
            held = np.ones(M * 2**16)
            time.sleep(0.3)
            return held[0] / M**0.5
        """,
    )
    project.configure(
        "M = [8, 16, 32, 64, 128]", 'memory_limit = "1GiB"\n' + limits("max_size = 1e9")
    )
    project.night()
    project.night()
    assert sizes(project)[-1] in (512, 1024)  # Unbounded, it would follow this shortfall to 4096.
    assert (project.results().status != Status.FAILED).all()


@pytest.mark.full
@pytest.mark.parametrize("method", ["monte-carlo", "greedy"])
def test_networks_get_sizes_by_default_and_the_same_errors_as_a_spec_would(project, method):
    spec = f'[experiments.toy]\nfamily = "relu"\nmethod = "{method}"\n'
    grid = "[grid]\nq = 1\nr = 1\ngamma = 2\nM = {}\nseed = {}\n"
    project.write("toy.toml", grid.format([4, 8], [0, 1]) + spec + "[nightly]\nwidth = 9")
    project.night()
    grown = project.results()
    assert 8 < grown.M.max() <= 8 * 256
    assert verdicts(project) != [[[[["inconclusive"]]]]]
    project.write(
        "toy.toml", grid.format(grown.M.values.tolist(), grown.seed.values.tolist()) + spec
    )
    project.run(store=project.folder / "whole.zarr")
    assert project.results(store=project.folder / "whole.zarr").error.equals(grown.error)


def test_seeds_that_only_fail_are_given_up_after_one_alarm(project):
    project.write("model.py", "def run(M, seed): return [1, 2, 3][seed] * M ** -(1 + seed / 9)")
    project.configure("M = [2, 4, 8]\nseed = [0, 1, 2]")
    assert (len(project.night().alarms), project.night().alarms) == (1, [])
    assert project.results().sizes["seed"] <= 16


@pytest.mark.full
@pytest.mark.parametrize(
    ("body", "grid", "more", "largest"),
    [
        ("0.0", [8, 16], "", 2**13),
        ("{'error': 1 + min(M, 32) % 3, 'neurons': min(M, 32)}", [8, 16, 32], "", 2**14),
        ("M", [0.1], "", 0.1),
        ("time.sleep(M / 640) or M**-0.5", [16, 32, 64], "time_limit = 0.3\n", 128),
    ],
)
def test_no_size_is_added_in_vain(project, body, grid, more, largest):
    project.write("model.py", f"import time\ndef run(M): return {body}")
    project.configure(f"M = {grid}", more + limits("max_size = 1e12"))
    project.night()
    assert project.results().M.max() <= largest
    assert (project.results().status != Status.FAILED).all()


@pytest.mark.full
def test_seeds_go_only_to_the_given_window(project):
    project.configure(more="[fit]\nwindow = [4, 64]\n[nightly]\nwidth = 9")
    project.night()
    assert project.results().error.sel(alpha=1).count("seed").values.tolist() == [8, 8, 8, 3]


@pytest.mark.full
def test_a_night_never_grows_a_store_past_what_its_spec_may_open(project, monkeypatch):
    monkeypatch.setattr(entries, "MOST_ENTRIES", 100)
    project.configure(more="[nightly]\nwidth = 1e-9")
    project.night()
    assert 24 < project.results().status.size <= 100
