"""The ways of mapping that are compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hullguard.room.room import Room
from hullguard.room.settings import Method, VoteSettings


@dataclass(frozen=True)
class Variant:
    method: Method
    min_cameras: int = 0
    dilate_2d_px: int = 0
    dilate_3d_voxels: int = 0

    @property
    def dilation(self) -> str:
        if self.dilate_2d_px:
            return f"2D {self.dilate_2d_px} px"
        return f"3D {self.dilate_3d_voxels} vx" if self.dilate_3d_voxels else "no dilation"

    @property
    def label(self) -> str:
        return "fusion" if self.method == "fusion" else f"vote {self.min_cameras}, {self.dilation}"

    def applied_to(self, room: Room) -> Room:
        vote = VoteSettings(
            min_cameras=self.min_cameras or None, dilate_2d_px=self.dilate_2d_px, dilate_3d_voxels=self.dilate_3d_voxels
        )
        keys: dict[str, object] = {"method": self.method, "vote": vote}
        if self.method == "vote":  # it is only scored, and drives nothing
            keys |= {"live": False, "ros": None, "modbus": None}
        return replace(room, settings=room.settings.model_copy(update=keys))


def sweep(methods: Sequence[str], cameras: int, radii_px: Sequence[int], radii_voxels: Sequence[int]) -> list[Variant]:
    dilations = dict.fromkeys(
        [(0, 0), *((radius, 0) for radius in radii_px), *((0, radius) for radius in radii_voxels)]
    )
    counts = [count for count in sorted({2, 3, 4, cameras - 1, cameras}) if 2 <= count <= cameras]
    votes = [Variant("vote", count, *dilation) for count in counts for dilation in dilations]
    return [variant for variant in (Variant("fusion"), *votes) if variant.method in methods]
