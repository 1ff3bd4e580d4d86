"""`hullguard run` and `hullguard demo`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from hullguard.cli.options import (
    Frames,
    Json,
    Maps,
    Method,
    NoCameraViews,
    Overwrite,
    Video,
    View,
    ViewHost,
    ViewPort,
    view_options,
)

DEMO_ROOM = Path(__file__).parents[1] / "demo"
SILHOUETTES_HELP = (
    "builtin (the default), mog2, yolo:FILE, yolact:FILE, ssd:FILE, huggingface:NAME, masks:PATH or python:FILE:CLASS."
)


def run(
    room: Annotated[Path, Argument(metavar="ROOM", help="A room file, or a folder with footage and a calibration.")],
    json: Json = False,
    video: Video = None,
    maps: Maps = None,
    record: Annotated[Path | None, Option(metavar="FOLDER", help="Record to MCAP files, without pictures.")] = None,
    drive: Annotated[bool, Option("--drive", help="Send a recording's verdicts to ROS and Modbus, not stop.")] = False,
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
    run_session(loaded, Outputs(json, video, maps, overwrite, viewing, drive), frames)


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
    from hullguard.core.paths import unused
    from hullguard.room.room import Room

    viewing = view_options(view, view_host, view_port, no_camera_views)
    default = Path("hullguard-demo.mp4")
    if not (video or view):
        video = default if overwrite else unused(default)
    run_session(Room.load(DEMO_ROOM), Outputs(json, video, maps, overwrite, viewing), frames)


def given(**options: Any) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, {})}


def parse_classes(listed: str) -> list[str | int]:
    words = [word.strip() for word in listed.split(",")]
    return [int(word) if word.isdecimal() else word for word in words if word]
