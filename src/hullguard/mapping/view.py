"""Turns one camera's observation into its evidence on the voxels."""

from collections.abc import Sequence

import cv2
import numpy as np

from hullguard.core.arrays import Ints, Mask
from hullguard.core.memo import LastResult
from hullguard.core.observation import NO_EMPTY_VIEW, UNCHECKED, UNKNOWN, Observation
from hullguard.geometry.mesh import Mesh
from hullguard.geometry.resize import resized
from hullguard.geometry.voxels import Voxels
from hullguard.mapping import parameters
from hullguard.mapping.cone import Cone, cone_margin_m
from hullguard.mapping.evidence import Evidence
from hullguard.mapping.visibility import Visibility
from hullguard.perception.parameters import FAINT_LEVEL
from hullguard.room.camera import Camera
from hullguard.room.room import Room

_Masks = tuple[Mask, Mask, Mesh]  # the person witness's, the change witness's, and the robots


class CameraView:
    def __init__(self, camera: Camera, room: Room) -> None:
        # The margin covers half a pixel too, where a pixel is as coarse as a voxel.
        self.visibility = Visibility(camera, room, cone_margin_m(room.grid) + 0.03)
        # Whatever the source's own threshold, from here on 128 divides person from not.
        knots = [0, room.settings.silhouettes.confidence * 255, 255], [0, 127.6, 255]
        self._levels = np.interp(np.arange(256), *knots).round().astype(np.uint8)
        self._evidence = LastResult(self._made, _same)
        self.objects: Mask | None = None  # 1 where an object at rest may show
        self.unproven: Sequence[Ints] = ()  # flat indices of pixels that prove nothing while they show no change

    def furnish(self, room: Room) -> None:
        self.visibility.furnish(room.obstacles)
        self._evidence = LastResult(self._made, _same)

    def evidence(self, observation: Observation, robots: Mesh) -> Evidence:
        person, changed = self.masks(observation)
        for pixels in self.unproven:
            changed.put(pixels[changed.take(pixels) < parameters.FAINT_CHANGE_LEVEL], UNKNOWN)
        if self.objects is not None:
            person, changed = _without(person, changed, self.objects)
        return self._evidence((person, changed, robots))

    def masks(self, observation: Observation) -> tuple[Mask, Mask]:
        """The person witness's and the change witness's."""
        size_wh = self.visibility.size_wh
        person = resized(cv2.LUT(observation.mask, self._levels), size_wh)
        if observation.changed is None:
            changed = np.full_like(person, NO_EMPTY_VIEW)
        else:
            changed = cv2.resize(observation.changed, size_wh, interpolation=cv2.INTER_NEAREST_EXACT)
        return person, changed

    def _made(self, masks: _Masks) -> Evidence:
        (person, changed, robots), visibility = masks, self.visibility
        projection, grid = visibility.projection, visibility.projection.grid
        cone = Cone.of(cv2.subtract(person, visibility.ignored), cv2.subtract(changed, visibility.ignored), projection)
        visible = visibility.visible(robots)
        # Where the change witness can't judge, the person witness's silence clears nothing.
        seen = visible - self._behind((changed == UNKNOWN) & (person < FAINT_LEVEL))
        unjudged = (changed == NO_EMPTY_VIEW) | (changed == UNCHECKED)
        return Evidence(
            visibility=visibility,
            mask=cone.mask,
            person=person,
            pixel_features=cone.pixel_features,
            changed=changed,
            visible=visible,
            seen=seen,
            at_edge=(projection.in_view - visible).dilate(grid.steps(parameters.OCCLUDER_EDGE_M)),
            marked=cone.voxels & seen,
            as_empty=seen - cone.voxels - self._behind(unjudged),
        )

    def _behind(self, pixels: Mask) -> Voxels:
        projection = self.visibility.projection
        if pixels.all():
            return projection.in_view
        return projection.cone(pixels.view(np.uint8)) if pixels.any() else Voxels.none(projection.grid.shape)


def _without(person: Mask, changed: Mask, objects: Mask) -> tuple[Mask, Mask]:
    """A pixel that shows an object proves nothing, like one that shows a robot. Someone who passes it still shows."""
    marked, inside = person >= FAINT_LEVEL, objects > 0
    own = marked & inside
    if own.any():
        parts = cv2.connectedComponents(marked.view(np.uint8))[1]
        own[own] = ~np.isin(parts[own], parts[marked > inside])
    blind = own | inside & (changed >= parameters.FAINT_CHANGE_LEVEL)
    return person * ~own, np.where(blind, np.uint8(UNKNOWN), changed)


def _same(a: _Masks, b: _Masks) -> bool:
    return np.array_equal(a[0], b[0]) and np.array_equal(a[1], b[1]) and a[2].equals(b[2])
