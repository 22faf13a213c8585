import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.installation import Installation

# Tests run side by side, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

ROOT = Path(__file__).resolve().parents[1]


def missing(reason):
    """Skip for want of a program, except in CI, which must have them all."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def public_data():
    """The folder with tifa160, avt, salad and coco-panoptic, which are not ours to ship."""
    folder = Path(os.environ.get("STUDYAPP_PUBLIC_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public datasets are absent: set STUDYAPP_PUBLIC_DATA to their folder")
    return folder


@pytest.fixture
def installation(tmp_path):
    installed = Installation(tmp_path / "lab")
    yield installed
    installed.remove()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        marked = any(item.get_closest_marker(name) for name in ("django_db", "browser"))
        if marked or {"db", "transactional_db", "installation"} & set(item.fixturenames):
            item.add_marker("database")
