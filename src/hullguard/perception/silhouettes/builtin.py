"""Hullguard's own person network. docs/model-card.md describes it."""

from collections.abc import Sequence
from pathlib import Path

import cv2

from hullguard.core.arrays import Array, Mask, Picture, Size, read_only
from hullguard.core.compute import in_parallel
from hullguard.core.observation import Frame
from hullguard.geometry.resize import resized
from hullguard.perception.inference import Network, read_model, to_mask
from hullguard.perception.silhouettes.dirty_region import DirtyRegion
from hullguard.room.camera import Camera
from hullguard.room.coverage import mask_size
from hullguard.room.grid import Grid

WEIGHTS = Path(__file__).with_name("person.onnx")
_ROTATIONS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}


class UprightViews:
    """Shows the network each view upright, since it finds upright people best."""

    def __init__(self, cameras: Sequence[Camera], grid: Grid) -> None:
        self._turns = {camera.name: camera.upright_turns for camera in cameras}
        self._sizes: dict[str, Size] = {}
        self.shapes: dict[str, tuple[int, int, int]] = {}  # of the upright pictures
        for camera in cameras:
            width, height = (2 * side for side in mask_size(camera, grid))
            self._sizes[camera.name] = width, height
            self.shapes[camera.name] = (width, height, 3) if camera.upright_turns % 2 else (height, width, 3)

    def picture(self, frame: Frame) -> Picture:
        return _turned(resized(frame.picture, self._sizes[frame.camera]), self._turns[frame.camera])

    def undone(self, camera: str, mask: Mask) -> Mask:
        return _turned(mask, -self._turns[camera])


class BuiltinSegmenter:
    """On the CPU: one view to a core, and only where it has changed."""

    def __init__(self, cameras: Sequence[Camera], grid: Grid, weights: Path = WEIGHTS) -> None:
        self._upright, model = UprightViews(cameras, grid), read_model(weights)
        networks = {shape: Network(model, (1, *shape), len(cameras)) for shape in set(self._upright.shapes.values())}
        self._networks = {name: networks[shape] for name, shape in self._upright.shapes.items()}
        self._any_size = Network(model, (1, -1, -1, 3), len(cameras))  # a little slower for each call
        self._dirty_regions = {camera.name: DirtyRegion(3 * number) for number, camera in enumerate(cameras)}
        self._masks: dict[str, Mask] = {}  # upright

    def segment(self, frames: Sequence[Frame]) -> list[Mask]:
        return in_parallel(self.mask, frames)

    def expected_cost(self, frame: Frame) -> float:
        return self._dirty_regions[frame.camera].expected_share

    def mask(self, frame: Frame) -> Mask:
        """Threads may ask for different cameras at once."""
        self._renew(frame.camera, self._upright.picture(frame))
        return self._upright.undone(frame.camera, self._masks[frame.camera])

    def _renew(self, camera: str, upright: Picture) -> None:
        window = self._dirty_regions[camera].window(upright, self._masks.get(camera))
        if window is None:
            return
        # Until this pass has succeeded there is no mask that a later one could build on.
        earlier = self._masks.pop(camera, None)
        if earlier is None or upright[window].size == upright.size:
            mask = to_mask(self._networks[camera](upright[None])[0][0, 0])
        else:
            mask, (logits,) = earlier.copy(), self._any_size(upright[window][None])
            mask[tuple(slice(side.start // 2, side.stop // 2) for side in window)] = to_mask(logits[0, 0])
        self._masks[camera] = read_only(mask)


def _turned(image: Array, turns: int) -> Array:
    return cv2.rotate(image, _ROTATIONS[turns % 4]) if turns % 4 else image
