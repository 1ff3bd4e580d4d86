"""A rendered episode: its room, its truth, and a guard's maps of it."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hullguard import Guard, Occupancy, Room
from hullguard.core.files import read_toml
from hullguard.io.sources.playback import Playback

TRUTH = "bodies.npz"


class Episode:
    def __init__(self, folder: Path) -> None:
        """The folder is named SEED-KIND."""
        seed, self.kind = folder.name.split("-", 1)
        self.seed = int(seed)
        obstacles = read_toml(folder / "room.toml")["obstacles"]
        obstacles[-1]["movable"] = True  # the cabinet; a site can't know on which day it will be moved
        self.room = Room.load(folder, obstacles=obstacles)
        with np.load(folder / TRUTH) as truth:
            self.times_s, self.light_changes_s = truth["times_s"], truth["light_changes_s"]
            self.lights = truth["lights"].tolist()  # in words, one for each change
            # For each frame: (n, 3) points of the bodies inside the bounds, and their least distance from the robot.
            self.bodies_m = np.split(truth["points_mm"] / 1000, np.cumsum(truth["counts"])[:-1])
            self.distances_m = truth["distances_m"]  # infinite with nobody there

    def maps(self, guard: Guard | None = None) -> Iterator[Occupancy]:
        """One for each frame. Nobody resets, confirms or accepts anything."""
        guard = guard or Guard(self.room)
        for frame_set in Playback(self.room):
            yield guard.step(guard.observe(frame_set.frames, frame_set.joints), frame_set.joints, frame_set.time_s)
