"""A camera's picture, with its silhouettes tinted and the map outlined."""

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Picture, Size
from hullguard.geometry.raster import Raster
from hullguard.geometry.resize import resized
from hullguard.io.video import style
from hullguard.io.video.scene import Scene
from hullguard.room.camera import Camera


class CameraPanel:
    def __init__(self, camera: Camera, size_wh: Size) -> None:
        self.camera, self._size_wh = camera, size_wh
        self._raster = Raster(camera.lens, size_wh)

    def draw(self, picture: Picture | None, mask: Mask | None, scene: Scene) -> Picture:
        panel = style.plain(self._size_wh, style.PANEL) if picture is None else resized(picture, self._size_wh).copy()
        if mask is not None:
            style.tint(panel, resized(mask, self._size_wh), style.SILHOUETTE, 0.45)
        depth_m, ids = self._raster.blank()
        vertices = self.camera.to_camera(scene.people.vertices)
        self._raster.draw(vertices, scene.people.faces, scene.person_ids, depth_m, ids)
        for person in scene.occupancy.persons:
            shown = cv2.medianBlur((ids == person.id).view(np.uint8), 3)
            style.outline(panel, shown, style.person_colour(person.id), 2)
        faults = [fault.kind for fault in scene.occupancy.faults if fault.camera == self.camera.name]
        label = " ".join([self.camera.name, *faults])
        style.write(panel, label, (8, 8), 14, style.ALARM if faults else style.TEXT, plate=style.PAGE)
        return panel
