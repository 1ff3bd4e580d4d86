import fcntl
import os
from pathlib import Path

import pytest
from hypothesis import settings
from staging import CUBE, SLOW, Staging

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
REAL_TIME = ("live", "calibrate_live", "remote", "tutorial", "ros_link", "ros_peer", "ros_watchdog")


@pytest.fixture(scope="module", autouse=True)
def _cores(request, tmp_path_factory):
    """Where several processes share the tests out, a file that runs in real time has the machine to itself."""
    if "PYTEST_XDIST_WORKER" not in os.environ:
        yield
        return
    folder, alone = tmp_path_factory.getbasetemp().parent, request.path.stem.removeprefix("test_") in REAL_TIME
    with (folder / "cores").open("w") as cores:
        with (folder / "queue").open("w") as queue:  # or one that waits could be overtaken for ever
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(cores, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


def pytest_configure(config):
    if getattr(config.option, "numprocesses", None):
        config.option.dist, config.option.loadscopereorder = "loadfile", False


def pytest_collection_modifyitems(items):
    """Those files come last, where nothing is left that they would have to wait for."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") in REAL_TIME)


@pytest.fixture(scope="session")
def shared():
    """Scoring rooms and other people's files, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("needs the data folder ../shared")
    return SHARED


@pytest.fixture(scope="session")
def real_rooms(shared):
    return shared / "rooms" / "real"


@pytest.fixture(scope="session")
def simulated_rooms(shared):
    return shared / "rooms" / "simulated"


@pytest.fixture
def cell(tmp_path):
    """Makes a `Staging` with the robot `r`, whose operator has just confirmed that it is empty."""

    def make(urdf=CUBE, robot=None, **keys):
        (tmp_path / "r.urdf").write_text(urdf)
        staging = Staging(
            robots=[{"urdf": tmp_path / "r.urdf", "separation": SLOW, "virtual": True, **(robot or {})}], **keys
        )
        staging.guard.confirm_empty()
        return staging

    return make
