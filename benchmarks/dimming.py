"""How dim a room may get before cover falls. The limits of the fault `dark` are set from this."""

import argparse
import logging
from itertools import islice
from pathlib import Path
from unittest.mock import patch

import numpy as np

from hullguard import Guard, Room
from hullguard.core.arrays import Picture
from hullguard.faults import FaultKind
from hullguard.io.sources.playback import Playback
from hullguard.perception import parameters
from hullguard.perception.health.inspector import Inspector

GAMMA = 2.2
FULL_WELL, READ_NOISE = 5000.0, 3.0  # electrons, of a small sensor whose exposure and gain stay as they were


def dimmed(picture: Picture, light: float, normal: np.ndarray) -> Picture:
    """With `light` times the photons. `normal` is unit noise of the picture's shape."""
    electrons = (light * FULL_WELL * (np.arange(256, dtype=np.float32) / 255) ** GAMMA)[picture]
    electrons += normal * np.sqrt(electrons + READ_NOISE**2)
    return (255 * (electrons / FULL_WELL).clip(0, 1) ** (1 / GAMMA) + 0.5).astype(np.uint8)


def measure(room: Room, truth: np.ndarray, light: float, every: int) -> tuple[float, float, float, float]:
    """The darkest camera's mean grey level, the cover, the recall of `people`, and the share of pictures that are
    `dark`. The room is dim from the start."""
    guard, rng = Guard(room), np.random.default_rng(0)
    normal = rng.standard_normal(2 * 3 * max(np.prod(camera.size_wh) for camera in room.cameras), np.float32)
    levels, dark, covered, found = [], [], 0, 0
    for frame_set, true in islice(zip(Playback(room), truth, strict=True), 0, None, every):
        pictures = {}
        for frame in frame_set.frames:
            noise = normal[rng.integers(len(normal) // 2) :][: frame.picture.size].reshape(frame.picture.shape)
            pictures[frame.camera] = dimmed(frame.picture, light, noise)
        occupancy = guard.update(pictures, frame_set.time_s, frame_set.joints)
        levels.append(min(picture[::8, ::8].mean() for picture in pictures.values()))
        dark.append(sum(fault.kind is FaultKind.DARK for fault in occupancy.faults) / len(pictures))
        covered, found = covered + occupancy.keep_out[true].sum(), found + occupancy.people[true].sum()
    total = truth[::every].sum()
    return float(np.mean(levels)), covered / total, found / total, float(np.mean(dark))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("room", type=Path, help="a room with truth.npz")
    parser.add_argument("--lights", type=float, nargs="+", default=[1, 0.1, 0.02, 0.01, 0.005, 0.002, 0.001])
    parser.add_argument("--every", type=int, default=2, help="use every Nth frame set")
    args = parser.parse_args()

    logging.getLogger("hullguard").setLevel(logging.ERROR)
    room = Room.load(args.room)
    truth = np.load(room.folder / "truth.npz")["people"] > 0
    print("| Light | Grey level | Cover | Recall | Dark |\n|---|---|---|---|---|")
    for light in args.lights:
        *_, dark = measure(room, truth, light, args.every)
        # What is found to be dark turns blind, which would make the cover whole.
        with patch.object(Inspector, "inspect", return_value=None), patch.object(parameters, "BLACK_LEVEL", 0):
            level, cover, recall, _ = measure(room, truth, light, args.every)
        print(f"| {light:.1%} | {level:.0f} | {cover:.2%} | {recall:.1%} | {dark:.0%} |", flush=True)


if __name__ == "__main__":
    main()
