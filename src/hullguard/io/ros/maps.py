"""Sends what a map shows. Nothing is built for a topic that nobody reads."""

from functools import cached_property

import numpy as np

from hullguard.io.ros import messages, octomap
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.types import Message
from hullguard.occupancy import Occupancy
from hullguard.room.grid import Grid

_MARKER_LIFETIME_S = 1.0


class MapSender:
    def __init__(self, bus: Bus, grid: Grid) -> None:
        settings = bus.settings
        self._grid, self._frame = grid, settings.frame
        topics = {
            "diagnostics": ("/diagnostics", messages.DIAGNOSTICS),
            "keep_out": (settings.topic("keep_out"), messages.CLOUD),
            "planning_scene": (settings.planning_scene_topic, octomap.PLANNING_SCENE),
            "people": (settings.topic("people"), messages.CLOUD),
            "markers": (settings.topic("markers"), messages.MARKERS),
        }
        self._publishers = {name: bus.publisher(*topic) for name, topic in topics.items() if name in settings.publish}

    def send(self, occupancy: Occupancy, stamp_s: float, expired: bool) -> None:
        for name, publish in self._publishers.items():
            if publish.is_read and (message := self._message(name, occupancy, stamp_s, expired)):
                publish(message)

    def _message(self, name: str, occupancy: Occupancy, stamp_s: float, expired: bool) -> Message | None:
        failed = expired or not occupancy.is_fresh(occupancy.time_s)
        if name == "diagnostics":
            return messages.diagnostics(occupancy, stamp_s, expired)
        if name == "planning_scene":
            # MoveIt has no timeout: silence would leave it planning on the last map.
            tree = self._full_tree if failed else octomap.encode(occupancy.keep_out, self._grid)
            return octomap.planning_scene(tree, self._grid, stamp_s, self._frame)
        if failed:
            return None  # readers of clouds time out, and markers fade
        if name == "markers":
            return messages.markers(occupancy.persons, stamp_s, self._frame, _MARKER_LIFETIME_S)
        voxels = occupancy.people if name == "people" else occupancy.keep_out
        return messages.cloud(voxels, self._grid, stamp_s, self._frame)

    @cached_property
    def _full_tree(self) -> bytes:
        return octomap.encode(np.ones(self._grid.shape, bool), self._grid)
