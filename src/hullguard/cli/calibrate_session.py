"""The calibration commands' dialogue: progress, advice, the figures, and the file."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from hullguard.cli.terminal import console, log_shown, progress_bar, stop_requests
from hullguard.core.arrays import Size
from hullguard.core.paths import whole_file
from hullguard.errors import CalibrationError, printable
from hullguard.room.calibration.formats import read_calibration
from hullguard.room.camera import Camera
from hullguard.room.camera_settings import CameraSettings
from hullguard.room.discovery import same_name
from hullguard.tools.calibrate import floor
from hullguard.tools.calibrate.capture import BoardCapture
from hullguard.tools.calibrate.footage import Search
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.quality import MIN_COVERAGE, MIN_SHARED, coverage, size_error
from hullguard.tools.calibrate.solve import Result
from hullguard.tools.calibrate.writer import anipose_text

ADVICE_EVERY_S = 5.0


def known_cameras(path: Path, sources: Mapping[str, CameraSettings]) -> dict[str, Camera]:
    """Every camera of a calibration; those with a source go by that source's name."""
    cameras = {camera.name: camera for camera in read_calibration(path)}
    renamed = {}
    for name in sources:
        if len(matches := same_name(name, list(cameras))) != 1:
            raise CalibrationError(f"{path} has no camera {name!r}. Name the footage after {', '.join(cameras)}.")
        renamed[matches[0]] = name
    return {renamed.get(old, old): replace(camera, name=renamed.get(old, old)) for old, camera in cameras.items()}


def still_missing(take: BoardCapture, known: Mapping[str, Camera], only: str | None = None) -> str:
    """`only` is the one camera that is redone."""
    instants, wants = take.instants(), []
    for name in [only] if only else take.names:
        if name not in take.sizes_wh:
            wants.append(f"{name}: no picture yet")
            continue
        share, parts = coverage([views[name] for views in instants if name in views], take.sizes_wh[name])
        if share < MIN_COVERAGE and name not in known:
            wants.append(f"{name}: {share:.0%} covered, show the board at the {parts}")
        # Twice the least, since some are held out.
        if (shared := sum(name in views and len(views) > 1 for views in instants)) < 2 * MIN_SHARED:
            wants.append(f"{name}: {shared} of {2 * MIN_SHARED} pauses shared with another camera")
    last_step = "Press Ctrl-C." if only else f"{floor.ADVICE} Then press Ctrl-C."
    return "\n".join(wants) or f"Enough pauses. {last_step}"


def floor_missing(take: BoardCapture, _: Mapping[str, Camera]) -> str:
    return "The board lies still. Press Ctrl-C." if take.rests() else floor.ADVICE


def gather(
    folder: Path,
    board: Board,
    sources: dict[str, CameraSettings],
    known: Mapping[str, Camera],
    seconds: float,
    device_size_wh: Size = (1280, 720),
    advice: Callable[[BoardCapture, Mapping[str, Camera]], str] = still_missing,
) -> BoardCapture:
    advice_due_s = time.monotonic() + ADVICE_EVERY_S
    with stop_requests() as stop, log_shown(with_times=False), progress_bar() as progress:
        task = progress.add_task("Looking for the board", total=None)

        def tell(take: BoardCapture) -> None:
            nonlocal advice_due_s
            progress.update(task, advance=1, description=f"{', '.join(take.names)}: board in {len(take.holds)} places")
            if not take.synchronised and time.monotonic() > advice_due_s:
                advice_due_s = time.monotonic() + ADVICE_EVERY_S
                console.print(f"{advice(take, known)}\n")

        return Search(folder, board, list(known.values()), device_size_wh).run(sources, seconds, stop, tell)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The solver knows of no files."""
    try:
        yield
    except CalibrationError as error:
        raise CalibrationError(f"{path}: {error.args[0]}", *error.args[1:]) from None


def conclude(result: Result, output: Path, accept: bool) -> None:
    width = max(map(len, ["camera", *result.cameras]))
    qualities = {quality.name: quality for quality in result.qualities}
    print(f"{'camera':{width}}     x m    y m    z m  error px  covered  tilt  shared  doubt mm")
    for name, camera in result.cameras.items():
        row = f"{name:{width}} " + "".join(f"{value:7.2f}" for value in camera.position_m)
        if own := qualities.get(name):
            row += f"{own.error_px:10.2f}{own.coverage:9.0%}{own.tilt_deg:6.0f}{own.shared:8}{own.doubt_m * 1e3:10.1f}"
        print(row)
    if result.held_out:
        print(f"In {len(result.held_out)} check views the board's size is off by {size_error(result.held_out):.2%}.")
    problems = result.problems()
    if problems and not accept:
        raise CalibrationError(f"{output} was not written. Mend this, or pass --accept:", *problems)
    for problem in problems:
        console.print(f"warning: {problem}")
    with whole_file(output) as file:
        file.write(anipose_text(result.cameras.values()).encode(errors="replace"))
    shown = printable(output)
    print(f"Wrote {shown}. Check one camera's height (z) with a tape measure: only that shows a wrong --square-mm.")
