import re
import shutil

import numpy as np
import pytest

from sweeps import plan_sweep
from tests.places import EXAMPLES

EXAMPLE = EXAMPLES / "custom"


def test_keywords_labels_and_extra_results(project, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "8")
    project.write(
        "model.py",
        """
        import numpy, threadpoolctl

        def run(n, m, a: float, kind, exact, untouched=7):
            assert (type(n), type(m), type(a), type(exact), untouched) == (int, int, float, bool, 7)
            threads = max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())
            return {"error": numpy.float32(len(kind)) / n, "threads": threads}
        """,
    )
    grid = 'n = [1, 2.0, 4]\nm = 3\na = -1\nkind = ["uv", "w"]\nexact = [true, false]'
    project.configure(grid, 'size = "n"')
    assert project.run().counts["done"] == 12
    results = project.results()
    assert results.error.dims == ("a", "exact", "kind", "m", "n")
    assert results.error.sel(kind="uv", exact=True, n=4).item() == 0.5
    assert (results.threads == 1).all()
    assert project.run().computed == 0


def test_a_users_modules_may_have_our_names_or_the_standard_librarys(project):
    project.write("storage/__init__.py", "RATE = 2")
    project.write("flows.py", "from storage import RATE")
    project.write("random.py", "import flows\ndef run(M): return M**-flows.RATE")
    project.write(
        "toy.toml",
        '[grid]\nM = [1, 2, 4, 8]\n[experiments.toy]\nfamily = "custom"\ncell = "random.py:run"',
    )
    project.run()
    assert project.results("exponents/toy").exponent.item() == pytest.approx(2)


@pytest.mark.parametrize(("megabytes", "processes"), [(1, 1), (600, 2)])
def test_heavy_caches_are_not_carried_to_the_next_experiment(project, megabytes, processes):
    project.write(
        "model.py", f"import os\nCACHE = b'x' * {megabytes} * 2**20\ndef run(M): return os.getpid()"
    )
    project.configure(
        "M = [1, 2, 3]", '[experiments.next]\nfamily = "custom"\ncell = "model.py:run"'
    )
    project.run()
    assert len(np.union1d(project.results().error, project.results("next").error)) == processes


def test_the_example_finds_the_known_orders(project):
    shutil.copytree(EXAMPLE, project.folder, dirs_exist_ok=True)
    project.spec = project.folder / "integration.toml"
    summary = project.run()
    exponents = project.results("exponents/rules", summary.store).exponent
    # For x^power the error is of order min(power + 1, the rule's own order).
    np.testing.assert_allclose(exponents.sel(rule="midpoint"), [1.25, 2], atol=0.02)
    np.testing.assert_allclose(exponents.sel(rule="random"), 0.5, atol=0.05)


def test_plan_counts_cells_and_extrapolates_their_time(project):
    project.write(
        "model.py", "import time\ndef run(M, seed):\n    time.sleep(M / 500)\n    return 1.0"
    )
    project.configure("M = [1]\nseed = { count = 10 }")
    project.run()
    project.configure("M = { from = 1, to = 4096, factor = 4 }\nseed = { count = 10 }")
    before = (project.store / "zarr.json").read_bytes()
    (plan,) = plan_sweep(project.spec, pilot=2)
    assert (plan.done, plan.to_do, plan.inadmissible, plan.changes) == (10, 60, 0, [])
    assert 0.5 < plan.cost.seconds / (10 * 5460 / 500) < 2
    assert (project.store / "zarr.json").read_bytes() == before

    project.write("model.py", "def run(M, seed): return 2.0")
    said = project.command("plan", "toy.toml", "--pilot", "0").stdout
    assert "toy needs --recompute: model.py was edited\n70 cells to do." in said


def test_no_further_result_costs_the_error_or_changes_the_fit(project, caplog):
    project.write(
        "model.py",
        """
        import dataclasses, numpy as np

        @dataclasses.dataclass
        class Model:
            rate: float

            def __call__(self, M, q):
                return {
                    "error": M**-self.rate, "solver": "cg", "field": np.ones(3), "note": None,
                    "masked": np.ma.masked, "huge": 10**400, "val/loss": 1, "val.loss": 2, "M": 3,
                    "seconds": 4, "_x": 5, 6: 6, "Gap" if M == 1 else "gap": 7, "\\udc80": 8,
                    "expected_error": 9, "bandwidth": 10,
                }

        run = Model(2)
        """,
    )
    project.configure("M = [1, 2, 4, 8]\nq = { from = 1, to = 3.4, factor = 1.5 }")
    assert project.run().counts["done"] == 16
    results, exponents = project.results(), project.results("exponents/toy")
    assert results.q.values.tolist() == [1, 1.5, 2.25, 3.375]
    kept = {"val_loss": 1, "cell_M": 3, "cell_seconds": 4, "cell__x": 5, "6": 6}
    assert {name: results[name].max().item() for name in kept} == kept
    assert len({"Gap", "gap"} & set(results)) == 1  # Whichever came back first.
    dropped = re.findall(r"the result '(\S+)' is not stored", caplog.text.lower())
    assert sorted(dropped) == ["field", "gap", "huge", "masked", "note", "solver", "val.loss"]
    np.testing.assert_allclose(exponents.exponent, 2)
    assert "provisional" not in exponents.window_reason.values[0]


def test_a_cell_can_skip_a_combination(project):
    project.write(
        "model.py",
        """
        from eignet import InadmissibleError

        def run(M, alpha, seed):
            if alpha == 0.5 or M == 256:
                raise InadmissibleError("unstable\\nhere")
            return M**-alpha
        """,
    )
    counts = project.run().counts
    assert (counts["done"], counts["inadmissible"], counts["failed"]) == (9, 15, 0)
    assert project.run().computed == 0
    exponents = project.results("exponents/toy")
    assert exponents.exponent.sel(alpha=1) == pytest.approx(1)
    skipped = exponents.sel(alpha=0.5)
    assert (skipped.verdict.item(), skipped.reason.item()) == ("inadmissible", "unstable here")


def test_an_experiment_whose_every_cell_skips_is_bad_input(served):
    served.write("model.py", "import eignet\ndef run(M): raise eignet.InadmissibleError('never')")
    served.configure("M = [1, 2]")
    ran = served.command("run", "toy.toml")
    assert ran.returncode == 2
    assert ran.stderr.endswith("experiments.toy: every cell is inadmissible: never\n")


def test_a_size_is_never_taken_for_the_neurons_that_a_cell_did_not_count(project):
    model = "def run(M): return {'error': M**-2, 'neurons': M**2 if M < 32 else None}"
    project.write("model.py", model)
    project.configure("M = { from = 2, to = 64, factor = 2 }")
    assert project.run().counts["done"] == 6
    exponents = project.results("exponents/toy")
    assert exponents.exponent.item() == pytest.approx(1)
    assert exponents.left_out.item() == "2 with no positive `neurons`"
