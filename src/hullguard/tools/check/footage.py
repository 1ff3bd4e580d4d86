"""Runs a guard of its own over a room's footage: no link is opened, and nothing is written."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NoReturn

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.core.clock import LiveClock
from hullguard.core.observation import Frame, Observation
from hullguard.errors import FootageError
from hullguard.faults import FaultKind
from hullguard.geometry.mesh import Mesh
from hullguard.guard import Guard
from hullguard.io.sources.live import LiveCameras
from hullguard.io.sources.playback import FrameSet, Playback
from hullguard.mapping.visibility import Visibility
from hullguard.room.room import Room
from hullguard.runtime.warm_up import warm_up
from hullguard.tools.check.outlines import Outlines, outline

_PERIOD_S = 0.06  # nearer frames of a recording tell nothing new
_CONNECTING_S = 8.0
_WARMING_SETS = 2


@dataclass(frozen=True, eq=False)
class Footage:
    sets: int
    outlines: list[Outlines]
    faults: Counter[tuple[str, FaultKind]]  # frame sets, by camera and kind
    latencies_s: list[float]
    shown: dict[str, tuple[Frame, Observation]]  # the instant at which the most cameras saw the most of somebody
    joint_values: dict[str, Floats]  # at that instant, of the robots whose joints are known


def why_no_footage(room: Room) -> str | None:
    cameras = room.settings.cameras.values()
    if any(camera.remote or (camera.stream and camera.stream.scheme == "ros") for camera in cameras):
        return "The pictures come over ROS, which check never joins. Check a recording of these cameras."
    return None if any(camera.source for camera in cameras) else "The room has no footage."


def watch(room: Room, visibilities: list[Visibility], seconds: float) -> Footage:
    if room.live:  # without a calibration file, no baseline is read or kept
        room = replace(room, settings=room.settings.model_copy(update={"calibration": None}))
    frame_sets = _live(room, seconds) if room.streams else _recorded(Playback(room), seconds, room.settings.stills)
    guard = Guard(room)
    if room.streams:
        warm_up(room, own_source=True)
    furniture = [obstacle.mesh for obstacle in room.obstacles if obstacle.hides]
    times_s: dict[str, list[float]] = {name: [] for name in room.camera_names}
    points: dict[str, list[Floats]] = {name: [] for name in room.camera_names}
    faults = Counter[tuple[str, FaultKind]]()
    latencies_s, shown, values, best = [], {}, {}, -1.0
    for frame_set in frame_sets:
        start_s = time.perf_counter()
        observations = guard.observe(frame_set.frames, frame_set.joints)
        occupancy = guard.step(observations, frame_set.joints, frame_set.time_s)
        latencies_s.append(time.perf_counter() - start_s)
        faults.update((f.camera, f.kind) for f in occupancy.faults if f.camera and f.kind is FaultKind.DISAGREES)
        by_name, solids = {seen.camera: seen for seen in observations}, Mesh.joined([*furniture, guard.robots.mesh])
        for visibility in visibilities:
            name = visibility.camera.name
            seen = by_name.get(name)
            faults.update((name, kind) for kind in (seen.faults if seen else [FaultKind.SILENT]))
            if seen:
                times_s[name].append(seen.capture_time_s)
                points[name].append(outline(seen.mask, visibility, solids))
        if (worth := sum(1 + (seen.mask.mean() / 255) ** 0.25 for seen in observations)) > best:
            best, shown = worth, {frame.camera: (frame, by_name[frame.camera]) for frame in frame_set.frames}
            values = {name: each.copy() for name, each in guard.robots.values.items() if guard.robots.known(name)}
    outlines = [Outlines.of(camera, times_s[camera.name], points[camera.name]) for camera in room.cameras]
    return Footage(len(latencies_s), outlines, faults, latencies_s[_WARMING_SETS:], shown, values)


def _recorded(playback: Playback, seconds: float, stills: bool) -> Iterator[FrameSet]:
    first_s, last_s = np.inf, -np.inf
    for frame_set in playback:
        first_s = min(first_s, frame_set.time_s)
        if frame_set.time_s - first_s >= seconds:
            return
        if stills or frame_set.time_s - last_s >= _PERIOD_S:
            last_s = frame_set.time_s
            yield frame_set


def _live(room: Room, seconds: float) -> Iterator[FrameSet]:
    def no_bus() -> NoReturn:
        raise FootageError(f"{room.path}: check does not join ROS.")

    def newest(wait_s: float) -> list[Frame]:
        frames: dict[str, Frame] = {}
        until_s = clock() + wait_s
        while len(frames) < len(room.cameras) and clock() < until_s:
            frames |= {item.camera: item for item, _ in cameras.take(until_s - clock()) if isinstance(item, Frame)}
        return list(frames.values())

    clock = LiveClock()
    cameras = LiveCameras(room, clock, no_bus)
    with cameras.reading():
        newest(_CONNECTING_S)
        end_s = clock() + seconds
        while clock() < end_s:
            frames = newest(0.5)
            yield FrameSet(clock(), frames)
