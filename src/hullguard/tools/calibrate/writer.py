"""Writes cameras as Anipose's TOML."""

import json
from collections.abc import Iterable

from scipy.spatial.transform import Rotation

from hullguard.room.camera import Camera


def anipose_text(cameras: Iterable[Camera]) -> str:
    tables = ["# Metres, z up, the floor at z = 0. x_camera = R x_room + t.\n"]
    for number, camera in enumerate(cameras):
        fields = {
            "name": camera.name,
            "size": camera.size_wh,
            "matrix": camera.lens.matrix.tolist(),
            "distortions": camera.lens.distortion.tolist(),
            "rotation": Rotation.from_matrix(camera.rotation.copy()).as_rotvec().tolist(),
            "translation": camera.translation_m.tolist(),
            "fisheye": camera.lens.fisheye,
        }
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()]
        tables.append("".join([f"[cam_{number}]\n", *lines]))
    return "\n".join(tables)
