"""Reads one live camera on a thread of its own, and reconnects for as long as it takes."""

import logging
import math
import os
import re
import threading
from collections.abc import Callable

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from hullguard.core.observation import Frame
from hullguard.errors import FootageError
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.footage import to_picture
from hullguard.room.stream import Stream

OPEN_TIMEOUT_S, READ_TIMEOUT_S, RETRY_S = 5.0, 2.0, 0.5
MAX_BACKLOG_S = 2.0  # from here, connecting again is quicker than catching up
CLOCK_DRIFT = 0.001  # seconds a second by which a camera's clock may run slow without that counting as a backlog
_UNBUFFERED = {"fflags": "nobuffer", "probesize": "32", "analyzeduration": "0", "max_delay": "0"}
_RTSP = {"rtsp_transport": "tcp", "allowed_media_types": "video"}
_log = logging.getLogger("hullguard")


class Backlog:
    """How much longer a picture took to arrive than the quickest did, by the stream's own stamps."""

    def __init__(self) -> None:
        self._least_s, self._last_s = math.inf, 0.0

    def of(self, stamp_s: float, arrival_s: float) -> float:
        self._least_s = min(self._least_s + CLOCK_DRIFT * (arrival_s - self._last_s), arrival_s - stamp_s)
        self._last_s = arrival_s
        return arrival_s - stamp_s - self._least_s


class Reader(threading.Thread):
    def __init__(
        self,
        camera: Camera,
        stream: Stream,
        settings: CameraSettings,
        clock: Callable[[], float],
        deliver: Callable[[Frame, float], None],
    ) -> None:
        """`deliver` takes each frame, with the time of its arrival."""
        super().__init__(name=f"hullguard-{camera.name}", daemon=True)
        self._camera, self._stream, self._settings = camera, stream, settings
        self._clock, self._deliver = clock, deliver
        self._url = stream.url(settings.username, _password(camera.name, settings))
        self._trouble: str | None = None
        self.closing = threading.Event()

    def run(self) -> None:
        while not self.closing.is_set():
            try:
                with self._open() as container:
                    trouble = self._read(container)
            except av.error.ExitError:
                trouble = "no answer in time"
            except Exception as error:
                # The text of PyAV's errors holds the whole address, password and all.
                trouble = getattr(error, "strerror", None) or type(error).__name__
            if trouble != self._trouble and not self.closing.is_set():
                _log.warning("%s: %s: %s. Connecting again.", self._camera.name, self._stream, trouble)
            self._trouble = trouble
            self.closing.wait(RETRY_S)

    def _open(self) -> InputContainer:
        form, options = None, dict(_UNBUFFERED)
        if self._stream.scheme == "device":
            form, options = "v4l2", {"video_size": "{}x{}".format(*self._camera.size_wh)}
            options |= {"framerate": f"{self._settings.fps:g}"} if self._settings.fps else {}
        elif self._stream.scheme.startswith("rtsp"):
            options |= _RTSP
        else:
            del options["probesize"]  # over HTTP, only the data tells the format
        timeout = OPEN_TIMEOUT_S, READ_TIMEOUT_S
        return av.open(self._url, "r", format=form, options=options, timeout=timeout)

    def _read(self, container: InputContainer) -> str:
        """Returns why it ended."""
        if not container.streams.video:
            return "it holds no video"
        backlog, converter = Backlog(), VideoReformatter()
        stamped = "jpeg" not in container.format.name  # FFmpeg makes up the stamps of a series of JPEGs
        for packet in container.demux(container.streams.video[0]):
            arrival_s = self._clock()
            if self.closing.is_set():
                break
            try:
                decoded = packet.decode()
            except av.error.InvalidDataError:
                continue  # as before the first key frame
            for frame in decoded:
                if not isinstance(frame, av.VideoFrame) or frame.is_corrupt:
                    continue
                behind_s = backlog.of(frame.time, arrival_s) if stamped and frame.time is not None else 0.0
                if behind_s > MAX_BACKLOG_S:
                    return f"its pictures are over {MAX_BACKLOG_S:g} s behind"
                picture = to_picture(frame, self._settings.ignore_rotation_tag, converter)
                capture_s = arrival_s - behind_s - self._settings.delay_s
                self._deliver(Frame(self._camera.name, capture_s, picture), arrival_s)
                self._trouble = None
        return "the stream ended"


def _password(camera: str, settings: CameraSettings) -> str | None:
    if not settings.password_env:
        return settings.password.get_secret_value() if settings.password else None
    variable = settings.password_env.get_secret_value()
    if variable not in os.environ:
        shown = f" {variable}" if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", variable) else ""
        raise FootageError(f"{camera}: password_env names an environment variable{shown} that is not set.")
    return os.environ[variable]
