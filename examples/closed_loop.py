"""A simulated robot obeys its verdicts while people walk up to it and reach for it.

Every tenth run is a table that lifts a patient towards a scanner instead. Silhouettes come from the simulation, with
the errors of a fair network, so this tests the map and the verdicts and not the person network.
"""

import argparse
import logging
import tempfile
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hullguard import Guard, Observation, Room
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.room.surface import SurfaceSamples
from hullguard.tools.simulation.body import Body
from hullguard.tools.simulation.camera import SyntheticCamera
from hullguard.tools.simulation.errors import noisy_mask

PERIOD_S, TICKS = 0.2, 4  # between two maps; steps of the physics in each
DELAY_S = 0.1  # from exposure to the verdict, and again from the verdict to the brakes
HALF_M = 3.6
ARM = """<robot name="arm"><link name="floor"/>
<link name="column"><collision><origin xyz="0 0 0.55"/><geometry><box size="0.25 0.25 1.1"/></geometry></collision>
<collision><origin xyz="0.35 0 1.15"/><geometry><box size="0.9 0.12 0.12"/></geometry></collision></link>
<joint name="drive" type="continuous"><parent link="floor"/><child link="column"/><axis xyz="0 0 1"/></joint></robot>"""
TABLE = """<robot name="table"><link name="floor"><collision><origin xyz="0 0 1.9"/>
<geometry><box size="0.5 0.5 0.2"/></geometry></collision></link>
<link name="top"><collision><origin xyz="0 0 -0.04"/><geometry><box size="2.2 0.8 0.08"/></geometry></collision></link>
<joint name="drive" type="prismatic"><parent link="floor"/><child link="top"/><origin xyz="0 0 0.6"/><axis xyz="0 0 1"/>
<limit lower="0" upper="1.2"/></joint></robot>"""
PATIENT_MODE = {
    "zone_m": [[-1.2, -0.6, -0.1], [1.2, 0.6, 0.8]],
    "carriers": ["top"],
    "human_speed_m_per_s": 0.1,
    "intrusion_m": 0.0,
    "creep_m_per_s": 0.1,
    "creep_within_m": 0.3,
}


@dataclass
class Outcome:
    nearest_moving_m: float = np.inf  # between the robot, while it moved, and anyone
    worked_s: float = 0.0  # at full speed or its equivalent
    empty_s: float = 0.0
    total_s: float = 0.0


