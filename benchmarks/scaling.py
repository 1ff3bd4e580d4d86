"""How time and memory grow with the job: `Guard.step` in simulated rooms, and `Guard.update` on the demo's frames."""

import argparse
import logging
import time
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks.timing import race
from hullguard import Guard, Observation, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.core.arrays import Mask, Picture
from hullguard.core.compute import machine
from hullguard.geometry.lens import Lens
from hullguard.io.sources.playback import Playback
from hullguard.room.camera import Camera
from hullguard.room.coverage import mask_size
from hullguard.tools.simulation.body import Body
from hullguard.tools.simulation.camera import SyntheticCamera

USUAL = {"cameras": 4, "people": 2, "voxel_m": 0.05, "floor_m": (6, 5)}
CHANGES = [
    {},
    *({"cameras": count} for count in (2, 8, 16)),
    *({"people": count} for count in (1, 4, 10)),
    *({"voxel_m": size} for size in (0.1, 0.02)),
    {"floor_m": (20, 15)},
    {"floor_m": (20, 15), "cameras": 16, "people": 10},
]


def step_row(cameras: int, people: int, voxel_m: float, floor_m: tuple[float, float]) -> str:
    rng, half = np.random.default_rng(0), np.divide(floor_m, 2)
    angles = np.pi / 4 + np.arange(cameras) * 2 * np.pi / max(cameras, 4)
    places = [(*(way / np.abs(way).max() * half), 2.9) for way in np.column_stack([np.cos(angles), np.sin(angles)])]
    rig = [Camera.looking_at(f"cam{n}", Lens.ideal((1920, 1080), 94), at, (0, 0, 0.4)) for n, at in enumerate(places)]
    room = Room.of(Path(), rig, bounds_m=[[*(-half).tolist(), 0], [*half.tolist(), 2.5]], voxel_m=voxel_m)
    bodies = [Body.random(rng).placed((*rng.uniform(-0.7, 0.7, 2) * half, 0)) for _ in range(people)]
    films = [SyntheticCamera(camera, mask_size(camera, room.grid)) for camera in rig]
    walk = [[body.placed((0.04 * pace, 0, 0)) for body in bodies] for pace in (0, 1, 2, 3, 2, 1)]
    views = [{film.camera.name: film.mask(crowd) for film in films} for crowd in walk]
    before_mb, start_s = psutil.Process().memory_info().rss / 1e6, time.perf_counter()
    guard = Guard(room, observes=False)
    set_up_s, clock = time.perf_counter() - start_s, iter(np.arange(1000) / 10)

    def step(masks: dict[str, Mask]) -> None:
        now_s = next(clock)
        guard.step([Observation(name, now_s, mask) for name, mask in masks.items()], {}, now_s)

    step_ms = np.median(race({"step": step}, views, 4)["step"])
    grown_mb = max(psutil.Process().memory_info().rss / 1e6 - before_mb, 0)
    job = f"{cameras} | {people} | {floor_m[0]} x {floor_m[1]} m | {voxel_m * 100:g} cm | {room.grid.size:,}"
    return f"| {job} | {step_ms:.1f} | {set_up_s:.1f} | {grown_mb:.0f} |"


def update_row(cameras: int, height: int, noisy: bool, device: str) -> str:
    """The demo's cameras, repeated or left out. Noise changes every pixel, so the network can skip nothing."""
    demo = Room.load(DEMO_ROOM)
    playback, rng = Playback(demo), np.random.default_rng(0)
    rig = [replace(demo.cameras[n % 4], name=f"view{n}") for n in range(cameras)]
    room = Room.of(Path(), rig, bounds_m=demo.grid.bounds_m.tolist(), silhouettes={"device": device})
    guard, clock = Guard(replace(room, obstacles=demo.obstacles)), count(0.0, playback.period_s)

    def filmed(picture: Picture) -> Picture:
        grain = rng.integers(-24, 25, (len(picture) // 4, picture.shape[1] // 4, 3), np.int16) * noisy
        picture = cv2.add(picture, cv2.resize(grain, picture.shape[1::-1]), dtype=cv2.CV_8U)
        return cv2.resize(picture, (height * 16 // 9, height))

    def update(pictures: list[Picture]) -> None:
        guard.update({camera.name: pictures[n % 4] for n, camera in enumerate(rig)}, next(clock))

    clip = [[filmed(frame.picture) for frame in frame_set.frames] for frame_set in islice(playback, 50, 58)]
    update_ms = np.median(race({"update": update}, clip + clip[-2:0:-1], 3)["update"])
    return f"| {cameras} | {height}p{', noisy' * noisy} | {update_ms:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="auto", help="for the network")
    device = parser.parse_args().device
    logging.disable(logging.WARNING)
    step_row(**USUAL)  # loads the compiled loops
    print(f"{machine()}\n\n| Cameras | People | Floor | Voxel | Voxels | Step, ms | Set-up, s | More memory, MB |")
    print("|---" * 8 + "|")
    for change in CHANGES:
        print(step_row(**USUAL | change), flush=True)
    print("\n| Cameras | Pictures | Update, ms |\n|---|---|---|")
    jobs = [(4, height, False) for height in (480, 720, 1080, 2160)] + [(cameras, 720, False) for cameras in (2, 8, 16)]
    for job in [*jobs, (4, 720, True)]:
        print(update_row(*job, device), flush=True)


if __name__ == "__main__":
    main()
