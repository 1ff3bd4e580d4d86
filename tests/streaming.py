"""Real live cameras on loopback: mediamtx with H.264 publishers, and a server of MJPEG over HTTP."""

import base64
import hashlib
import itertools
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import BaseRequestHandler, ThreadingTCPServer

import av
import cv2
from rigs import corner_rig

from hullguard.io.sources.reader import Reader
from hullguard.room.camera_settings import CameraSettings

USERNAME, PASSWORD = "viewer", "s3c@ret#w/or%d"
NO_MEDIAMTX = "needs mediamtx on the PATH: micromamba create -p DIR -c conda-forge mediamtx"


def has_mediamtx():
    return shutil.which("mediamtx") is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def rtsp_server(folder, port, **more):
    """Anyone on loopback may publish; reading takes the password."""
    hashed = "sha256:" + base64.b64encode(hashlib.sha256(PASSWORD.encode()).digest()).decode()
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt", "api", "metrics", "pprof", "playback"), False) | {
        "logLevel": "error",
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": USERNAME, "pass": hashed, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings | more))
    with subprocess.Popen(["mediamtx", "mediamtx.yml"], cwd=folder) as server:
        try:
            while not _listens(port):
                assert server.poll() is None, "mediamtx did not start"
                time.sleep(0.05)
            yield server
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Publisher(threading.Thread):
    """Sends `picture()` at a steady rate, and nothing while that is None. Its stamps are `lag_s` old."""

    def __init__(self, url, picture, fps):
        super().__init__(daemon=True)
        self.url, self.picture, self.fps, self.lag_s, self._closing = url, picture, fps, 0.0, threading.Event()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self.join()

    def run(self):
        while not self._closing.wait(0.1):
            if (first := self.picture()) is not None:
                with suppress(av.FFmpegError, OSError):
                    self._send(first.shape)

    def _send(self, shape):
        with av.open(self.url, "w", format="rtsp", options={"rtsp_transport": "tcp"}) as container:
            options = {"preset": "ultrafast", "tune": "zerolatency", "crf": "20", "g": str(self.fps // 2)}
            stream = container.add_stream("h264", self.fps, options, width=shape[1], height=shape[0], pix_fmt="yuv420p")
            stream.codec_context.time_base, stream.codec_context.thread_count = Fraction(1, 1000), 1
            start_s, pts = time.monotonic(), -1
            # A drawn walker jumps on the clock's ticks, so pictures from either side of one would disagree.
            while not self._closing.wait(-time.time() % (1 / self.fps)) and (picture := self.picture()) is not None:
                if picture.shape != shape:
                    return
                frame = av.VideoFrame.from_ndarray(picture, "rgb24")
                frame.pts = pts = max(round((time.monotonic() - start_s - self.lag_s) * 1000), pts + 1)
                container.mux(stream.encode(frame))


@contextmanager
def mjpeg_server(picture, fps, tls=None):
    """Serves `picture(name)`, an array or a JPEG, at /name, behind the password. Yields the port."""
    login, closing = base64.b64encode(f"{USERNAME}:{PASSWORD}".encode()).decode(), threading.Event()

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            allowed = self.headers["Authorization"] == f"Basic {login}"
            self.send_response(200 if allowed else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
            self.end_headers()
            with suppress(OSError):
                while allowed and not closing.wait(1 / fps):
                    if not isinstance(data := picture(self.path[1:]), bytes):
                        data = cv2.imencode(".jpg", data[..., ::-1])[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                    self.wfile.write(head.encode() + data + b"\r\n")

        def log_message(self, *_):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            closing.set()
            server.shutdown()


@contextmanager
def reading(source, size_wh=(320, 180), **keys):
    """Yields the list of pictures that a camera's reader has delivered so far."""
    settings, pictures = CameraSettings(source=source, **{"username": USERNAME, "password": PASSWORD, **keys}), []
    camera = corner_rig(1, size_wh)[0]
    reader = Reader(camera, settings.stream, settings, time.monotonic, lambda frame, _: pictures.append(frame.picture))
    reader.start()
    try:
        yield pictures
    finally:
        reader.closing.set()


def wait_until(holds):
    deadline_s = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline_s
        time.sleep(0.01)


@contextmanager
def rtsp_relay(port, spoil):
    """Yields a port that leads to `port`. `spoil(number, packet)` gives each RTP packet's replacement, or None."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as server:
                threading.Thread(target=self._up, args=(server,), daemon=True).start()
                incoming, numbers = server.makefile("rb"), itertools.count()
                while first := incoming.read(1):
                    if first != b"$":  # the text of RTSP itself, which holds no dollar here
                        self.request.sendall(first)
                        continue
                    channel, packet = incoming.read(1), incoming.read(int.from_bytes(incoming.read(2)))
                    if packet := spoil(next(numbers), packet) if channel == b"\0" else packet:
                        self.request.sendall(first + channel + len(packet).to_bytes(2) + packet)

        def _up(self, server):
            with suppress(OSError):
                while data := self.request.recv(4096):
                    server.sendall(data)
                server.shutdown(socket.SHUT_RDWR)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield relay.server_address[1]
        finally:
            relay.shutdown()
