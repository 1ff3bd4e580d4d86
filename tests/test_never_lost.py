"""The promise itself: whatever happens, and in whatever order, no body is more than 10 cm outside keep_out."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from rigs import BOUNDS, make_room, random_rig
from spoiling import covered, lit
from staging import worst_miss_m

from hullguard import Guard, Room
from hullguard.geometry.mesh import Mesh
from hullguard.perception.camera_file import wait_for_writes
from hullguard.tools.simulation.body import POSTURES, Body
from hullguard.tools.simulation.camera import SyntheticCamera

PERIOD_S, OUTSIDE_M = 0.2, 3.2
TABLE_M = [[-0.4, -0.3, 0.0], [0.4, 0.3, 0.8]]
SPOILERS = {"well": np.copy, "silent": lambda _: None, "covered": covered, "dark": lambda picture: lit(picture, 0.04)}


def shows_most(film, body):
    return film.camera.sees(body.spheres[:, :3]).mean() > 0.5 and film.mask([body]).any()


@dataclass
class Walker:
    body: Body
    place_m: np.ndarray
    goal_m: np.ndarray
    speed_m_per_s: float
    missed_by: str = "neither"

    def walk(self):
        ahead_m = self.goal_m - self.place_m
        place_m = self.place_m + ahead_m * min(self.speed_m_per_s * PERIOD_S / (np.linalg.norm(ahead_m) + 1e-9), 1)
        if np.abs(place_m).max() > 1.0:  # clear of the table
            self.place_m = place_m
        return self.body.placed((*self.place_m, 0))


class Day(RuleBasedStateMachine):
    @initialize(seed=st.integers(0, 10**6), cameras=st.integers(3, 5), table=st.booleans())
    def commission(self, seed, cameras, table):
        self.folder, self.rng, self.time_s = Path(tempfile.mkdtemp()), np.random.default_rng(seed), 0.0
        self.keys = {"live": True, "obstacles": [{"box_m": TABLE_M}] * table}
        rig = random_rig(seed, cameras)
        self.guard = Guard(make_room(self.folder, rig, **self.keys), self)
        self.films = {c.name: SyntheticCamera(c, c.size_wh, Mesh.box(*TABLE_M) if table else None) for c in rig}
        self.walkers, self.troubles, self.filmed = [], dict.fromkeys(self.films, "well"), {}
        self.wait(5)
        self.guard.confirm_empty()
        self.wait(1)
        self.someone_comes("walking", "neither")

    def teardown(self):
        wait_for_writes()
        if hasattr(self, "folder"):
            shutil.rmtree(self.folder)

    def segment(self, frames):
        return [self.films[frame.camera].mask(self.filmed[frame.camera][0]) for frame in frames]

    @rule(frames=st.integers(1, 6))
    def wait(self, frames):
        for _ in range(frames):
            self.time_s += PERIOD_S
            bodies = [(walker.walk(), walker.missed_by) for walker in self.walkers]
            recognisable = [body for body, missed_by in bodies if missed_by != "person"]
            shown = [body for body, missed_by in bodies if missed_by != "change"]
            self.thaw_unless_watched(bodies)
            self.filmed |= {name: (recognisable, shown) for name in self.films if self.troubles[name] != "frozen"}
            pictures = {
                name: SPOILERS.get(self.troubles[name], np.copy)(film.picture(self.filmed[name][1]))
                for name, film in self.films.items()
            }
            found = self.guard.update(pictures, self.time_s)
            assert worst_miss_m(found, *(body for body, _ in bodies)) <= 0.1, (self.time_s, found.faults)

    def thaw_unless_watched(self, bodies):
        """No guard can know of someone who changes no live picture."""
        well = [film for name, film in self.films.items() if self.troubles[name] == "well"]
        if "frozen" in self.troubles.values() and not all(
            missed_by != "change" and any(shows_most(film, body) for film in well) for body, missed_by in bodies
        ):
            self.troubles = {name: "well" if its == "frozen" else its for name, its in self.troubles.items()}

    @precondition(lambda self: len(self.walkers) < 4)
    @rule(posture=st.sampled_from(POSTURES[:4]), missed_by=st.sampled_from(["neither", "person", "change"]))
    def someone_comes(self, posture, missed_by):
        heading = self.rng.normal(size=2)
        start_m, goal_m = heading / np.abs(heading).max() * OUTSIDE_M, self.rng.uniform(-2, 2, 2)
        self.walkers.append(
            Walker(Body.random(self.rng, posture), start_m, goal_m, self.rng.uniform(0.5, 1.6), missed_by)
        )
        self.wait(3)

    @rule(who=st.integers(0, 3), goal_m=st.tuples(*[st.floats(-OUTSIDE_M, OUTSIDE_M)] * 2))
    def someone_turns(self, who, goal_m):
        self.walkers[who % len(self.walkers)].goal_m = np.array(goal_m)
        self.wait(2)

    @rule(who=st.integers(0, 3), missed_by=st.sampled_from(["neither", "person", "change"]))
    def a_witness_drops_out_or_returns(self, who, missed_by):
        self.walkers[who % len(self.walkers)].missed_by = missed_by
        self.wait(2)

    @rule(which=st.integers(0, 4), trouble=st.sampled_from(["well", *SPOILERS]))
    def a_camera_fails_or_recovers(self, which, trouble):
        self.troubles[list(self.films)[which % len(self.films)]] = trouble
        self.wait(2)

    @rule(which=st.sets(st.integers(0, 4), min_size=1, max_size=3))
    def cameras_freeze(self, which):
        self.troubles |= {list(self.films)[number % len(self.films)]: "frozen" for number in which}
        self.wait(3)

    @rule()
    def an_operator_resets(self):
        self.guard.reset()
        self.wait(1)

    @precondition(lambda self: all(np.abs(walker.place_m).max() >= 2.9 for walker in self.walkers))
    @rule()
    def an_operator_confirms_an_empty_room(self):
        self.guard.confirm_empty()
        self.wait(1)

    @rule(pause_s=st.sampled_from([0, 60]))
    def the_guard_restarts(self, pause_s):
        for _ in range(round(pause_s / PERIOD_S / 20)):
            for walker in self.walkers:
                walker.walk()
        self.guard, self.time_s = (
            Guard(Room.load(self.folder, bounds_m=BOUNDS, **self.keys), self),
            self.time_s + pause_s,
        )
        self.wait(5)


TestDay = Day.TestCase
TestDay.settings = settings(
    max_examples=20, stateful_step_count=14, phases=["generate"], suppress_health_check=list(HealthCheck)
)
