"""Whether each piece of declared furniture still stands where the room file says."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hullguard.core.arrays import Ints
from hullguard.core.observation import NO_EMPTY_VIEW, UNKNOWN
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.voxels import Voxels, union
from hullguard.mapping import parameters
from hullguard.mapping.outline import Witnessed
from hullguard.mapping.view import CameraView
from hullguard.perception.parameters import FAINT_LEVEL, MIN_CAMERAS
from hullguard.room.grid import Grid
from hullguard.room.obstacle import Obstacle
from hullguard.room.room import Room

_MIN_PIXELS, _MAX_PIXELS = 30, 300


@dataclass(frozen=True)
class Whereabouts:
    in_empty_views: bool = True
    as_in_empty_views: bool = True
    contrary_maps: int = 0  # in a row
    disturbed: bool = False  # every camera shows a part of it changed

    @property
    def present(self) -> bool:
        """What has come to a vacant place may be anything, until an operator confirms the room."""
        return self.in_empty_views and self.as_in_empty_views


class Furniture:
    def __init__(self, room: Room, views: Mapping[str, CameraView]) -> None:
        self._grid = room.grid
        self._fixed = [obstacle for obstacle in room.obstacles if obstacle.kind not in ("furniture", "bed")]
        self._pieces = [piece for its in room.obstacles if its not in self._fixed for piece in _pieces(its, room.grid)]
        self._pixels = [{name: _lower_half(piece, view) for name, view in views.items()} for piece in self._pieces]
        self._boxes = [room.grid.voxels_in(*piece.mesh.bounds) for piece in self._pieces]
        self.state = [Whereabouts() for _ in self._pieces]

    @property
    def present(self) -> list[bool]:
        return [its.present for its in self.state]

    @property
    def obstacles(self) -> tuple[Obstacle, ...]:
        return *self._fixed, *(piece for piece, its in zip(self._pieces, self.state, strict=True) if its.present)

    @property
    def findings(self) -> list[str]:
        return [
            "The declared {} at ({:.1f}, {:.1f}) seems to have gone. ".format(
                piece.kind, *piece.mesh.bounds.mean(axis=0)
            )
            + "Put it back, take it out of the room file, or give it movable = true."
            for piece, its in zip(self._pieces, self.state, strict=True)
            if not piece.movable and not its.present
        ]

    @property
    def vacated(self) -> Voxels:
        return union(
            (box for box, its in zip(self._boxes, self.state, strict=True) if not its.present), self._grid.shape
        )

    @property
    def doubtful(self) -> Voxels:
        """The places of those that may be on the move. Whoever pushes one steps into its place before it has gone."""
        pieces = zip(self._pieces, self._boxes, self.state, strict=True)
        return union(
            (box for piece, box, its in pieces if its.present and (piece.movable or its.disturbed)), self._grid.shape
        )

    def update(self, views: Mapping[str, Witnessed], confirmed: bool) -> None:
        if confirmed:  # the empty views are taken anew
            self.state = [Whereabouts(its.in_empty_views == its.as_in_empty_views) for its in self.state]
            return
        for number, (piece, pixels, its) in enumerate(zip(self._pieces, self._pixels, self.state, strict=True)):
            limit = parameters.MOVED_SHARE if piece.movable and its.in_empty_views else parameters.GONE_SHARE
            # Whatever stands before it, some camera usually sees past. One that does settles the matter.
            shares, limit = [], limit if its.as_in_empty_views else parameters.BACK_SHARE
            for name, view in views.items():
                if (share := _changed_share(pixels[name], view)) is not None:
                    shares.append(share)
                    if share < parameters.BACK_SHARE:
                        break
            alike = min(shares, default=1.0) < limit
            judged = alike or len(shares) >= max(min(MIN_CAMERAS, sum(len(each) > 0 for each in pixels.values())), 1)
            maps = its.contrary_maps + 1 if judged and alike != its.as_in_empty_views else 0
            alike, maps = (alike, 0) if maps >= parameters.CLEAR_FRAMES else (its.as_in_empty_views, maps)
            self.state[number] = Whereabouts(
                its.in_empty_views, alike, maps, min(shares, default=0.0) >= parameters.BACK_SHARE
            )


def _changed_share(pixels: Ints, view: Witnessed) -> float | None:
    person, changed = (mask.take(pixels) for mask in view.masks)
    judged = changed[(person < FAINT_LEVEL) & (changed != UNKNOWN) & (changed != NO_EMPTY_VIEW)]
    enough = len(judged) >= max(len(pixels) / 3, _MIN_PIXELS)
    return np.count_nonzero(judged >= FAINT_LEVEL) / len(judged) if enough else None


def _lower_half(piece: Obstacle, view: CameraView) -> Ints:
    """Some of the pixels that show it, as flat indices. The upper half changes with whatever is laid on it."""
    visibility = view.visibility
    depth_m, camera = visibility.depth_m(piece.mesh), visibility.camera
    shown = np.flatnonzero(np.isfinite(depth_m) & (depth_m <= visibility.furniture_m))
    across, down = (plane.take(shown) for plane in visibility.raster.plane)
    heights_m = camera.position_m[2] + depth_m.take(shown) * (
        camera.rotation[:, 2] @ [across, down, np.ones_like(down)]
    )
    lower = shown[heights_m <= piece.mesh.bounds[:, 2].mean()]
    return lower[:: len(lower) // _MAX_PIXELS + 1] if len(lower) >= _MIN_PIXELS else lower[:0]


def _pieces(obstacle: Obstacle, grid: Grid) -> Sequence[Obstacle]:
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
