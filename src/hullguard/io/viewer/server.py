"""Serves the page and its feed. It is handed cycles and never the guard, so a browser can't command anything."""

import errno
import ipaddress
import logging
import secrets
import socket
import sys
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, Self
from urllib.parse import parse_qsl, urlsplit

from hullguard.errors import OutputError
from hullguard.io.viewer.feeds import Feed, LiveFeed, Question, RecordedFeed
from hullguard.io.viewer.packing import Packer, as_json
from hullguard.room.room import Room

_PAGE = Path(__file__).parent / "page"
_JSON, _TEXT = "application/json", "text/plain"
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Viewer:
    """Listens from when it is made, and answers inside `with`. Write cycles to its `feed`."""

    def __init__(self, room: Room, host: str, port: int, *, live: bool, camera_views: bool = True) -> None:
        packer = Packer(room, camera_views)
        self.feed: Feed = LiveFeed(packer) if live else RecordedFeed(packer)
        self._run = secrets.token_hex(8)  # tells a page that Hullguard was restarted, perhaps on another room
        self._names = {"localhost", host.lower()}
        self._files = {
            f"/{path.name}": (_TYPES[path.suffix], path.read_bytes())
            for path in _PAGE.iterdir()
            if path.suffix in _TYPES
        }
        self._files["/"] = self._files["/index.html"]
        self._files["/room"] = _JSON, as_json({**packer.room(), "live": live, "run": self._run})
        try:
            self._server = _Server(host, port, self)
        except (OSError, TypeError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
                raise OutputError(f"The viewer's port {port} is taken. Choose another with --view-port.") from None
            raise OutputError(
                f"The viewer can't listen on {host!r}, port {port} ({error}). "
                "Give an address of this computer with --view-host, and a port from 1024 up with --view-port."
            ) from None
        bound, self.port = self._server.socket.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.private = address.is_loopback
        shown = "localhost" if address.is_unspecified else f"[{address}]" if address.version == 6 else address
        self.url = f"http://{shown}:{self.port}/"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.2,), name="hullguard-view", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def respond(self, host_header: str, target: str) -> tuple[HTTPStatus, str, bytes]:
        if not self._is_own(host_header):
            return HTTPStatus.FORBIDDEN, _TEXT, b"Open the viewer by its IP address, or by the name in --view-host."
        path, _, query = target.partition("?")
        if path in self._files:
            return HTTPStatus.OK, *self._files[path]
        if path != "/state":
            return HTTPStatus.NOT_FOUND, _TEXT, b"The viewer has no such page."
        try:
            question = Question(**{key: int(value) for key, value in parse_qsl(query)})
        except (TypeError, ValueError):
            return HTTPStatus.BAD_REQUEST, _TEXT, b"Give scene, wanted and marks as whole numbers."
        answer = self.feed.answer(question)
        state = as_json({**answer.state, "run": self._run})
        return HTTPStatus.OK, _JSON, b'{"state":%b,"scene":%b}' % (state, answer.scene or b"null")

    def _is_own(self, host_header: str) -> bool:
        """Another site can point a name of its own at this computer, but it can't do that with a bare address."""
        try:
            name = urlsplit(f"//{host_header}").hostname or ""
            return name in self._names or ipaddress.ip_address(name).is_loopback or not self.private
        except ValueError:
            return False


class _Server(ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = sys.platform != "win32"  # where it would let two servers share a port
    request_queue_size = 32

    def __init__(self, host: str, port: int, viewer: Viewer) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.viewer, self.closed = viewer, False
        super().__init__((host, port), _Handler)

    def server_close(self) -> None:
        self.closed = True
        super().server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        logging.getLogger("hullguard").error("The viewer could not answer: %s", sys.exception())


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"  # one connection and one thread serve all of a page's questions
    disable_nagle_algorithm = True
    timeout = 10

    def handle(self) -> None:
        with suppress(ConnectionError):  # a tab was closed
            super().handle()

    def do_GET(self) -> None:
        if self.server.closed:
            self.close_connection = True
            return
        status, kind, body = self.server.viewer.respond(self.headers.get("Host", ""), self.path)
        self.send_response(status)
        for name, value in {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body), **_HEADERS}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Ten lines a second would bury the guard's own log."""
