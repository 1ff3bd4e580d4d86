"""Scores every variant on one dataset with one silhouette source."""

import io
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np

import hullguard
from hullguard.core.arrays import Array, Bools, Floats
from hullguard.core.observation import Frame
from hullguard.guard import Guard
from hullguard.io.sources.playback import FrameSet
from hullguard.mapping.vote import Vote, confidence_level
from hullguard.occupancy import Occupancy
from hullguard.perception.silhouettes import Segmenter
from hullguard.room.room import Room
from hullguard.tools.evaluate.cache import CachedSegmenter, Store, fingerprint
from hullguard.tools.evaluate.dataset import Dataset
from hullguard.tools.evaluate.tally import Tally, probability_levels
from hullguard.tools.evaluate.variants import Variant

_PACKAGE = Path(hullguard.__file__).parent
_TIMED_FRAME_SETS = 20
_TIMED_S = 20.0


@dataclass(frozen=True, eq=False)
class Scores:
    tallies: dict[str, Tally]  # by the variant's label
    # The middle frame by the first rig, for the report's pictures: each variant's levels, and the "truth".
    example: dict[str, Array]

    def to_bytes(self) -> bytes:
        file, tallies = io.BytesIO(), json.dumps({label: tally.to_json() for label, tally in self.tallies.items()})
        np.savez_compressed(file, allow_pickle=False, tallies=tallies.encode(), **self.example)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Scores":
        arrays = dict(np.load(io.BytesIO(data)))
        tallies = json.loads(arrays.pop("tallies").item())
        return cls({label: Tally.from_json(record) for label, record in tallies.items()}, arrays)


@dataclass(frozen=True, eq=False)
class Trial:
    source: str
    dataset: Dataset
    variants: list[Variant]

    @cached_property
    def _mask_key(self) -> str:
        room = self.dataset.room
        cameras = [(c.name, c.lens.matrix, c.rotation, c.translation_m) for c in room.cameras]
        settings = room.settings.model_dump(include={"silhouettes", "cameras"})
        model = room.settings.silhouettes.model or ""  # a file, a name, or FILE.py:Class
        named = [Path(text) for text in (model, model.rpartition(":")[0]) if Path(text).is_absolute()]
        files = [_PACKAGE / "perception", room.folder / "empty", *named]
        return fingerprint(self.dataset.footage, cameras, room.grid, settings, files)

    @cached_property
    def key(self) -> str:
        dataset = self.dataset
        settings = dataset.room.settings.model_dump()
        return fingerprint(self._mask_key, dataset.inputs, dataset.rigs, settings, self.variants, _PACKAGE)

    def scores(self, store: Store, advance: Callable[[int], None]) -> Scores:
        """`advance` is told of finished frame sets, and may raise to stop."""
        if stored := store.get(f"scores {self.key}"):
            advance(self.dataset.length)
            return Scores.from_bytes(stored)
        dataset, grid = self.dataset, self.dataset.room.grid
        segmenter = CachedSegmenter(dataset.room, store, self._mask_key)
        rigs = [_Rig(dataset.room.with_cameras(names), segmenter, self.variants) for names in dataset.rigs]
        scores = Scores({variant.label: Tally() for variant in self.variants}, {})
        for number, (frame_set, truth) in enumerate(dataset.samples()):
            segmenter.segment(frame_set.frames)
            for rig in rigs:
                for variant, levels, keep_out in rig.maps(frame_set):
                    scores.tallies[variant.label] += Tally.of(levels, keep_out, truth, grid)
                    if number == dataset.length // 2 and rig is rigs[0] and truth.voxels is not None:
                        scores.example.update({"truth": truth.voxels, variant.label: levels})
            advance(1)
        store.put(f"scores {self.key}", scores.to_bytes())
        return scores

    def latencies_ms(self, store: Store) -> dict[str, Floats]:
        """From decoded frames to the `Occupancy`, for each variant on the first rig. Nothing else may run meanwhile."""
        room = self.dataset.room.with_cameras(self.dataset.rigs[0])
        segmenter = CachedSegmenter(self.dataset.room, store, self._mask_key)
        if stored := store.get(f"latencies {self.key}"):
            return {label: np.array(times) for label, times in json.loads(stored).items()}
        frame_sets = [frame_set for frame_set, _ in islice(self.dataset.samples(), _TIMED_FRAME_SETS + 1)]
        segmenting_s = self._segmenting_s(store, segmenter, [_frames_of(room, frame_set) for frame_set in frame_sets])
        latencies = {}
        for variant in self.variants:
            guard, times = Guard(variant.applied_to(room), segmenter), []
            for frame_set, before_s in zip(frame_sets, segmenting_s, strict=False):
                segmenter.segment(_frames_of(room, frame_set))
                start_s = time.perf_counter()
                _mapped(guard, frame_set)
                times.append((before_s + time.perf_counter() - start_s) * 1000)
            latencies[variant.label] = times[1:] or times  # the first call loads and compiles
        store.put(f"latencies {self.key}", json.dumps(latencies).encode())
        return {label: np.array(times) for label, times in latencies.items()}

    def _segmenting_s(self, store: Store, segmenter: CachedSegmenter, views: Sequence[list[Frame]]) -> list[float]:
        key = f"segmenting {fingerprint(self._mask_key, self.dataset.rigs[0], self.dataset.inputs)}"
        if stored := store.get(key):
            return list(json.loads(stored))
        model, times = segmenter.model, list[float]()
        for frames in views:
            start_s = time.perf_counter()
            masks = model.segment(frames)
            times.append(time.perf_counter() - start_s)
            segmenter.keep(frames, masks)
            if sum(times[1:]) > _TIMED_S:
                break
        store.put(key, json.dumps(times).encode())
        return times


class _Rig:
    """Maps by every variant. The votes share their tables; a guard for each would repeat the same work."""

    def __init__(self, room: Room, segmenter: Segmenter, variants: Sequence[Variant]) -> None:
        self._room, self._segmenter = room, segmenter
        self._guards = {v: Guard(v.applied_to(room), segmenter) for v in variants if v.method != "vote"}
        self._votes = [variant for variant in variants if variant.method == "vote"]
        self._vote = Vote(room)

    def maps(self, frame_set: FrameSet) -> Iterator[tuple[Variant, Array, Bools]]:
        """Each variant's levels and `keep_out`."""
        for variant, guard in self._guards.items():
            occupancy = _mapped(guard, frame_set)
            yield variant, probability_levels(occupancy.probability), occupancy.keep_out
        frames, level = _frames_of(self._room, frame_set), confidence_level(self._room.settings.silhouettes.confidence)
        masks = {frame.camera: mask for frame, mask in zip(frames, self._segmenter.segment(frames), strict=True)}
        ordered = [masks.get(name) for name in self._room.camera_names]
        for variant in self._votes:
            levels = self._vote.levels(ordered, variant.min_cameras, variant.dilate_2d_px, variant.dilate_3d_voxels)
            yield variant, levels, levels >= level


def _frames_of(room: Room, frame_set: FrameSet) -> list[Frame]:
    return [frame for frame in frame_set.frames if frame.camera in room.camera_names]


def _mapped(guard: Guard, frame_set: FrameSet) -> Occupancy:
    observations = guard.observe(_frames_of(guard.room, frame_set), frame_set.joints)
    return guard.step(observations, frame_set.joints, frame_set.time_s)
