"""Tells systemd that maps are being made, so that it restarts a guard that hangs."""

import socket
import time
from contextlib import suppress

from hullguard.io.cycle import Cycle

_PERIOD_S = 0.25


class SystemdLink:
    def __init__(self, notify_socket: str) -> None:
        self._address = "\0" + notify_socket[1:] if notify_socket.startswith("@") else notify_socket
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.setblocking(False)
        self._due_s = 0.0

    def offer(self, cycle: Cycle) -> None:
        if not cycle.halted and time.monotonic() >= self._due_s:
            self._due_s = time.monotonic() + _PERIOD_S
            self._send(b"READY=1\nWATCHDOG=1")

    def close(self) -> None:
        self._send(b"STOPPING=1")
        self._socket.close()

    def _send(self, state: bytes) -> None:
        with suppress(OSError):
            self._socket.sendto(state, self._address)
