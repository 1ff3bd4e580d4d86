"""A map with all that it was made from."""

from dataclasses import dataclass, field
from typing import Any

from hullguard.core.commands import Command
from hullguard.core.observation import Frame, Observation
from hullguard.faults import HALTS
from hullguard.geometry.mesh import Mesh
from hullguard.occupancy import Occupancy
from hullguard.room.robot_states import Joints


@dataclass(frozen=True, eq=False)
class Cycle:
    frames: list[Frame]
    observations: list[Observation]
    occupancy: Occupancy
    robots: Mesh
    # To the finished map: from decoded frames, or live from the first arrival of a new one. None without new frames.
    latency_s: float | None
    joints: Joints = field(default_factory=dict)
    commands: tuple[Command, ...] = ()
    wall_offset_s: float = 0.0  # the wall's time less the room's
    state: Any = None  # the guard's, encoded, before this map; only where a recording has asked for it

    @property
    def halted(self) -> bool:
        """Whether this stands in for a map that could not be made."""
        return any(fault.kind in HALTS for fault in self.occupancy.faults)
