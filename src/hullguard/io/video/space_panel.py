"""The room in 3D, from above one corner."""

import itertools

import cv2
import numpy as np

from hullguard.core.arrays import Array, Floats, Ints, Picture, Size
from hullguard.core.compute import kernel
from hullguard.core.occupants import Person, SceneObject
from hullguard.geometry.lens import Lens
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.raster import Raster
from hullguard.io.video import style
from hullguard.io.video.scene import Scene
from hullguard.room.camera import Camera
from hullguard.room.room import Room
from hullguard.safety.verdict import Action, Verdict

_OVERSAMPLING = 1.5
_TOWARDS_EYE = np.array([0.36, 0.76, 0.58])
_TOWARDS_LIGHT = np.array([0.15, 0.55, 0.82])


class SpacePanel:
    def __init__(self, room: Room, size_wh: Size) -> None:
        self._size_wh = size_wh
        fine_wh = round(size_wh[0] * _OVERSAMPLING), round(size_wh[1] * _OVERSAMPLING)
        self._eye = _eye_for(room.grid.bounds_m, fine_wh)
        self._raster = Raster(self._eye.lens, fine_wh)
        self._backdrop = style.plain(fine_wh, style.PANEL)
        self._draw_room(room)
        self._backdrop_depth_m = self._raster.blank()[0]
        for obstacle in room.obstacles:  # walls would hide the room
            solid = obstacle.kind in ("furniture", "bed")
            depth_m = self._backdrop_depth_m if solid else self._backdrop_depth_m.copy()
            self._paint(self._backdrop, depth_m, obstacle.mesh, np.array(style.FURNITURE), 1.0 if solid else 0.15)

    def draw(self, scene: Scene) -> Picture:
        picture, depth_m = self._backdrop.copy(), self._backdrop_depth_m.copy()
        self._paint(picture, depth_m, scene.robots, np.array(style.ROBOT), 1.0)
        self._paint(picture, depth_m.copy(), scene.keep_out, np.array(style.KEEP_OUT), 0.3)
        self._paint(
            picture, depth_m, scene.people, np.take(style.PEOPLE, scene.person_ids - 1, axis=0, mode="wrap"), 1.0
        )
        panel = cv2.resize(picture, self._size_wh, interpolation=cv2.INTER_LINEAR)
        labels: list[tuple[Person | SceneObject, str, style.Colour]] = [
            (its, f"Person {its.id}{'' if its.seen else ', hidden'}", style.person_colour(its.id))
            for its in scene.occupancy.persons
        ]
        for its, text, colour in labels + [
            (its, f"Object {its.id}, {its.kind.replace('_', ' ')}", style.KEEP_OUT) for its in scene.occupancy.objects
        ]:
            x, y = self._pixels([[*its.centre_m[:2], its.box_m[1][2] + 0.2]])[0] / _OVERSAMPLING
            style.write(panel, text, (x, y - 24), 14, colour, 0.5, style.PAGE)
        for row, (name, verdict) in enumerate(scene.occupancy.verdicts.items()):
            self._verdict(panel, name, verdict, self._size_wh[1] - 78 * (row + 1))
        style.write(panel, "3D view", (14, 10), 15, style.MUTED)
        return panel

    @staticmethod
    def _verdict(panel: Picture, name: str, verdict: Verdict, top: int) -> None:
        action = f"SLOW {verdict.speed_scale:.0%}" if verdict.action is Action.SLOW else verdict.action.upper()
        distance = f", {verdict.distance_m:.2f} m" if verdict.link else ""
        style.write(panel, action, (14, top), 30, style.PAGE, plate=style.ACTIONS[verdict.action])
        style.write(panel, f"{name}: {verdict.reason}{distance}", (14, top + 48), 16)

    def _paint(self, picture: Picture, depth_m: Floats, mesh: Mesh, colours: Array, opacity: float) -> None:
        normals, to_eye = mesh.normals(), self._eye.position_m - mesh.vertices[mesh.faces[:, 0]]
        sides = np.sign(np.einsum("ij,ij->i", normals, to_eye))
        facing = np.flatnonzero(sides)  # a loaded mesh may be wound either way, so both sides are drawn
        light = np.einsum("ij,j->i", normals, _TOWARDS_LIGHT) * sides
        lit = (colours * (0.5 + 0.55 * np.maximum(light, 0))[:, None]).clip(0, 255)
        faces = np.full(depth_m.shape, -1, np.int32)
        self._raster.draw(self._eye.to_camera(mesh.vertices), mesh.faces[facing], facing, depth_m, faces)
        _blend(picture, faces, lit, opacity)

    def _pixels(self, points_m: Array | list[list[float]]) -> Ints:
        return np.nan_to_num(self._eye.project(np.array(points_m, float))).clip(-1e5, 1e5).round().astype(np.int32)

    def _line(self, points_m: Array | list[list[float]], colour: style.Colour, thickness: int = 1) -> None:
        cv2.polylines(self._backdrop, [self._pixels(points_m)], False, colour, thickness, cv2.LINE_AA)

    def _draw_room(self, room: Room) -> None:
        (x0, y0, z0), (x1, y1, z1) = room.grid.bounds_m
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
        cv2.fillPoly(self._backdrop, [self._pixels([[x, y, z0] for x, y in corners])], style.FLOOR, cv2.LINE_AA)
        for x in np.arange(np.ceil(x0 * 2) / 2, x1, 0.5):
            self._line([[x, y0, z0], [x, y1, z0]], style.GRID_LINE)
        for y in np.arange(np.ceil(y0 * 2) / 2, y1, 0.5):
            self._line([[x0, y, z0], [x1, y, z0]], style.GRID_LINE)
        self._line([[x, y, z0] for x, y in corners], style.GRID_LINE, 2)
        # Only the far walls are outlined, so that no line crosses the people.
        self._line([[x0, y1, z0], [x0, y1, z1], [x0, y0, z1], [x1, y0, z1], [x1, y0, z0]], style.GRID_LINE)
        self._line([[x0, y0, z0], [x0, y0, z1]], style.GRID_LINE)
        for camera in room.cameras:
            rim = np.array([[-1, -0.6, 1.5], [1, -0.6, 1.5], [1, 0.6, 1.5], [-1, 0.6, 1.5], [-1, -0.6, 1.5]]) * 0.13
            rim = rim @ camera.rotation + camera.position_m
            in_front = (camera.position_m - room.grid.bounds_m.mean(axis=0))[:2] @ _TOWARDS_EYE[:2] > 0.4 * (x1 - x0)
            if self._eye.sees(rim).all() and not in_front:
                for line in (rim, *(np.array([camera.position_m, corner]) for corner in rim)):
                    self._line(line, style.MUTED, 2)
                x, y = self._pixels(camera.position_m[None])[0]
                style.write(self._backdrop, camera.name, (x, y - 32), 20, style.MUTED, 0.5)


