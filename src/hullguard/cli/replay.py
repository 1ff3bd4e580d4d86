"""`hullguard replay`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hullguard.cli.options import (
    Frames,
    Json,
    Maps,
    NoCameraViews,
    Overwrite,
    Video,
    View,
    ViewHost,
    ViewPort,
    view_options,
)
from hullguard.errors import HullguardError, printable


def replay(
    recording: Annotated[Path, Argument(metavar="FILE", help="An .mcap file of a run; of a folder, its newest.")],
    compute: Annotated[bool, Option("--compute", help="Compute the maps again, and compare the verdicts.")] = False,
    json: Json = False,
    video: Video = None,
    maps: Maps = None,
    overwrite: Overwrite = False,
    frames: Frames = None,
    view: View = False,
    view_host: ViewHost = None,
    view_port: ViewPort = None,
    no_camera_views: NoCameraViews = False,
) -> None:
    """Show a recording, or compute it again."""
    from hullguard.cli.session import Outputs, show_replay
    from hullguard.cli.terminal import console
    from hullguard.io.recording.replay import Replay, newest_recording

    viewing = view_options(view, view_host, view_port, no_camera_views)
    if recording.is_dir():
        recording = newest_recording(recording)
        console.print(printable(f"File     {recording}, the newest in its folder"))
    played = Replay(recording, compute)
    show_replay(played, Outputs(json, video, maps, overwrite, viewing), frames)
    if times_s := played.differences:
        raise HullguardError(f"{recording}: {len(times_s)} maps came out differently, the first at {times_s[0]:.3f} s.")
    if compute:
        console.print("Computed again, every map and verdict is as recorded.")
