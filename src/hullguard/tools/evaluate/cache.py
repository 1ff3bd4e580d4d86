"""Keeps masks and finished scores, so that no picture is segmented twice and a stopped run resumes."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Frame
from hullguard.core.paths import writing_errors
from hullguard.errors import OutputError
from hullguard.perception.silhouettes import Segmenter
from hullguard.perception.silhouettes.catalogue import make_segmenter
from hullguard.room.room import Room


def fingerprint(*parts: Any) -> str:
    """Changes with any of the values, and with the size or date of any file that they name or that lies below it."""
    return hashlib.sha256(repr(list(_stamps(parts))).encode()).hexdigest()[:20]


def _stamps(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, Path):
            for path in sorted(value.rglob("*")) if value.is_dir() else [value]:
                if path.is_file() and "__pycache__" not in path.parts:
                    status = path.stat()
                    yield os.path.abspath(path), status.st_size, status.st_mtime_ns  # noqa: PTH100 - links stay links
        elif isinstance(value, dict):
            yield from _stamps(value.items())
        elif isinstance(value, list | tuple):
            yield from _stamps(value)
        else:
            yield value.tolist() if isinstance(value, np.ndarray) else value


class Store:
    """Bytes by key. An entry is there whole or not at all, however the run ends."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        with writing_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
        with self._locked():
            self._database = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._database.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, value BLOB)"
            )

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise OutputError(f"{self._path}: {error}. It is only a cache, and may be deleted.") from None

    def get(self, key: str) -> bytes | None:
        with self._locked():
            row = self._database.execute("SELECT value FROM entries WHERE key = ?", (key,)).fetchone()
        return row[0] if row else None

    def put(self, key: str, value: bytes) -> None:
        with self._locked():
            self._database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?)", (key, value))

    def close(self) -> None:
        self._database.close()


class CachedSegmenter:
    """Loads its model only once a mask is missing."""

    def __init__(self, room: Room, store: Store, key: str) -> None:
        self._room, self._store, self._key = room, store, key
        self._newest: dict[str, tuple[Frame, Mask]] = {}  # several rigs ask for each picture

    @cached_property
    def model(self) -> Segmenter:
        return make_segmenter(self._room)

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        missing = [frame for frame in frames if not self._recall(frame)]
        if missing:
            self.keep(missing, self.model.segment(missing))
        return [self._newest[frame.camera][1] for frame in frames]

    def keep(self, frames: Sequence[Frame], masks: Sequence[Mask]) -> None:
        for frame, mask in zip(frames, masks, strict=True):
            self._newest[frame.camera] = frame, mask
            self._store.put(self._key_of(frame), cv2.imencode(".png", mask)[1].tobytes())

    def _key_of(self, frame: Frame) -> str:
        return f"mask {self._key} {frame.capture_time_s:.6f} {frame.camera}"

    def _recall(self, frame: Frame) -> bool:
        if frame.camera in self._newest and self._newest[frame.camera][0] is frame:
            return True
        # A background model must see every picture, or a resumed run would give other masks.
        stored = None if self._room.settings.silhouettes.source == "mog2" else self._store.get(self._key_of(frame))
        mask = cv2.imdecode(np.frombuffer(stored, np.uint8), cv2.IMREAD_GRAYSCALE) if stored else None
        if mask is not None:
            self._newest[frame.camera] = frame, mask
        return mask is not None
