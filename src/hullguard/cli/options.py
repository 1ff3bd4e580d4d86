"""Options that several commands share."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

VIEW_HOST, VIEW_PORT = "127.0.0.1", 8470
MAX_COUNT = 10**9


class Method(StrEnum):
    FUSION = "fusion"
    VOTE = "vote"


Json = Annotated[bool, Option("--json", help="Print one JSON object per frame set, and nothing else, on stdout.")]
Video = Annotated[Path | None, Option(metavar="FILE", help="Write an MP4 of the views and the map.")]
Maps = Annotated[Path | None, Option(metavar="FOLDER", help="Write each map as .npz and .ply.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Frames = Annotated[int | None, Option(min=1, max=MAX_COUNT, metavar="N", help="Stop after N frame sets.")]
View = Annotated[bool, Option("--view", help="Show the room in the browser, until Ctrl-C.")]
ViewHost = Annotated[
    str | None, Option(metavar="ADDRESS", help=f"Where the viewer listens. It has no login. [default: {VIEW_HOST}]")
]
ViewPort = Annotated[
    int | None, Option(min=0, max=65535, metavar="PORT", help=f"0 picks a free one. [default: {VIEW_PORT}]")
]
NoCameraViews = Annotated[bool, Option("--no-camera-views", help="Send the viewer no pictures or silhouettes.")]


@dataclass(frozen=True)
class ViewOptions:
    host: str
    port: int
    camera_views: bool


def view_options(view: bool, host: str | None, port: int | None, no_camera_views: bool) -> ViewOptions | None:
    if view:
        return ViewOptions(host or VIEW_HOST, VIEW_PORT if port is None else port, not no_camera_views)
    if host or port is not None or no_camera_views:
        raise BadParameter("--view-host, --view-port and --no-camera-views belong to the viewer: add --view.")
    return None
