"""Cyclone DDS opens its receiving sockets on every interface, whichever it is told to use. This confines them."""

import socket
import sys
from collections.abc import Iterator
from pathlib import Path

from hullguard.errors import HullguardError

_FIRST_PORT, _PORTS_PER_DOMAIN = 7400, 250


def receiving_sockets(domain: int) -> Iterator[socket.socket]:
    """This process's UDP sockets on the ports of a DDS domain that are bound to no address."""
    first_port = _FIRST_PORT + _PORTS_PER_DOMAIN * domain
    for entry in Path("/proc/self/fd").iterdir():
        # Most are no socket, and other threads may close theirs meanwhile.
        try:
            if not entry.is_socket():
                continue
            duplicate = socket.dup(int(entry.name))
        except OSError:
            continue
        with socket.socket(fileno=duplicate) as found:
            if (found.family, found.type) == (socket.AF_INET, socket.SOCK_DGRAM):
                address, port = found.getsockname()
                if address == "0.0.0.0" and first_port <= port < first_port + _PORTS_PER_DOMAIN:
                    yield found


def confine(domain: int) -> None:
    confined = False
    try:
        for found in receiving_sockets(domain) if sys.platform == "linux" else ():
            found.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
            confined = True
    except OSError:
        confined = False
    if not confined:
        raise HullguardError(
            "ROS 2 can be kept to this machine only on Linux 5.7 or later. To accept ports that are open to the "
            'network, give the interface "127.0.0.1" and the peer "127.0.0.1".'
        )