class Cell:
    def __init__(self, folder: Path, lifts: bool, voxel_m: float) -> None:
        # The arm's tip moves at 0.8 m/s; the table rises at 0.2 m/s.
        self.lifts, self.rate, self.braking_s = lifts, 0.2 if lifts else 1.0, 0.3
        (folder / "robot.urdf").write_text(TABLE if lifts else ARM)
        separation = {"speed_m_per_s": 0.2 if lifts else 0.82, "braking_s": self.braking_s, "reaction_s": DELAY_S}
        robot = {"urdf": "robot.urdf", "separation": separation, "patient_mode": PATIENT_MODE if lifts else None}
        corners = [(x * 3.9, y * 3.9, 3.2) for x, y in ((1, 1), (-1, 1), (-1, -1), (1, -1))]
        cameras = [
            Camera.looking_at(f"cam{n}", Lens.ideal((960, 540), 100), at, (0, 0, 0.3)) for n, at in enumerate(corners)
        ]
        bounds = [[-HALF_M, -HALF_M, 0.0], [HALF_M, HALF_M, 2.2]]
        self.room = Room.of(folder, cameras, bounds_m=bounds, voxel_m=voxel_m, robots=[robot])
        self.films = [SyntheticCamera(camera, (384, 216)) for camera in cameras]
        self.guard, self.surface, self.now_s = Guard(self.room), SurfaceSamples(self.room.robots[0]), 0.0

    def run(self, seed: int) -> Outcome:
        rng, outcome = np.random.default_rng(seed), Outcome()
        patient = Body.random(rng, "lying") if self.lifts else None
        walkers = [] if self.lifts else [_walker(rng) for _ in range(rng.integers(1, 3))]
        position, speed, orders = 0.0 if self.lifts else rng.uniform(0, 6), 0.0, deque([0.0] * TICKS)
        self.now_s += 60  # another day: the robot starts stopped, and an operator has looked round
        self.guard.confirm_empty("the example")
        for tick in range(TICKS * (45 if self.lifts else 30)):
            time_s, tick_s = tick * PERIOD_S / TICKS, PERIOD_S / TICKS
            bodies = [patient.placed((0, 0, 0.6 + position))] if patient else [walk(time_s) for walk in walkers]
            if tick % TICKS == 0:
                orders.extend([self._scale(rng, bodies, position, time_s) * self.rate] * TICKS)
            speed += np.clip(orders.popleft() - speed, *np.array([-1, 1]) * self.rate / self.braking_s * tick_s)
            position += speed * tick_s
            if speed > 1e-9:
                points_m = self.surface.points_m(np.array([position]))
                points_m = points_m[points_m[:, 2] > 1.79] if self.lifts else points_m[::6]
                outcome.nearest_moving_m = min(outcome.nearest_moving_m, *(b.distance_m(points_m) for b in bodies))
            outcome.worked_s += speed / self.rate * tick_s
            outcome.empty_s += tick_s * all(np.abs(body.spheres[:, :2]).max(axis=1).min() > HALF_M for body in bodies)
            outcome.total_s += tick_s
        return outcome

    def _scale(self, rng: np.random.Generator, bodies: list[Body], position: float, time_s: float) -> float:
        mesh = self.room.robots[0].mesh(np.array([position]))
        observations = []
        for film in self.films:
            owners = film.owners(bodies, mesh)
            changed = (owners[::2, ::2] >= 0) * np.uint8(255)
            mask = noisy_mask(rng, owners, 0.7, len(bodies))
            observations.append(Observation(film.camera.name, self.now_s + time_s, mask, changed))
        joints = {"robot": {"drive": position, "patient_enable": 1}}
        return self.guard.step(observations, joints, self.now_s + time_s + DELAY_S).verdicts["robot"].speed_scale


def _walker(rng: np.random.Generator) -> Callable[[float], Body]:
    """Comes in at up to 1.6 m/s. Half of them go right up to the robot, and the rest pass it by."""
    body, heading, start_s = Body.random(rng, "walking"), rng.uniform(0, 2 * np.pi), rng.uniform(-1, 1.5)
    forward, speed = np.array([np.cos(heading), np.sin(heading)]), rng.uniform(0.9, 1.6)
    aside_m = 0.0 if rng.random() < 0.5 else rng.uniform(1.2, 3.3)

    def at(time_s: float) -> Body:
        along_m = min(speed * (time_s - start_s) - 5.5, 9.0 if aside_m else -0.7)
        x, y = forward * along_m + np.array([-forward[1], forward[0]]) * aside_m
        return body.placed((x, y, 0), np.degrees(heading))

    return at


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--voxel-m", type=float, default=0.05)
    args = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        arm, table = (Cell(Path(folder), lifts, args.voxel_m) for lifts in (False, True))
    touches = 0
    for name, cell in (("Arm among walkers", arm), ("Table under a scanner", table)):
        outcomes = [cell.run(seed) for seed in range(args.runs) if (seed % 10 == 0) == cell.lifts]
        total_s, touched = sum(o.total_s for o in outcomes), sum(o.nearest_moving_m <= 0 for o in outcomes)
        touches += touched
        if outcomes:
            worked, empty = sum(o.worked_s for o in outcomes) / total_s, sum(o.empty_s for o in outcomes) / total_s
            nearest_m = min(o.nearest_moving_m for o in outcomes)
            print(f"{name}: {len(outcomes)} runs, {touched} touches while moving, never nearer than {nearest_m:.2f} m.")
            print(f"  It worked for {worked:.0%} of the time. The room was empty for {empty:.0%}.")
    raise SystemExit(touches > 0)


if __name__ == "__main__":
    main()
