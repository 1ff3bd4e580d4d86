"""`hullguard calibrate`."""

import re
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option, Typer

from hullguard.cli.options import Overwrite
from hullguard.errors import printable

app = Typer(no_args_is_help=True, rich_markup_mode=None, help="Calibrate cameras with a printed board, and measure.")

SQUARES, SQUARE_MM, DICTIONARY, LIVE_S = "7x5", 110.0, "4x4_50", 600.0
Folder = Annotated[Path, Argument(metavar="FOLDER", help="Footage named after the cameras, or a room.toml of sources.")]
Squares = Annotated[str, Option(metavar="COLUMNSxROWS", help="The board's squares.")]
SquareMm = Annotated[float, Option(metavar="MM", help="The side of a square, as measured on the print.")]
Dictionary = Annotated[str, Option(metavar="NAME", help="The ArUco markers.")]
ThicknessMm = Annotated[float, Option(min=0, max=200, metavar="MM", help="The print's height when on the floor.")]
Seconds = Annotated[float, Option(min=1, metavar="S", help="How long to watch live cameras; Ctrl-C ends it sooner.")]
Output = Annotated[Path | None, Option(metavar="FILE", help="[default: FOLDER/calibration.toml]")]
Accept = Annotated[bool, Option("--accept", help="Write the calibration even if it fails a check.")]
Existing = Annotated[Path, Option(metavar="FILE", help="The calibration to start from.")]


def _free_output(folder: Path, output: Path | None, overwrite: bool) -> Path:
    from hullguard.core.paths import refuse_to_overwrite

    output = output or folder / "calibration.toml"
    refuse_to_overwrite(output, overwrite)
    return output


def _check_names(wanted: list[str], names: list[str]) -> None:
    for name in wanted:
        if name not in names:
            raise BadParameter(f"there is no camera {name!r}. Choose from {', '.join(names)}.")


@app.command()
def board(
    file: Annotated[Path, Argument(metavar="FILE.pdf")],
    squares: Squares = SQUARES,
    square_mm: SquareMm = SQUARE_MM,
    dictionary: Dictionary = DICTIONARY,
    overwrite: Overwrite = False,
) -> None:
    """Write the board to print."""
    from hullguard.core.paths import refuse_to_overwrite, whole_file
    from hullguard.tools.calibrate.pattern import MARGIN_M, Board

    if file.suffix.lower() != ".pdf":
        raise BadParameter(f"{file}: the name must end in .pdf.")
    pattern = Board.parse(squares, square_mm, dictionary)
    refuse_to_overwrite(file, overwrite)
    with whole_file(file) as written:
        written.write(pattern.pdf())
    width, height = (count * square_mm + 2000 * MARGIN_M for count in (pattern.columns, pattern.rows))
    shown = printable(file)
    print(f"Wrote {shown}, {width:g} x {height:g} mm. Print it at 100%, glue it to a flat panel and measure a square.")


@app.command()
def cameras(
    folder: Folder,
    squares: Squares = SQUARES,
    square_mm: SquareMm = SQUARE_MM,
    dictionary: Dictionary = DICTIONARY,
    thickness_mm: ThicknessMm = 0.0,
    fisheye: Annotated[list[str] | None, Option(metavar="CAMERA", help="Use the fisheye model. Repeatable.")] = None,
    lenses: Annotated[Path | None, Option(metavar="FILE", help="Keep the lenses of this calibration.")] = None,
    usb_size: Annotated[str, Option(metavar="WxH", help="The size to ask of USB cameras.")] = "1280x720",
    seconds: Seconds = LIVE_S,
    output: Output = None,
    overwrite: Overwrite = False,
    accept: Accept = False,
) -> None:
    """Find lenses, poses, scale and floor."""
    from hullguard.cli import calibrate_session as session
    from hullguard.tools.calibrate import footage, pattern, solve

    if not (size := re.fullmatch(r"([1-9]\d{1,4})x([1-9]\d{1,4})", usb_size)):
        raise BadParameter(f"--usb-size {usb_size}: give a width and a height, such as 1920x1080.")
    printed, sources = pattern.Board.parse(squares, square_mm, dictionary), footage.sources_of(folder)
    _check_names(fisheye or [], list(sources))
    output = _free_output(folder, output, overwrite)
    known = session.known_cameras(lenses, sources) if lenses else {}
    take = session.gather(folder, printed, sources, known, seconds, (int(size[1]), int(size[2])))
    kept = {name: camera.lens for name, camera in known.items()}
    with session.naming(folder):
        result = solve.solve_room(printed, take, kept, fisheye or (), thickness_mm / 1000)
    session.conclude(result, output, accept)


