"""Reads a mesh file."""

from pathlib import Path

import numpy as np

from hullguard.errors import RoomError
from hullguard.geometry.mesh import Mesh

SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".gltf", ".dae")
MAX_BYTES = 256 * 2**20


def read_mesh(path: Path) -> Mesh:
    import trimesh

    if path.suffix.lower() not in SUFFIXES:
        raise RoomError(f"{path}: a mesh must be one of {', '.join(SUFFIXES)}. Export it as such.")
    if path.stat().st_size > MAX_BYTES:
        raise RoomError(f"{path}: larger than the limit of {MAX_BYTES // 2**20} MiB. Export it with fewer triangles.")
    try:
        scene = trimesh.load_scene(path, process=False, skip_materials=True)
        placed = [(scene.geometry[name], pose) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)]
        mesh = Mesh.joined([Mesh(m.vertices, m.faces).moved(pose) for m, pose in placed if hasattr(m, "faces")])
        corners = mesh.vertices[mesh.faces]
    except Exception:  # each format's reader fails in its own way
        raise RoomError(f"{path}: not a whole mesh. Is it cut off, or in another format than its name says?") from None
    if not (corners.size and np.isfinite(corners).all()):
        raise RoomError(f"{path}: holds no triangles, or some that are NaN. Is it cut off, or a point cloud?")
    used, faces = np.unique(mesh.faces, return_inverse=True)
    # COLLADA states its unit, and ROS obeys it.
    scale = trimesh.units.unit_conversion(scene.units, "m") if path.suffix.lower() == ".dae" and scene.units else 1.0
    return Mesh(mesh.vertices[used] * scale, faces.reshape(-1, 3).astype(np.int32))
