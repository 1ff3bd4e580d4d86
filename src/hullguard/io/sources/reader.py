"""Reads one live camera on a thread of its own, and reconnects for as long as it takes."""

import logging
import math
import os
import re
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import av
from av.container import InputContainer

from hullguard.core.observation import Frame
from hullguard.errors import FootageError
from hullguard.io.sources.tls import tls_options
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.decoding import whole_frames
from hullguard.room.footage import Converter, pixel_aspect
from hullguard.room.stream import Stream

OPEN_TIMEOUT_S, READ_TIMEOUT_S, RETRY_S = 5.0, 2.0, 0.5
MAX_BACKLOG_S = 2.0  # from here, connecting again is quicker than catching up
CLOCK_DRIFT = 0.001  # seconds a second by which a camera's clock may run slow without that counting as a backlog
_UNBUFFERED = {"fflags": "nobuffer", "probesize": "32", "analyzeduration": "0", "max_delay": "0"}
# FFmpeg notices a gap in the packets' numbers only if it has a queue. Nothing waits there but the packet after a gap.
_RTSP = {"rtsp_transport": "tcp", "allowed_media_types": "video", "reorder_queue_size": "2"}
_TROUBLES = (
    ((av.error.ExitError, TimeoutError), "no answer in time. Check its address, cable and power"),
    (ConnectionRefusedError, "the connection was refused. Check its port, and that streaming is switched on"),
    (socket.gaierror, "its host name is unknown. Check the address"),
    (av.error.HTTPUnauthorizedError, "it did not accept the login (401). Check username and password"),
    (av.error.HTTPForbiddenError, "this user may not watch it (403). Check the rights on the camera"),
    (av.error.HTTPNotFoundError, "it has no stream at this path (404). Check the address"),
    (FileNotFoundError, "there is no such device. Check its number and its cable"),
    (PermissionError, "this user may not open it. A device needs the group `video`"),
    (ssl.SSLError, "it does not speak TLS 1.2 or later on this port. Check the scheme and the port"),
    (av.error.InvalidDataError, "what it sends is not video. Check that the address is the stream's, not a web page's"),
)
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
            except Exception as error:
                trouble = _explained(error)
            self._report(f"{trouble}. Connecting again")
            self.closing.wait(RETRY_S)

    def _report(self, trouble: str) -> None:
        if trouble != self._trouble and not self.closing.is_set():
            _log.warning("%s: %s: %s.", self._camera.name, self._stream, trouble)
        self._trouble = trouble

    def _open(self) -> InputContainer:
        opened = partial(av.open, self._url, "r", timeout=(OPEN_TIMEOUT_S, READ_TIMEOUT_S))
        if self._stream.scheme == "device":
            options = {"video_size": "{}x{}".format(*self._camera.size_wh)}
            options |= {"framerate": f"{self._settings.fps:g}"} if self._settings.fps else {}
            # FFmpeg would take raw pictures first, of which USB 2 carries 5 to 10 a second.
            with suppress(av.error.ArgumentError):  # the device has no MJPEG
                return opened(format="v4l2", options=options | {"input_format": "mjpeg"})
            return opened(format="v4l2", options=options)
        options = _UNBUFFERED | tls_options(self._stream, self._settings, OPEN_TIMEOUT_S)
        if self._stream.scheme.startswith("rtsp"):
            options |= _RTSP
        else:
            del options["probesize"]  # over HTTP, only the data tells the format
        return opened(options=options)

    def _read(self, container: InputContainer) -> str:
        """Returns why it ended."""
        if not container.streams.video:
            return "it holds no video"
        if container.streams.video[0].codec_context is None:
            return "its codec is unknown. Set the camera to H.264, H.265 or MJPEG"
        backlog, converter = Backlog(), Converter(self._settings, self._camera)
        stamped = "jpeg" not in container.format.name  # FFmpeg makes up the stamps of a series of JPEGs
        for arrival_s, frames in whole_frames(container, self._clock):
            if self.closing.is_set():
                break
            if frames is None:
                self._report("packets were lost or damaged. Waiting for its next key frame")
            for frame in frames or ():
                behind_s = backlog.of(frame.time, arrival_s) if stamped and frame.time is not None else 0.0
                if behind_s > MAX_BACKLOG_S:
                    return f"its pictures are over {MAX_BACKLOG_S:g} s behind"
                picture = converter.picture(frame, pixel_aspect(container))
                capture_s = arrival_s - behind_s - self._settings.delay_s
                self._deliver(Frame(self._camera.name, capture_s, picture), arrival_s)
                self._trouble = None
        return "the stream ended"


def _explained(error: Exception) -> str:
    """The text of PyAV's errors holds the whole address, password and all."""
    if isinstance(error, FootageError):
        return str(error).rstrip(".")
    reason = getattr(error, "strerror", None) or type(error).__name__
    otherwise = f"it can't be read ({reason}). Check its address and connection, and that no other program holds it"
    return next((words for kind, words in _TROUBLES if isinstance(error, kind)), otherwise)


def _password(camera: str, settings: CameraSettings) -> str | None:
    if not settings.password_env:
        return settings.password.get_secret_value() if settings.password else None
    variable = settings.password_env.get_secret_value()
    if variable not in os.environ:
        shown = f" {variable}" if re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", variable) else ""
        raise FootageError(f"{camera}: password_env names an environment variable{shown} that is not set.")
    return os.environ[variable]
