"""Faults over time, through `Guard.step` with given times."""

import math

import numpy as np
import pytest
from rigs import corner_rig
from staging import Staging, person

from hullguard import Observation
from hullguard.faults import FaultKind
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera

PERIOD_S, DELAY_S = 0.04, 0.2


class Stepper:
    def __init__(self, cameras=None, **keys):
        self.stage, self.now_s = Staging(cameras, **{"live": True, "voxel_m": 0.1, **keys}), 100.0

    def step(self, bodies=(), stamps=None, blank=(), absent=(), faults=()):
        self.now_s += PERIOD_S
        observations = [
            Observation(
                name,
                (stamps or {}).get(name, self.now_s - DELAY_S),
                film.mask(() if name in blank else bodies),
                faults=faults if name == "cam1" else (),
            )
            for name, film in self.stage.films.items()
            if name not in absent
        ]
        self.occupancy = self.stage.guard.step(observations, {}, self.now_s)
        return {str(fault) for fault in self.occupancy.faults}

    def trusted(self):
        assert [self.step() for _ in range(15)][-1] == set()
        return self


def test_a_live_room_starts_untrusted_and_all_keep_out():
    stepper = Stepper()
    assert stepper.step() == {*(f"cam{n}: untrusted" for n in range(1, 5)), "room: low_coverage"}
    assert stepper.occupancy.keep_out.all()
    stepper.trusted()


def test_silence_shows_within_200_ms_and_probation_follows():
    stepper = Stepper().trusted()
    last = {"cam2": stepper.now_s - DELAY_S}
    assert [stepper.step(stamps=last) for _ in range(5)] == [set()] * 4 + [{"cam2: silent"}]
    assert stepper.step() == {"cam2: untrusted"}
    stepper.trusted()


@pytest.mark.parametrize("stamp_s", [99.0, 102.0, math.nan, math.inf, -math.inf])
def test_an_old_future_or_impossible_stamp_is_late_at_once(stamp_s):
    assert Stepper().trusted().step(stamps={"cam3": stamp_s}) == {"cam3: late"}


def test_a_recording_is_trusted_at_once_but_not_with_a_nan():
    stepper = Stepper(live=False)
    assert stepper.step() == set()
    assert stepper.step(stamps={"cam1": math.nan}) == {"cam1: late"}
    assert stepper.step() == set()


@pytest.mark.parametrize("live", [False, True])
def test_a_fault_at_its_threshold_begins_at_once_and_ends_once(live):
    stepper, rng = Stepper(live=live, voxel_m=0.25).trusted(), np.random.default_rng(0)
    found = [stepper.step(faults=(FaultKind.DARK,) * (step == 0 or rng.random() < 0.1)) for step in range(100)]
    assert found == [{"cam1: dark"}] * 100
    ending = [stepper.step() for _ in range(101)]
    assert ending == sorted(ending, key=len, reverse=True) and ending[-1] == set()


def test_a_lone_fault_is_over_in_a_second_but_frames_that_keep_dropping_are_one_fault():
    stepper = Stepper(live=False, voxel_m=0.25)
    stepper.step(faults=(FaultKind.DARK,))
    assert [stepper.step() for _ in range(26)][-1] == set()
    assert [stepper.step(absent=["cam1"] * (step % 3 == 0)) for step in range(30)][3:] == [{"cam1: silent"}] * 27


def test_coverage_is_low_when_the_cameras_that_remain_see_little():
    narrow = [Camera.looking_at(f"cam{n}", Lens.ideal((256, 144), 30), (3, n - 5.5, 2), (0, 0, 1)) for n in (5, 6)]
    stepper = Stepper([*corner_rig(size=(256, 144)), *narrow]).trusted()
    assert "room: low_coverage" not in stepper.step(absent=("cam1", "cam5", "cam6"))
    assert "room: low_coverage" in stepper.step(absent=("cam1", "cam2", "cam3", "cam4"))


def test_a_camera_that_keeps_missing_a_walker_disagrees_until_it_shows_them():
    stepper = Stepper(live=False)
    walk = [[person(np.cos(angle), np.sin(angle))] for angle in np.arange(110) * PERIOD_S]
    assert not any(stepper.step(bodies) for bodies in walk[:15])
    found = [stepper.step(bodies, blank=["cam4"]) for bodies in walk[15:100]]
    assert not any(found[:25])
    assert found[-20:] == [{"cam4: disagrees"}] * 20
    assert [stepper.step(bodies) for bodies in walk[100:]][-1] == set()
