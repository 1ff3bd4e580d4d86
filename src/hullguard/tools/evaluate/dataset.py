"""What is scored: footage with truth, seen by one or more rigs of its cameras."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from hullguard.core.arrays import Floats, Ints
from hullguard.io.sources.playback import FrameSet
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Truth:
    voxels: Ints | None  # flat indices of the voxels that people touch; None where only joints are known
    joints_m: Floats  # (n, 3)


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    group: str  # datasets of one group are summed, as the sequences of one of the paper's sets
    room: Room  # with every camera
    rigs: list[list[str]]  # the sets of cameras whose maps are scored
    length: int
    samples: Callable[[], Iterator[tuple[FrameSet, Truth]]]
    footage: list[Path]  # what the masks depend on
    inputs: list[Path | str]  # what else the scores depend on
