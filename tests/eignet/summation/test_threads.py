"""Work shared among threads: the same bits on any number of them, and the plain sums."""

import itertools
import multiprocessing
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import eignet
from eignet.kernels import expansions
from eignet.kernels.activations import relu_cos
from eignet.summation import threads
from eignet.summation.threads import in_order, map_all, thread_count
from eignet.summation.trees import cells

S1, S2, S8, T2 = eignet.Sphere(1), eignet.Sphere(2), eignet.Sphere(8), eignet.Torus(2)
MAPS = [map_all, lambda work, pieces: list(in_order(work, pieces))]


@pytest.fixture
def use_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def use(count):
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(count)), raising=False)

    return use


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(threads, "_LEAST_SECONDS", 1e-6)
    monkeypatch.setattr(threads, "_MOST_PIECES", 16)
    monkeypatch.setattr(expansions, "_MOST_CENTERS", 4000)


def threads_that_meet(mapping, count):
    """Pieces that wait for each other finish only if they run at the same time."""
    barrier = threading.Barrier(count, timeout=30)
    return set(mapping(lambda _: (barrier.wait(), threading.get_ident())[1], range(count)))


@pytest.mark.parametrize(
    ("limit", "count"), [("", 4), ("1", 1), (" 2", 2), ("3,1", 3), ("9", 4), ("0", 1), ("all", 4)]
)
def test_the_environment_limits_the_threads(use_cores, monkeypatch, limit, count):
    use_cores(4)
    monkeypatch.setenv("OMP_NUM_THREADS", limit)
    assert thread_count() == count


@pytest.mark.parametrize("mapping", MAPS)
class TestMaps:
    def test_every_core_works_and_one_core_needs_no_thread(self, use_cores, mapping):
        use_cores(3)
        assert len(threads_that_meet(mapping, 3)) == 3
        use_cores(1)
        assert set(mapping(lambda _: threading.get_ident(), range(9))) == {threading.get_ident()}

    def test_order_and_nesting(self, use_cores, mapping):
        def outer(i):
            here = threading.get_ident()
            return mapping(lambda j: (i, j, threading.get_ident() == here), range(3))

        use_cores(3)
        assert mapping(outer, range(20)) == [[(i, j, True) for j in range(3)] for i in range(20)]

    def test_the_first_error_is_raised_under_the_callers_errstate(self, use_cores, mapping):
        barrier = threading.Barrier(3, timeout=30)

        def work(i):
            barrier.wait()
            return np.log(np.array([1.0, 0.0, -1.0])[i])

        use_cores(3)
        with np.errstate(all="raise"), pytest.raises(FloatingPointError, match="divide by zero"):
            mapping(work, range(3))


def count_meeting_threads():
    sys.exit(len(threads_that_meet(map_all, 2)))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_threads_of_its_own(use_cores):
    use_cores(2)
    threads_that_meet(MAPS[1], 2)
    child = multiprocessing.get_context("fork").Process(target=count_meeting_threads)
    child.start()
    child.join()
    assert child.exitcode == 2


@pytest.mark.full
def test_sums_work_while_python_exits():
    script = (
        "import atexit, os\nfrom eignet.summation.threads import map_all\n"
        "os.sched_getaffinity = lambda _: {0, 1}\n"
        "atexit.register(lambda: print(map_all(abs, [-1, -2])))"
    )
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment) == b"[1, 2]\n"


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize(
    ("kernel", "space", "neurons", "points"),
    [
        (eignet.ReLU(1), S8, 5003, 1100),
        (eignet.ReLU(1.5), S8, 20001, 3),
        (eignet.ReLU(1), S1, 20001, 300),
        (eignet.ReLU(1), S2, 20001, 300),
        (eignet.ReLU(1.5), S2, 9001, 8300),
        (eignet.Matern(4), S1, 9001, 8300),
        (eignet.Matern(4), S2, 30001, 300),
        (eignet.Translation(relu_cos), T2, 3001, 8300),
        (eignet.SVD(S2, T2, 4, terms=400), S2, 9001, 5000),
    ],
    ids=lambda value: value if isinstance(value, int) else type(value).__name__,
)
@pytest.mark.parametrize("layout", ["even", "clustered and uncopied"])
def test_networks_on_one_two_and_three_threads(
    use_cores, monkeypatch, kernel, space, neurons, points, layout
):
    rng = np.random.default_rng(0)
    centers = kernel.random_centers(space, neurons, rng, spread=False)
    if layout != "even":
        monkeypatch.setattr(cells, "_COPY_BYTES", 0)
        monkeypatch.setattr(cells, "_PART", 1000)
        # Some boxes are crowded, and others empty or nearly so.
        centers[50:] = centers[np.sort(rng.integers(40, size=neurons - 50) ** 2 // 40)]
    weights, x = rng.normal(size=neurons), space.sample(points, rng)
    values = []
    for count in (1, 2, 3):
        use_cores(count)
        values.append(eignet.Network(kernel, centers, weights)(x))
    assert all(np.array_equal(values[0], other) for other in values[1:])
    some = slice(None, None, points // 20 + 1)
    plain = weights @ kernel.features(x[some])(centers)
    assert np.abs(values[0][some] - plain).max() < 2e-11 * np.abs(weights).sum()


@pytest.mark.usefixtures("small_pieces")
@pytest.mark.parametrize("operator", [eignet.Derivative(1), eignet.Bessel(0.5)], ids=str)
def test_operators_on_one_two_and_three_threads(use_cores, operator):
    rng = np.random.default_rng(1)
    network = eignet.Network(eignet.ReLU(1), S1.sample(9001, rng), rng.normal(size=9001))
    x, values = S1.sample(2100, rng), []
    for count in (1, 2, 3):
        use_cores(count)
        values.append(operator(network)(x))
    assert all(np.array_equal(values[0], other) for other in values[1:])


@pytest.mark.usefixtures("small_pieces")
def test_a_bad_centre_is_found_in_any_piece(use_cores):
    use_cores(3)
    good = S2.sample(100_000, np.random.default_rng(2))
    for row, (factor, message) in itertools.product([0, -1], [(np.nan, "finite"), (1.01, "unit")]):
        centers = good.copy()
        centers[row] *= factor
        with pytest.raises(ValueError, match=message):
            eignet.Network(eignet.Matern(4), centers, np.ones(len(good)))(good[:1])


@pytest.mark.usefixtures("small_pieces")
def test_a_users_features_stay_on_the_callers_thread(use_cores):
    callers = set()

    class Linear(eignet.Kernel):
        def features(self, x):
            return lambda centers: callers.add(threading.get_ident()) or centers @ x.T

    use_cores(3)
    points = S2.sample(2000, np.random.default_rng(3))
    eignet.Network(Linear(), points, np.ones(2000))(points)
    assert callers == {threading.get_ident()}
