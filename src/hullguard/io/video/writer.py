"""Encodes the pages as H.264."""

from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer

from hullguard.core.arrays import Array
from hullguard.core.paths import refuse_to_overwrite, writing_errors
from hullguard.errors import OutputError
from hullguard.io.cycle import Cycle
from hullguard.io.video.page import HEIGHT, WIDTH, Page
from hullguard.room.room import Room

# Fragments play even after a power cut; closing the file turns them into an ordinary MP4.
_FRAGMENTED = {"movflags": "frag_keyframe+hybrid_fragmented", "flush_packets": "1"}
_MUXER_OPTIONS = {".mp4": _FRAGMENTED, ".mov": _FRAGMENTED, ".mkv": {}}


class VideoWriter:
    def __init__(self, path: Path, room: Room, period_s: float, overwrite: bool) -> None:
        if path.suffix.lower() not in _MUXER_OPTIONS or path.is_dir():
            raise OutputError(f"{path}: a video must be a file whose name ends in {', '.join(_MUXER_OPTIONS)}.")
        refuse_to_overwrite(path, overwrite)
        self._path, self._page = path, Page(room)
        self._rate = Fraction(1 / period_s).limit_denominator(1001)
        self._container: OutputContainer | None = None

    def write(self, cycle: Cycle) -> None:
        planes: Array = cv2.cvtColor(self._page.draw(cycle), cv2.COLOR_RGB2YUV_I420)
        with writing_errors(self._path):
            # Opened only now, so that a run that fails to start leaves an earlier video as it was.
            self._container = self._container or self._open()
            self._container.mux(self._stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))

    def close(self) -> None:
        if self._container:
            with writing_errors(self._path), self._container as container:
                container.mux(self._stream.encode(None))

    def _open(self) -> OutputContainer:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        container = av.open(f"file:{self._path}", "w", options=_MUXER_OPTIONS[self._path.suffix.lower()])
        options = {"preset": "superfast", "crf": "21", "g": str(max(round(2 * self._rate), 1)), "bf": "0"}
        self._stream = container.add_stream("h264", self._rate, options, width=WIDTH, height=HEIGHT, pix_fmt="yuv420p")
        self._stream.codec_context.colorspace = 6  # BT.601, as OpenCV converts
        return container
