"""Real live cameras on loopback: mediamtx with H.264 publishers, and a server of MJPEG over HTTP."""

import base64
import hashlib
import json
import shutil
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import av
import cv2

USERNAME, PASSWORD = "viewer", "s3c@ret#w/or%d"
NO_MEDIAMTX = "needs mediamtx on the PATH: micromamba create -p DIR -c conda-forge mediamtx"


def has_mediamtx():
    return shutil.which("mediamtx") is not None


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def rtsp_server(folder, port):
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
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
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
def mjpeg_server(picture, fps):
    """Serves `picture(name)` at /name, behind the password. Yields the port."""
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
                    data = cv2.imencode(".jpg", picture(self.path[1:])[..., ::-1])[1].tobytes()
                    head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(data)}\r\n\r\n"
                    self.wfile.write(head.encode() + data + b"\r\n")

        def log_message(self, *_):
            """Quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Camera) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            closing.set()
            server.shutdown()
