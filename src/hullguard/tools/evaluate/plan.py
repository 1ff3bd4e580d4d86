"""From paths and options to the trials to run."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from pathlib import Path
from typing import Any

from hullguard.errors import HullguardError, RoomError
from hullguard.room.discovery import listing
from hullguard.room.room import MIN_CAMERAS, Room
from hullguard.room.silhouette_settings import silhouette_override
from hullguard.tools.evaluate.dataset import Dataset
from hullguard.tools.evaluate.panoptic.protocol import Protocol
from hullguard.tools.evaluate.panoptic.sequence import calibration_of, sequence_dataset
from hullguard.tools.evaluate.rooms import TRUTH_FILES, room_dataset
from hullguard.tools.evaluate.trial import Trial
from hullguard.tools.evaluate.variants import sweep


@dataclass(frozen=True)
class Plan:
    paths: Sequence[Path]
    sources: Sequence[str] = ()  # none: each room's own
    methods: Sequence[str] = ("fusion", "vote")
    radii_px: Sequence[int] = (2, 4, 8, 16)
    radii_voxels: Sequence[int] = (1, 2)
    lose_a_camera: bool = False
    overrides: Mapping[str, Any] = field(default_factory=dict)  # keys of the room file
    protocol: Protocol = field(default_factory=Protocol)

    def trials(self) -> list[Trial]:
        """Loads every room first, so that bad input is refused before hours of work and not after."""
        places = list({os.path.realpath(place): place for path in self.paths for place in _places(path)}.values())
        datasets = {
            spec: _named_apart([self._dataset(place, spec) for place in places]) for spec in self.sources or [""]
        }
        cameras = min(len(rig) for found in datasets.values() for dataset in found for rig in dataset.rigs)
        variants = sweep(self.methods, cameras, self.radii_px, self.radii_voxels)
        names = _source_names(list(datasets))
        return [
            Trial(names[spec] or dataset.room.settings.silhouettes.source, dataset, variants)
            for spec, found in datasets.items()
            for dataset in found
        ]

    def _dataset(self, place: Path, spec: str) -> Dataset:
        overrides = {**self.overrides, **({"silhouettes": silhouette_override(spec)} if spec else {})}
        if calibration := calibration_of(place):
            dataset = sequence_dataset(calibration, self.protocol, overrides)
        else:
            dataset = room_dataset(Room.load(place, **overrides), self.protocol.every or 1)
        if not self.lose_a_camera:
            return dataset
        if len(dataset.rigs[0]) <= MIN_CAMERAS:
            raise HullguardError(f"{place}: has only {MIN_CAMERAS} cameras, so none can be left out.")
        return replace(dataset, rigs=[list(rest) for rig in dataset.rigs for rest in combinations(rig, len(rig) - 1)])


def _places(path: Path) -> Iterator[Path]:
    """The path itself, or the rooms and sequences with truth in a folder of them."""

    def scorable(folder: Path) -> bool:
        return bool(calibration_of(folder)) or any((folder / name).exists() for name in TRUTH_FILES)

    if not path.is_dir() or scorable(path):
        yield path
    elif found := [folder for folder in listing(path) if folder.is_dir() and scorable(folder)]:
        yield from found
    else:
        raise RoomError(f"{path}: no truth.npz, joints.json or Panoptic sequence here, or in the folders just below.")


def _named_apart(datasets: list[Dataset]) -> list[Dataset]:
    names = [dataset.name for dataset in datasets]
    return [
        d if names.count(d.name) == 1 else replace(d, name=str(d.room.path), group=str(d.room.path)) for d in datasets
    ]


def _source_names(specs: list[str]) -> dict[str, str]:
    """Without folders, where that leaves them distinct."""
    short = {spec: ":".join(Path(part).name for part in spec.split(":")) for spec in specs}
    return short if len(set(short.values())) == len(specs) else {spec: spec for spec in specs}
