"""Records on a thread of its own, and rotates the files. Nothing that happens to the disk reaches the guard."""

import logging
import queue
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from hullguard.core.paths import writing_errors
from hullguard.faults import FaultKind
from hullguard.io.cycle import Cycle
from hullguard.io.recording.file import RecordingFile, claim
from hullguard.io.recording.format import FILE_NAME
from hullguard.room.link_settings import RecordSettings
from hullguard.room.room import Room

FLUSH_S, RETRY_S, CLOSING_S = 0.4, 5.0, 5.0
_WAITING = 30  # cycles
_log = logging.getLogger("hullguard")


class Recorder:
    def __init__(self, room: Room, settings: RecordSettings) -> None:
        self._room, self._settings, self._folder = room, settings, room.folder / settings.folder
        with writing_errors(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
        self._cycles: queue.Queue[Cycle | None] = queue.Queue(_WAITING)
        self._file: RecordingFile | None = None
        self._retry_s, self._trouble, self._gap = 0.0, "", False
        self._asking, self._full = True, False
        self._thread = threading.Thread(target=self._keep_writing, name="hullguard-record", daemon=True)
        self._thread.start()

    def wants_state(self) -> bool:
        """Whether the next cycle should bring the guard's state, and so begin a file."""
        wanted = self._asking and time.monotonic() >= self._retry_s and not self._cycles.full()
        self._asking &= not wanted
        return wanted

    def offer(self, cycle: Cycle) -> None:
        # After a missed step, or one that crashed half way, the rest could not be computed again.
        self._gap &= cycle.state is None
        try:
            if not self._gap or cycle.halted:
                self._cycles.put(cycle, block=not self._room.streams)
        except queue.Full:
            _log.warning("The disk is too slow, and the recording has a gap.")
            self._gap = self._asking = True
        if any(fault.kind is FaultKind.CRASHED for fault in cycle.occupancy.faults):
            self._gap = self._asking = True

    def close(self) -> None:
        with suppress(queue.Full):
            self._cycles.put(None, timeout=CLOSING_S)
            self._thread.join(CLOSING_S if self._room.streams else None)

    def _keep_writing(self) -> None:
        flushed_s, ending = time.monotonic(), False
        while not ending:
            try:
                with suppress(queue.Empty):
                    cycle = self._cycles.get(timeout=FLUSH_S)
                    ending = cycle is None
                    self._write(cycle)
                if self._file and time.monotonic() - flushed_s >= FLUSH_S:
                    self._file.flush()
                    flushed_s = time.monotonic()
            except Exception as error:
                self._fail(error)

    def _write(self, cycle: Cycle | None) -> None:
        if self._file and (cycle is None or cycle.state is not None):
            file, self._file = self._file, None
            file.close()
        if cycle and cycle.state is not None:
            self._make_room()
            path = self._folder / f"hullguard-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}Z.mcap"
            self._file, self._full = RecordingFile(path, self._room, cycle, self._settings.pictures), False
            _log.info("Recording to %s.", path)
        if cycle and self._file:
            self._file.write(cycle)
            if not self._full and self._file.size >= self._settings.file_mb * 1e6:
                self._full = self._asking = True

    def _make_room(self) -> None:
        """Deletes the oldest finished recordings, to leave a whole file's space under the cap."""
        ours = [path for path in self._folder.iterdir() if FILE_NAME.fullmatch(path.name) and path.is_file()]
        used = self._settings.file_mb * 1e6
        for number, path in enumerate(sorted(ours, reverse=True)):
            # Another guard may be writing it, may have just deleted it, or may run as another user.
            with suppress(BlockingIOError, FileNotFoundError, PermissionError):
                used += (size := path.stat().st_size)
                if number and size and used > self._settings.total_mb * 1e6:
                    with path.open("r+b") as file:
                        claim(file)
                    path.unlink()

    def _fail(self, error: Exception) -> None:
        if (trouble := getattr(error, "strerror", None) or repr(error)) != self._trouble:
            _log.error("%s: can't record: %s. The guard goes on, and recording is tried again.", self._folder, trouble)
        file, self._file, self._trouble = self._file, None, trouble
        with suppress(Exception):
            if file:
                file.close()
        self._retry_s, self._asking = time.monotonic() + RETRY_S, True
