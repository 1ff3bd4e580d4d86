"""What the page is told when it asks: the newest map of a live room, or any kept map of a recording."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from typing import Any, Protocol

from hullguard.io.cycle import Cycle
from hullguard.io.viewer.packing import Packer, as_json, pack_report

HISTORY_BYTES = 256 * 2**20
_MAX_STEP_S = 1.0  # a longer gap in a recording is played as this
_SCENE_PERIOD_S = 0.1
_CORE_SHARE = 0.04  # of one core, for packing live scenes, however many browsers ask


@dataclass(frozen=True)
class Question:
    scene: int = -1  # the number of the scene that the page already has
    wanted: int = 0  # of a recording: the map to show
    marks: int = 0  # of a recording: the first map that is not yet in the page's plots


@dataclass(frozen=True)
class Answer:
    state: dict[str, Any]
    scene: bytes | None = None  # JSON


class Feed(Protocol):
    def write(self, cycle: Cycle) -> None: ...
    def close(self) -> None: ...
    def answer(self, question: Question) -> Answer: ...


class LiveFeed:
    """Keeps only a reference to the newest cycle. All packing is done on request, on the server's threads."""

    def __init__(self, packer: Packer) -> None:
        self._packer, self._packing = packer, threading.Lock()
        self._newest: tuple[Cycle, float] | None = None
        self._latency_s: float | None = None
        self._scene, self._number, self._packed_at_s, self._due_s = b"", -1, 0.0, 0.0

    def write(self, cycle: Cycle) -> None:
        if cycle.halted or cycle.latency_s is not None:
            self._latency_s = cycle.latency_s  # a map between two frames has none of its own
        self._newest = cycle, time.monotonic()

    def close(self) -> None:
        self._newest = None

    def answer(self, question: Question) -> Answer:
        if (newest := self._newest) is None:
            return Answer({})
        cycle, written_s = newest
        with self._packing:
            if written_s > self._packed_at_s and time.monotonic() >= self._due_s:
                start_s, used_s = time.monotonic(), time.thread_time()
                self._scene, self._number, self._packed_at_s = self._packer.scene(cycle), self._number + 1, written_s
                self._due_s = start_s + max(_SCENE_PERIOD_S, (time.thread_time() - used_s) / _CORE_SHARE)
            scene, number = self._scene, self._number
        report = {**pack_report(cycle), "latency_s": self._latency_s}
        state = {"report": report, "number": number, "age_s": time.monotonic() - written_s}
        return Answer(state, None if number == question.scene else scene)


@dataclass(frozen=True)
class _Kept:
    number: int
    at_s: float  # on the player's timeline, which starts at 0 and never runs backwards
    report: dict[str, Any]
    scene: bytes


class RecordedFeed:
    """Holds its writer to the recording's own speed, and keeps the latest maps that fit in `limit_bytes`."""

    def __init__(self, packer: Packer, limit_bytes: int = HISTORY_BYTES) -> None:
        self._packer, self._free_bytes = packer, limit_bytes
        self._kept, self._changing = deque[_Kept](), threading.Lock()
        self._due_s, self._ended = 0.0, False

    def write(self, cycle: Cycle) -> None:
        report, number, at_s, step_s = pack_report(cycle), 0, 0.0, 0.0
        if self._kept:
            last = self._kept[-1]
            step_s = min(max(report["time_s"] - last.report["time_s"], 0.001), _MAX_STEP_S)
            number, at_s = last.number + 1, last.at_s + step_s
        kept = _Kept(number, at_s, report, self._packer.scene(cycle))
        self._due_s = max(self._due_s + step_s, time.monotonic())
        time.sleep(max(self._due_s - time.monotonic(), 0))
        with self._changing:
            self._kept.append(kept)
            self._free_bytes -= _size(kept)
            while self._free_bytes < 0 and len(self._kept) > 1:
                self._free_bytes += _size(self._kept.popleft())

    def close(self) -> None:
        self._ended = True

    def answer(self, question: Question) -> Answer:
        with self._changing:
            kept, ended = list(self._kept), self._ended
        if not kept:
            return Answer({})
        first = kept[0].number
        shown = kept[min(max(question.wanted - first, 0), len(kept) - 1)]
        marks = [
            {"number": one.number, "at_s": one.at_s, **{key: one.report[key] for key in ("verdicts", "latency_s")}}
            for one in kept[max(question.marks - first, 0) :]
        ]
        state = {"report": shown.report, "number": shown.number, "first": first, "marks": marks, "ended": ended}
        return Answer(state, None if shown.number == question.scene else shown.scene)


def _size(kept: _Kept) -> int:
    return len(kept.scene) + 8 * len(as_json(kept.report))  # Python's tables are that much larger than their JSON