@app.command()
def redo(
    folder: Folder,
    camera: Annotated[str, Argument(metavar="CAMERA", help="The one that was knocked.")],
    calibration: Existing,
    squares: Squares = SQUARES,
    square_mm: SquareMm = SQUARE_MM,
    dictionary: Dictionary = DICTIONARY,
    seconds: Seconds = LIVE_S,
    output: Output = None,
    overwrite: Overwrite = False,
    accept: Accept = False,
) -> None:
    """Find one camera's pose again, and keep all else."""
    from hullguard.cli import calibrate_session as session
    from hullguard.tools.calibrate import footage, pattern, solve

    printed, sources = pattern.Board.parse(squares, square_mm, dictionary), footage.sources_of(folder)
    _check_names([camera], list(sources))
    output = _free_output(folder, output, overwrite)
    known = session.known_cameras(calibration, sources)
    take = session.gather(folder, printed, sources, known, seconds, advice=partial(session.still_missing, only=camera))
    with session.naming(folder):
        result = solve.solve_one(printed, take, known, camera)
    session.conclude(result, output, accept)


@app.command()
def floor(
    folder: Folder,
    calibration: Existing,
    squares: Squares = SQUARES,
    square_mm: SquareMm = SQUARE_MM,
    dictionary: Dictionary = DICTIONARY,
    thickness_mm: ThicknessMm = 0.0,
    seconds: Seconds = LIVE_S,
    output: Output = None,
    overwrite: Overwrite = False,
    accept: Accept = False,
) -> None:
    """Give floor and scale to a calibration that has none."""
    from hullguard.cli import calibrate_session as session
    from hullguard.tools.calibrate import footage, pattern, solve

    printed, sources = pattern.Board.parse(squares, square_mm, dictionary), footage.sources_of(folder)
    output = _free_output(folder, output, overwrite)
    known = session.known_cameras(calibration, sources)
    take = session.gather(folder, printed, sources, known, seconds, advice=session.floor_missing)
    with session.naming(folder):
        result = solve.solve_floor(printed, take, known, thickness_mm / 1000)
    session.conclude(result, output, accept)


@app.command()
def measure(
    room: Annotated[Path, Argument(metavar="ROOM", help="A calibrated room.")],
    page: Annotated[Path, Argument(metavar="PAGE.html")],
    at: Annotated[float, Option(min=0, metavar="S", help="The instant of a recording to show.")] = 0.0,
    overwrite: Overwrite = False,
) -> None:
    """Write a page that measures furniture and points by clicks in two views."""
    from hullguard.core.paths import refuse_to_overwrite, whole_file
    from hullguard.room.room import Room
    from hullguard.tools.calibrate.measure_page import measure_page, snapshot

    refuse_to_overwrite(page, overwrite)
    loaded = Room.load(room)
    content = measure_page(loaded, snapshot(loaded, at))
    with whole_file(page) as file:
        file.write(content)
    print(f"Wrote {printable(page)}. Open it in a browser.")


@app.command()
def robot(points: Annotated[Path, Argument(metavar="POINTS.csv", help="Points in both frames, in metres.")]) -> None:
    """Print a robot's base, from four or more touched or seen points."""
    from hullguard.tools.calibrate.robot_base import base_line

    print(base_line(points))
