"""Feeds a room's own sources to a guard, and its maps to the room's links."""

import logging
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace

from hullguard.core.clock import LiveClock
from hullguard.core.latest import LatestValue
from hullguard.core.observation import Frame, Observation
from hullguard.errors import HullguardError
from hullguard.faults import Fault, FaultKind
from hullguard.geometry.mesh import Mesh
from hullguard.guard import Guard
from hullguard.io.codec import encode
from hullguard.io.cycle import Cycle
from hullguard.io.links import Links
from hullguard.io.sources.live import CLOSING_S, LiveCameras
from hullguard.io.sources.playback import Playback
from hullguard.io.sources.prefetch import prefetched
from hullguard.occupancy import Occupancy
from hullguard.perception.silhouettes import Segmenter
from hullguard.room.robot_states import STAMP, Joints
from hullguard.room.room import Room
from hullguard.runtime.warm_up import warm_up

IDLE_S = 0.04  # the longest that mapping waits for a frame
HALTED_S = 0.08  # the longest between two cycles while there is no map
_log = logging.getLogger("hullguard")


class Runner:
    """`joints` returns the newest joint values. Without a stamp, they count as measured now. Only with `drive` do a
    recording's verdicts reach the robots' links."""

    def __init__(
        self,
        room: Room,
        segmenter: Segmenter | None = None,
        joints: Callable[[], Joints] | None = None,
        drive: bool = False,
    ) -> None:
        self._room, self._own_joints = room, joints or dict
        self.clock = LiveClock()
        drives = drive or room.streams
        self._links = Links(room, self.clock, drives)
        if (room.settings.ros or room.settings.modbus) and not drives:
            _log.warning("This is a recording, so its links send stop. %s", Fault(FaultKind.NOT_LIVE).advice)
        self.source = LiveCameras(room, self.clock, lambda: self._links.bus) if room.streams else Playback(room)
        local = not all(camera.remote for camera in room.settings.cameras.values())
        self.guard = Guard(room, segmenter, self.clock if room.streams else None, observes=local)
        self._wall_offset_s = 0.0
        if room.streams:
            for robot in room.settings.robots:
                if robot.joint_file:
                    _log.warning("%s: a live room does not use recorded joint values.", robot.joint_file)
            warm_up(room, own_source=segmenter is None and local)

    def __iter__(self) -> Generator[Cycle, None, None]:
        with closing(self._links):
            self._links.open()
            try:
                yield from self._played(self.source) if isinstance(self.source, Playback) else self._live(self.source)
            finally:
                self._halt(FaultKind.ENDED)

    def _joints(self) -> Joints:
        heard = {
            robot: {name: value - self._wall_offset_s * (name == STAMP) for name, value in values.items()}
            for robot, values in self._links.joints().items()
        }
        return {**heard, **self._own_joints()}

    def _step(self, frames: list[Frame], observations: list[Observation], joints: Joints, now_s: float) -> Cycle:
        recorder = self._links.recorder
        state = encode(self.guard.state) if recorder and recorder.wants_state() else None
        occupancy, guard = self.guard.step(observations, joints, now_s), self.guard
        return Cycle(
            frames,
            observations,
            occupancy,
            guard.robots.mesh,
            None,
            joints,
            guard.last_commands,
            self._wall_offset_s,
            state,
        )

    def _played(self, playback: Playback) -> Generator[Cycle, None, None]:
        # Whatever listens to a robot's link lives in real time.
        paced = self._room.settings.modbus or self._room.settings.ros
        for frame_set in prefetched(playback):
            if paced:
                time.sleep(max(frame_set.time_s + self._wall_offset_s - self.clock(), 0))
            if paced or not self._wall_offset_s:
                self._wall_offset_s = self.clock() - frame_set.time_s
            start_s, joints = time.perf_counter(), {**frame_set.joints, **self._joints()}
            cycle = self._step(frame_set.frames, self.guard.observe(frame_set.frames, joints), joints, frame_set.time_s)
            self._links.offer(cycle := replace(cycle, latency_s=time.perf_counter() - start_s))
            yield cycle

    def _live(self, cameras: LiveCameras) -> Generator[Cycle, None, None]:
        """Runs on the consumer's thread, and so still runs when mapping hangs."""
        cycles, ending = LatestValue[Cycle](), threading.Event()
        mapper = threading.Thread(target=self._map, args=(cameras, cycles, ending), name="hullguard-map", daemon=True)
        with cameras.reading():
            mapper.start()
            try:
                due_s = self.clock() + 2 * HALTED_S
                while True:
                    cycle = cycles.take(due_s - self.clock())
                    if cycle is None or (cycle.occupancy.valid_until_s < self.clock() and not cycle.halted):
                        cycle, due_s = self._halt(FaultKind.HUNG), self.clock() + HALTED_S
                    else:
                        due_s = self.clock() + 2 * HALTED_S if cycle.halted else cycle.occupancy.valid_until_s
                    yield cycle
            finally:
                ending.set()
                mapper.join(CLOSING_S)

    def _map(self, cameras: LiveCameras, cycles: LatestValue[Cycle], ending: threading.Event) -> None:
        # A frame is observed once. Its observation serves until the next, or until the guard finds it too old.
        frames: dict[str, Frame] = {}
        observations: dict[str, Observation] = {}
        logged, wait_s = None, 0.0
        while not ending.is_set():
            arrivals, wait_s = cameras.take(wait_s), IDLE_S
            try:
                new = [item for item, _ in arrivals if isinstance(item, Frame)]
                sent = [item for item, _ in arrivals if isinstance(item, Observation)]
                frames |= {frame.camera: frame for frame in new}
                made = self.guard.observe(new, self._joints()) if new else []
                observations |= {seen.camera: seen for seen in sent + made}
                cycle = self._step(list(frames.values()), list(observations.values()), self._joints(), self.clock())
                if arrivals:
                    cycle, logged = replace(cycle, latency_s=self.clock() - min(at_s for _, at_s in arrivals)), None
                if not ending.is_set():
                    self._links.offer(cycle)
                cycles.put(cycle)
                cameras.advise(self.guard.regions, cycle.commands)
            except Exception as error:
                cycles.put(self._halt(FaultKind.CRASHED))
                observations.clear()  # one of them may be the cause
                if repr(error) != logged:
                    _log.error("Mapping failed: %s", error, exc_info=not isinstance(error, HullguardError))
                logged = repr(error)

    def _halt(self, kind: FaultKind) -> Cycle:
        occupancy = self.guard.halted(kind, self.clock() - self._wall_offset_s)
        self._links.offer(cycle := Cycle([], [], occupancy, Mesh.joined([]), None, wall_offset_s=self._wall_offset_s))
        return cycle


def run(
    room: Room, segmenter: Segmenter | None = None, joints: Callable[[], Joints] | None = None, drive: bool = False
) -> Iterator[Occupancy]:
    """The map of every frame set of a recording, or the newest map of a live room for as long as it is asked."""
    runner = Runner(room, segmenter, joints, drive)

    def maps() -> Iterator[Occupancy]:
        with closing(iter(runner)) as cycles:
            yield from (cycle.occupancy for cycle in cycles)

    return maps()
