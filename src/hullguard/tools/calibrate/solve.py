"""From sightings of the board to cameras in a room, with the evidence for them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hullguard.errors import CalibrationError
from hullguard.geometry.lens import Lens
from hullguard.room.camera import Camera
from hullguard.tools.calibrate.bundle import adjust
from hullguard.tools.calibrate.capture import BoardCapture
from hullguard.tools.calibrate.finder import Views
from hullguard.tools.calibrate.floor import Measured, measure, on_the_floor
from hullguard.tools.calibrate.lenses import first_lens, thinned
from hullguard.tools.calibrate.linking import link, place_board
from hullguard.tools.calibrate.pattern import Board
from hullguard.tools.calibrate.quality import CameraQuality, coverage, size_problems, tilt_deg

MIN_VIEWS = 4
HOLD_OUT_EVERY = 5
MOST_ALIKE = 80  # instants that are kept for each set of cameras that saw the board together


@dataclass(frozen=True, eq=False)
class Result:
    cameras: dict[str, Camera]
    qualities: list[CameraQuality]
    held_out: list[Measured] | None  # boards that the fit never saw; None where only scale and floor were sought

    def problems(self) -> list[str]:
        of_size = [] if self.held_out is None else size_problems(self.held_out)
        return [problem for quality in self.qualities for problem in quality.problems()] + of_size


def solve_rig(board: Board, take: BoardCapture, lenses: Mapping[str, Lens], fisheyes: Collection[str] = ()) -> Result:
    """Cameras in the frame of the first one. `lenses` are those that are known, and are kept."""
    instants = _enough(board, take, take.names)
    cameras = {}
    for name in take.names:
        own = [views[name] for views in instants if name in views]
        lens = lenses.get(name) or first_lens(board, own, take.sizes_wh[name], name in fisheyes)
        cameras[name] = Camera(name, lens, np.eye(3), np.zeros(3))
    return _refined(board, cameras, take.names[:1], instants, cameras.keys() - lenses.keys())


def solve_room(
    board: Board, take: BoardCapture, lenses: Mapping[str, Lens], fisheyes: Collection[str], thickness_m: float
) -> Result:
    rig = solve_rig(board, take, lenses, fisheyes)
    try:
        return replace(rig, cameras=on_the_floor(board, rig.cameras, take.rests(), take.instants(), thickness_m))
    except CalibrationError as error:  # a poor rig may be the cause, and one new take should mend everything
        raise CalibrationError(*error.args, *rig.problems()) from None


def solve_one(board: Board, take: BoardCapture, cameras: Mapping[str, Camera], name: str) -> Result:
    """A new pose for one camera. Its lens, and all else, stay as they are."""
    instants = [views for views in _enough(board, take, [name]) if len(views) > 1]
    helpers = [other for other in cameras if other != name and any(other in views for views in instants)]
    if not helpers:
        raise CalibrationError(f"no other camera saw the board together with {name}. Pause where two see it.")
    result = _refined(board, {other: cameras[other] for other in [*helpers, name]}, helpers, instants, ())
    # The helpers were linked before, so only their error counts: it tells of a second knocked camera.
    qualities = [replace(quality, new_pose=quality.name == name) for quality in result.qualities]
    return Result({**cameras, name: result.cameras[name]}, qualities, result.held_out)


def solve_floor(board: Board, take: BoardCapture, cameras: Mapping[str, Camera], thickness_m: float) -> Result:
    """The same rig, in metres and on the floor."""
    instants = take.instants()
    if not (unscaled := measure(board, cameras, instants)):
        raise CalibrationError(f"no two cameras saw the board ({board.options}) together. Lay it where they do.")
    units_per_m = float(np.median([held.size for held in unscaled]))
    scaled = {name: replace(c, translation_m=c.translation_m / units_per_m) for name, c in cameras.items()}
    placed = on_the_floor(board, scaled, take.rests(), instants, thickness_m)
    # With every camera fixed, the error tells whether the calibration fits this footage at all.
    shared = [views for views in instants if len(views) > 1]
    qualities = _refined(board, placed, list(placed), shared, ()).qualities
    return Result(placed, [replace(quality, new_pose=False) for quality in qualities], None)


def _enough(board: Board, take: BoardCapture, names: Sequence[str]) -> list[Views]:
    instants = take.instants()
    for name in names:
        if name not in take.sizes_wh:
            raise CalibrationError(f"camera {name!r} gave no picture. Check its source.")
        if (count := sum(name in views for views in instants)) < MIN_VIEWS:
            raise CalibrationError(
                f"camera {name!r} saw the board in {count} places, and needs at least {MIN_VIEWS}. Is it this board: "
                f"{board.options}? Is it near enough for a square to span 20 pixels, and is the picture not mirrored?"
            )
    return instants


def _split(instants: Sequence[Views]) -> tuple[list[Views], list[Views]]:
    """Those to fit and those to hold out. A rare pairing of cameras loses nothing to the thinning."""
    groups: dict[frozenset[str], list[Views]] = {}
    for views in instants:
        groups.setdefault(frozenset(views), []).append(views)
    kept = [views for group in groups.values() for views in thinned(group, MOST_ALIKE)]
    held_out = [views for views in kept if len(views) > 1][HOLD_OUT_EVERY - 1 :: HOLD_OUT_EVERY]
    return [views for views in kept if not any(views is other for other in held_out)], held_out


def _refined(
    board: Board,
    cameras: Mapping[str, Camera],
    fixed: Sequence[str],
    instants: Sequence[Views],
    new_lenses: Collection[str],
) -> Result:
    fitted, held_out = _split(instants)
    linked = link(board, cameras, fixed, fitted)
    placed = [(views, at) for views in fitted if (at := place_board(board, linked, views)) is not None]
    fitted = [views for views, _ in placed]
    seeing = {name: camera for name, camera in linked.items() if any(name in views for views in fitted)}
    fit = adjust(board, seeing, fitted, np.array([at for _, at in placed]), cameras.keys() - set(fixed), new_lenses)
    qualities = []
    for name, camera in fit.cameras.items():
        own = [number for number, views in enumerate(fitted) if name in views]
        qualities.append(
            CameraQuality(
                name,
                camera.size_wh,
                fit.error_px[name],
                sum(len(fitted[number]) > 1 for number in own),
                fit.doubt_m[name],
                *coverage([fitted[number][name] for number in own], camera.size_wh),
                tilt_deg(fit.T_room_boards[own, :3, 2]),
                name in new_lenses,
            )
        )
    return Result(fit.cameras, qualities, measure(board, linked | fit.cameras, held_out))
