import time

from distributed import Client, LocalCluster

from tests.sweeping import under_way

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def test_a_run_goes_on_when_someone_restarts_a_shared_cluster(project):
    project.write(
        "model.py", "import time\ndef run(M, seed):\n    time.sleep(0.03)\n    return 1 / M"
    )
    project.configure("M = [1, 2]\nseed = { count = 40 }")
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **LOOPBACK) as cluster,
        Client(cluster, set_as_default=False) as colleague,
        under_way(project.spec, scheduler=cluster.scheduler_address) as sweep,
    ):
        project.until(lambda: sweep.progress()[0])
        colleague.restart()
        assert sweep.progress()[0] < 80
        sweep.compute("toy", deadline=time.time() + 60)
    assert project.done() == 80