def _eye_for(bounds_m: Floats, size_wh: Size) -> Camera:
    """A camera whose picture the bounds just fill, with room for what hangs under the ceiling."""
    low, high = bounds_m[0], bounds_m[1] + (0, 0, 0.45)
    middle = (low + high) / 2
    position = middle + _TOWARDS_EYE * np.linalg.norm(high - low) * 1.9
    corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
    seen = Camera.looking_at("", Lens.ideal(size_wh, 90), position, middle).to_camera(corners)
    plane = seen[:, :2] / seen[:, 2:]
    focal = 0.94 * float((size_wh / np.ptp(plane, axis=0)).min())
    cx, cy = np.divide(size_wh, 2) - focal * (plane.min(axis=0) + plane.max(axis=0)) / 2
    lens = Lens(size_wh, np.array([[focal, 0, cx], [0, focal, cy], [0, 0, 1]]), np.zeros(0))
    return Camera.looking_at("", lens, position, middle)


@kernel
def _blend(picture: Picture, faces: Ints, colours: Floats, opacity: float) -> None:
    for y in range(faces.shape[0]):
        for x in range(faces.shape[1]):
            if faces[y, x] >= 0:
                for c in range(3):
                    picture[y, x, c] = opacity * colours[faces[y, x], c] + (1 - opacity) * picture[y, x, c]
