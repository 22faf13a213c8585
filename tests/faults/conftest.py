import os
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.browser.conftest import chromium, visit  # noqa: F401
from tests.faults.cluster import Cluster
from tests.faults.disk import Disk
from tests.faults.lab import Lab


@pytest.fixture(scope="module")
def shared_lab(tmp_path_factory):
    if not Path("/proc/self/stat").exists():
        pytest.skip("needs Linux's /proc")
    with ExitStack() as cleanup:
        disk, cluster = Disk(), None
        cleanup.callback(disk.remove)
        if os.environ.get("TEST_DATABASE_URL"):
            cluster = Cluster(disk.folder / "postgres")
            cleanup.callback(cluster.stop, "immediate")
            cluster.start()
        made = Lab(tmp_path_factory.mktemp("lab"), disk, cluster)
        cleanup.callback(made.kill)
        yield made


@pytest.fixture
def lab(shared_lab):
    shared_lab.begin_test()
    return shared_lab
