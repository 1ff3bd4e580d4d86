"""`hullguard run` and `hullguard demo`."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option

DEMO_ROOM = Path(__file__).parents[1] / "demo"
VIEW_HOST, VIEW_PORT = "127.0.0.1", 8470
SILHOUETTES_HELP = (
    "builtin (the default), mog2, yolo:FILE, yolact:FILE, ssd:FILE, huggingface:NAME, masks:PATH or python:FILE:CLASS."
)


class Method(StrEnum):
    FUSION = "fusion"
    VOTE = "vote"


Json = Annotated[bool, Option("--json", help="Print one JSON object per frame set, and nothing else, on stdout.")]
Video = Annotated[Path | None, Option(metavar="FILE", help="Write an MP4 of the views and the map.")]
Maps = Annotated[Path | None, Option(metavar="FOLDER", help="Write each map as .npz and .ply.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
Frames = Annotated[int | None, Option(min=1, metavar="N", help="Stop after N frame sets.")]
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


def run(
    room: Annotated[Path, Argument(metavar="ROOM", help="A room file, or a folder with footage and a calibration.")],
    json: Json = False,
    video: Video = None,
    maps: Maps = None,
    record: Annotated[Path | None, Option(metavar="FOLDER", help="Record to MCAP files, without pictures.")] = None,
    overwrite: Overwrite = False,
    frames: Frames = None,
    view: View = False,
    view_host: ViewHost = None,
    view_port: ViewPort = None,
    no_camera_views: NoCameraViews = False,
    method: Annotated[Method | None, Option(help="fusion (the default), or the paper's vote.")] = None,
    silhouettes: Annotated[str | None, Option(metavar="SPEC", help=SILHOUETTES_HELP)] = None,
    classes: Annotated[str | None, Option(metavar="LIST", help="What to map, such as person,dog or 0,16.")] = None,
    confidence: Annotated[float | None, Option(help="The confidence from which a pixel is a person.")] = None,
    device: Annotated[str | None, Option(metavar="NAME", help="For the network: auto, cpu, cuda or cuda:N.")] = None,
    min_cameras: Annotated[int | None, Option(help="Vote: the cameras that must agree.")] = None,
    dilate_2d: Annotated[int | None, Option("--dilate-2d", metavar="PX", help="Vote: grow the silhouettes.")] = None,
    dilate_3d: Annotated[int | None, Option("--dilate-3d", metavar="VOXELS", help="Vote: grow the map.")] = None,
) -> None:
    """Map the people in a room."""
    from hullguard.cli.session import Outputs, run_session
    from hullguard.errors import HullguardError
    from hullguard.room.room import Room
    from hullguard.room.silhouette_settings import silhouette_override

    viewing = view_options(view, view_host, view_port, no_camera_views)
    vote = given(min_cameras=min_cameras, dilate_2d_px=dilate_2d, dilate_3d_voxels=dilate_3d)
    source = given(confidence=confidence, device=device, classes=None if classes is None else parse_classes(classes))
    if silhouettes is not None:
        source = silhouette_override(silhouettes) | source
    recording = given(folder=record and record.absolute())
    loaded = Room.load(room, **given(record=recording, method=method and method.value, vote=vote, silhouettes=source))
    if vote and loaded.settings.method != "vote":
        raise HullguardError(
            "--min-cameras, --dilate-2d and --dilate-3d belong to the paper's method: add --method vote."
        )
    run_session(loaded, Outputs(json, video, maps, overwrite, viewing), frames)


def demo(
    video: Annotated[Path | None, Option(metavar="FILE", help="[default without --view: hullguard-demo.mp4]")] = None,
    json: Json = False,
    maps: Maps = None,
    overwrite: Overwrite = False,
    frames: Frames = None,
    view: View = False,
    view_host: ViewHost = None,
    view_port: ViewPort = None,
    no_camera_views: NoCameraViews = False,
) -> None:
    """Map the built-in clip of an X-ray room, and make a video of it or show it in the browser."""
    from hullguard.cli.session import Outputs, run_session
    from hullguard.outputs.paths import unused
    from hullguard.room.room import Room

    viewing = view_options(view, view_host, view_port, no_camera_views)
    default = Path("hullguard-demo.mp4")
    if not (video or view):
        video = default if overwrite else unused(default)
    run_session(Room.load(DEMO_ROOM), Outputs(json, video, maps, overwrite, viewing), frames)


def view_options(view: bool, host: str | None, port: int | None, no_camera_views: bool) -> ViewOptions | None:
    if view:
        return ViewOptions(host or VIEW_HOST, VIEW_PORT if port is None else port, not no_camera_views)
    if host or port is not None or no_camera_views:
        raise BadParameter("--view-host, --view-port and --no-camera-views belong to the viewer: add --view.")
    return None


def given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, {})}


def parse_classes(listed: str) -> list[str | int]:
    words = [word.strip() for word in listed.split(",")]
    return [int(word) if word.isdecimal() else word for word in words if word]
