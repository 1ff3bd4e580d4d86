"""`hullguard camera`."""

from pathlib import Path
from typing import Annotated

from typer import Argument


def camera(
    room: Annotated[Path, Argument(metavar="ROOM", help="The same room file as on the fusing computer.")],
    names: Annotated[list[str], Argument(metavar="CAMERA...", help="The cameras that this computer serves.")],
) -> None:
    """On a camera's own computer: find its silhouettes, and send them."""
    from hullguard.cli.terminal import log_shown, stop_requests
    from hullguard.room.room import Room
    from hullguard.runtime.sender import Sender

    with log_shown(with_times=True):
        sender = Sender(Room.load(room), names)
        with stop_requests() as stop:
            sender.run(stop)
