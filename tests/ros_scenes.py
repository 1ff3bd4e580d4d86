"""Made-up maps for the ROS tests. Run as a program, it is a guard that allows half speed until it is killed."""

import sys
import time
from types import SimpleNamespace

import numpy as np

from hullguard.core.occupants import Person
from hullguard.faults import Fault, FaultKind
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.link import RosLink
from hullguard.occupancy import Occupancy
from hullguard.room.grid import Grid
from hullguard.room.ros_settings import RosSettings
from hullguard.safety.verdict import Action, Verdict

GRID = Grid((-1.02, -0.73, 0.01), 0.05, (40, 30, 20))
VALID_S = 0.25
ROOM = SimpleNamespace(robots=[SimpleNamespace(name="arm")], grid=GRID, settings=SimpleNamespace(valid_s=VALID_S))
CRASHED = (Fault(FaultKind.CRASHED),)


def cycle(time_s=None, occupied=True, faults=(), speed_scale=0.5, wall_offset_s=0.0):
    time_s = time.time() if time_s is None else time_s
    people, keep_out = np.zeros((2, *GRID.shape), bool)
    people[10:14, 5:8, :12] = keep_out[8:16, 3:10, :14] = occupied
    person = Person(7, (-0.4, -0.4, 0.3), ((-0.5, -0.5, 0.0), (-0.3, -0.3, 0.6)), 18, (0, 0, 0), True, None)
    verdicts = {"arm": Verdict(Action.SLOW, speed_scale, "someone is near", time_s + VALID_S, 1.5)}
    maps = people.astype(np.float32), people, keep_out, np.zeros_like(people)
    occupancy = Occupancy(time_s, time_s + VALID_S, GRID, *maps, (person,) * occupied, faults, verdicts, {}, {}, None)
    return SimpleNamespace(occupancy=occupancy, wall_offset_s=wall_offset_s)


def until(condition, meanwhile=lambda: None, timeout_s=20):
    deadline_s = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline_s, "it never happened"
        meanwhile()
        time.sleep(0.03)


if __name__ == "__main__":
    domain, clock_error_s = int(sys.argv[1]), float(sys.argv[2])

    def clock():
        return time.time() + clock_error_s

    link = RosLink(ROOM, Bus(RosSettings(domain=domain)), clock)
    for _ in range(2000):
        link.offer(cycle(clock()))
        time.sleep(0.03)
