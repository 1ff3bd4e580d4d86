"""Whether each piece of declared furniture still stands where the room file says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.arrays import Ints
from hullguard.core.observation import NO_EMPTY_VIEW, UNKNOWN
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, at_least, union
from hullguard.mapping import parameters
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.outline import Witnessed
from hullguard.mapping.view import CameraView
from hullguard.perception.parameters import FAINT_LEVEL, MIN_CAMERAS
from hullguard.room.grid import Grid
from hullguard.room.obstacle import Obstacle
from hullguard.room.room import Room

_MIN_PIXELS, _MAX_PIXELS = 30, 300


@dataclass(frozen=True)
class Whereabouts:
    loose: bool  # it may not be where it is taken to be, so people may be in its place
    absent: bool = False  # from the empty views
    changed: bool = False  # its place looks different from them
    contrary_maps: int = 0  # in a row

    @property
    def present(self) -> bool:
        """What has come to a vacant place may be anything, until an operator confirms the room."""
        return not (self.absent or self.changed)


@dataclass(frozen=True, eq=False)
class _Piece:
    obstacle: Obstacle
    box: Voxels
    pixels: dict[str, Ints]  # by camera, the flat indices of those that show it
    lower: dict[str, Ints]  # some of them. The upper half changes with whatever is laid on it


class Furniture:
    """Hiding is the safe mistake, and being solid the dangerous one. So a piece is slow to stop the one, and quick to
    stop the other."""

    def __init__(self, room: Room, views: Mapping[str, CameraView]) -> None:
        self._shape, self._reach = room.grid.shape, room.grid.steps(parameters.ARM_REACH_M)
        self._fixed = [obstacle for obstacle in room.obstacles if obstacle.kind not in ("furniture", "bed")]
        parts = [part for its in room.obstacles if its not in self._fixed for part in _parts(its, room.grid)]
        self._pieces = [_piece(part, views, room.grid) for part in parts]
        self.state = [Whereabouts(part.movable) for part in parts]

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return *self._fixed, *(piece.obstacle for piece in self._those(lambda its: its.present))

    @property
    def findings(self) -> list[str]:
        gone = [piece.obstacle for piece in self._those(lambda its: not its.present) if not piece.obstacle.movable]
        return [
            "The declared {} at ({:.1f}, {:.1f}) seems to have gone. ".format(its.kind, *its.mesh.bounds.mean(axis=0))
            + "Put it back, take it out of the room file, or give it movable = true."
            for its in gone
        ]

    def space(self, test: Callable[[Whereabouts], bool]) -> Voxels:
        return union((piece.box for piece in self._those(test)), self._shape)

    def unproven(self, camera: str) -> list[Ints]:
        """The pixels of the pieces that seem to have gone. Where they have not changed, one may still be there."""
        return [piece.pixels[camera] for piece in self._those(lambda its: its.changed and not its.absent)]

    def insides(self, evidence: Sequence[Evidence]) -> tuple[Voxels, Voxels]:
        """Of the loose pieces: what is solid, and what nearly all cameras mark. That may be someone in their place."""
        if not (inside := self.space(lambda its: its.loose and its.present)):
            return inside, inside
        cones = [view.visibility.projection.cone((view.mask >= FAINT_LEVEL).view(np.uint8)) for view in evidence]
        marked = at_least(cones, max(len(cones), 2), self._shape)
        solid, hull = inside - marked[2 if len(cones) > MIN_CAMERAS else 1], inside & marked[max(len(cones) - 1, 2)]
        return solid, hull.erode(1).dilate(self._reach, inside - solid).dilate(1)

    def update(self, views: Mapping[str, Witnessed], confirmed: bool) -> None:
        for number, (piece, its) in enumerate(zip(self._pieces, self.state, strict=True)):
            if confirmed:  # the empty views are taken anew
                shares = _changed_shares(piece.pixels, views) if its.changed else []
                wholly = bool(shares) and sum(shares) >= parameters.ABSENT_SHARE * len(shares)
                self.state[number] = Whereabouts(its.loose, absent=its.absent != wholly)
                continue
            share = min(_changed_shares(piece.lower, views), default=None)
            limit = parameters.DISTURBED_SHARE if its.changed else parameters.GONE_SHARE
            changed = its.changed if share is None else share >= limit
            maps = (its.contrary_maps + 1) * (changed != its.changed)
            changed, maps = (changed, 0) if maps >= parameters.CLEAR_FRAMES else (its.changed, maps)
            self.state[number] = Whereabouts(
                its.loose or (share or 0.0) >= parameters.DISTURBED_SHARE, its.absent, changed, maps
            )

    def _those(self, test: Callable[[Whereabouts], bool]) -> list[_Piece]:
        return [piece for piece, its in zip(self._pieces, self.state, strict=True) if test(its)]


def _changed_shares(pixels: Mapping[str, Ints], views: Mapping[str, Witnessed]) -> list[float]:
    """Of these pixels, for the cameras that can tell. There are none if too few can."""
    shares: list[float] = []
    for name, view in views.items():
        person, changed = (mask.take(pixels[name]) for mask in view.masks) if len(pixels[name]) else (pixels[name],) * 2
        judged = changed[(person < FAINT_LEVEL) & (changed != UNKNOWN) & (changed != NO_EMPTY_VIEW)]
        if len(judged) >= max(len(pixels[name]) / 3, _MIN_PIXELS):
            shares.append(int(np.count_nonzero(judged >= FAINT_LEVEL)) / len(judged))
            if (
                shares[-1] < parameters.DISTURBED_SHARE
            ):  # whatever stands before it, one camera that sees past is enough
                return shares[-1:]
    able = sum(len(its) >= _MIN_PIXELS for its in pixels.values())
    return shares if len(shares) >= min(MIN_CAMERAS, able) else []


def _piece(part: Obstacle, views: Mapping[str, CameraView], grid: Grid) -> _Piece:
    pixels, lower = {}, {}
    for name, visibility in ((name, view.visibility) for name, view in views.items()):
        depth_m, camera = visibility.depth_m(part.mesh), visibility.camera
        pixels[name] = shown = np.flatnonzero(np.isfinite(depth_m) & (depth_m <= visibility.furniture_m))
        rays = [*(plane.take(shown) for plane in visibility.raster.plane), np.ones(len(shown))]
        heights_m = camera.position_m[2] + depth_m.take(shown) * (camera.rotation[:, 2] @ rays)
        low = shown[heights_m <= part.mesh.bounds[:, 2].mean()]
        lower[name] = low[:: len(low) // _MAX_PIXELS + 1]
    return _Piece(part, grid.voxels_in(*part.mesh.bounds), pixels, lower)


def _parts(obstacle: Obstacle, grid: Grid) -> Sequence[Obstacle]:
    """One mesh may hold all of a room's furniture. Its parts that do not touch each other can go separately."""
    mesh, (low_m, high_m), pieces = obstacle.mesh, grid.bounds_m, list[Voxels]()
    corners_m = mesh.vertices[mesh.faces[:, 0]].clip(low_m + 1e-6, high_m - 1e-6)
    rest = grid.voxels_at(np.vstack([corners_m, mesh.surface_points(grid.voxel_m / 2, low_m, high_m)]))
    while rest and len(pieces) < parameters.MAX_PIECES:
        part = Voxels.at(grid.shape, rest.indices()[:1]).dilate(sum(grid.shape), rest)
        pieces.append(part)
        rest -= part
    faces = [mesh.faces[part.contains(grid.indices(corners_m))] for part in (*pieces, rest)]
    return [replace(obstacle, mesh=_of_faces(mesh, its)) for its in faces if len(its)]


def _of_faces(mesh: Mesh, faces: Ints) -> Mesh:
    used, renumbered = np.unique(faces, return_inverse=True)
    return Mesh(mesh.vertices[used], renumbered.reshape(-1, 3).astype(faces.dtype))
