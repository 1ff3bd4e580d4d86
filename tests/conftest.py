from pathlib import Path

import pytest
from hypothesis import settings
from staging import CUBE, SLOW, Staging

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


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
