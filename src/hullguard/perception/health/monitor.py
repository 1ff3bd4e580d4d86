"""Decides which observations the map may believe. Reads no clock, so a replay decides the same."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hullguard.core.observation import Observation
from hullguard.faults import Fault, FaultKind
from hullguard.perception import parameters
from hullguard.perception.health.agreement import Agreement
from hullguard.perception.health.timing import Timing, TimingState
from hullguard.perception.regions import RegionsOfInterest
from hullguard.room.coverage import sample_points
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class Views:
    usable: list[Observation | None]  # one for each camera of the room; None where it is blind
    timely: list[Observation]  # those, and the ones that are blind only for disagreeing
    faults: list[Fault]
    newest_s: float  # the latest capture time among the usable; `now_s` if there is none
    skew_s: float  # how much older than that the oldest is


@dataclass(frozen=True, eq=False)
class CameraState:
    timing: TimingState
    agreement: Agreement


class Monitor:
    def __init__(self, room: Room, min_cameras: int) -> None:
        self._names, self._min_cameras, self._stills = room.camera_names, min_cameras, room.settings.stills
        self._no_picture = "" if room.live else "Its footage has ended, has a gap here, or has not yet begun."
        self._timings = [Timing(name, room) for name in self._names]
        self._cameras, self._agreements = room.cameras, [Agreement() for _ in room.cameras]
        points_m = sample_points(room.grid.bounds_m, (16, 16, 6))
        self._sees = np.array([camera.sees(points_m) for camera in room.cameras])
        self._full_coverage = self._coverage([True] * len(self._names))

    @property
    def state(self) -> tuple[CameraState, ...]:
        return tuple(
            CameraState(timing.state, its) for timing, its in zip(self._timings, self._agreements, strict=True)
        )

    @state.setter
    def state(self, cameras: tuple[CameraState, ...]) -> None:
        self._agreements = [camera.agreement for camera in cameras]
        for timing, camera in zip(self._timings, cameras, strict=True):
            timing.state = camera.timing

    def judge(self, observations: Sequence[Observation | None], now_s: float, last: RegionsOfInterest | None) -> Views:
        found = [self._faults_of(number, seen, now_s, last) for number, seen in enumerate(observations)]
        usable = [None if kinds else seen for seen, kinds in zip(observations, found, strict=True)]
        pairs = zip(observations, found, strict=True)
        timely = [seen for seen, kinds in pairs if seen and set(kinds) <= {FaultKind.DISAGREES}]
        faults = [
            Fault(kind, name, detail=self._no_picture if kind is FaultKind.SILENT else "")
            for name, kinds in zip(self._names, found, strict=True)
            for kind in kinds
        ]
        times_s = [seen.capture_time_s for seen in usable if seen]
        if len(times_s) < self._min_cameras or (
            faults
            and self._coverage([not kinds for kinds in found]) < parameters.MIN_COVERAGE_SHARE * self._full_coverage
        ):
            faults.append(Fault(FaultKind.LOW_COVERAGE))
        newest_s = max(times_s, default=now_s)
        return Views(usable, timely, faults, newest_s, newest_s - min(times_s, default=now_s))

    def _faults_of(
        self, number: int, seen: Observation | None, now_s: float, last: RegionsOfInterest | None
    ) -> list[FaultKind]:
        timing = self._timings[number]
        overdue = timing.note_frame(seen.capture_time_s if seen else None, now_s)
        kinds = [overdue] if overdue else []
        if seen and overdue is not FaultKind.SILENT:
            kinds += seen.faults
            if not kinds and not self._stills and self._agreements[number].update(self._cameras[number], seen, last):
                kinds.append(FaultKind.DISAGREES)
        believed = timing.note_health(not kinds, now_s)
        return (kinds if self._stills else timing.held(kinds, now_s)) or ([] if believed else [FaultKind.UNTRUSTED])

    def _coverage(self, well: list[bool]) -> int:
        return int(np.count_nonzero(self._sees[well].sum(axis=0) >= 2))
