"""Reads a robot from URDF."""

import io
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from hullguard.core.files import expecting, read_text
from hullguard.errors import RoomError
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.room.mesh_file import read_mesh
from hullguard.room.parameters import MESH_TOLERANCE_M
from hullguard.room.robot import Joint, Link, Motion, Robot
from hullguard.room.settings import RobotSettings

MAX_LINK_M = 20.0
_MOTIONS = {
    "fixed": Motion.FIXED,
    "revolute": Motion.REVOLUTE,
    "continuous": Motion.REVOLUTE,
    "prismatic": Motion.PRISMATIC,
}
_BASE_JOINTS = {
    "base_x": (Motion.PRISMATIC, (1.0, 0.0, 0.0)),
    "base_y": (Motion.PRISMATIC, (0.0, 1.0, 0.0)),
    "base_yaw": (Motion.REVOLUTE, (0.0, 0.0, 1.0)),
}


def load_robot(settings: RobotSettings) -> Robot:
    path = settings.urdf
    model = _parse(path)
    links = [Link("", -1, pose_matrix(settings.base.position_m, settings.base.rpy_deg))]
    joints: list[Joint] = []
    for name, (motion, axis) in _BASE_JOINTS.items() if settings.moving_base else ():
        links.append(Link("", len(links) - 1, np.eye(4), motion, axis, len(joints)))
        joints.append(Joint(name))
    with expecting(path, "a URDF"):
        for joint in model.joints:
            if joint.type not in _MOTIONS:
                raise RoomError(f"{path}: joint {joint.name!r} is {joint.type}. Fix it, and set moving_base = true.")
        joints += [_limits(joint) for joint in model.joints if joint.type != "fixed" and joint.mimic is None]
        shapes = {link.name: link for link in model.links}
        roots = list(shapes.keys() - {joint.child for joint in model.joints})
        coming = [Link(name, len(links) - 1, np.eye(4)) for name in roots]
        while coming and len(links) <= len(shapes) + len(_BASE_JOINTS) + 1:
            link = coming.pop(0)
            links.append(_shaped(link, shapes[link.name], path, settings.packages))
            coming += [_child(j, len(links) - 1, model.joints, joints) for j in model.joints if j.parent == link.name]
    if len(roots) != 1 or sorted(link.name for link in links if link.name) != sorted(shapes):
        raise RoomError(f"{path}: the links do not form one tree.")
    if not all(np.isfinite([*link.T_parent_joint.ravel(), *link.axis]).all() for link in links):
        raise RoomError(f"{path}: a joint's origin or axis is NaN or has no length.")
    if not any(link.mesh for link in links):
        raise RoomError(f"{path}: no link has a collision or visual shape.")
    robot = Robot(settings.name, links, joints)
    for carrier in settings.patient_mode.carriers if settings.patient_mode else ():
        robot.link_number(carrier)
    return robot


def _parse(path: Path) -> Any:
    import yourdfpy

    # Checked first, since yourdfpy makes what it can of a broken file, and half a robot must not pass for one.
    try:
        root = ElementTree.fromstring(read_text(path).lstrip())
    except ElementTree.ParseError as error:
        raise RoomError(f"{path}: not valid XML: {error}.") from None
    if any("xacro" in element.tag or "${" in str(element.attrib) for element in root.iter()):
        raise RoomError(f"{path}: this is xacro. Expand it first: xacro {path.name} > robot.urdf")
    with expecting(path, "a URDF"):
        text = io.BytesIO(ElementTree.tostring(root))
        return yourdfpy.URDF.load(text, build_scene_graph=False, load_meshes=False, mesh_dir="").robot


def _limits(joint: Any) -> Joint:
    limit = None if joint.type == "continuous" else joint.limit
    config = limit and limit.lower is not None and limit.upper is not None and limit.lower < limit.upper
    return Joint(joint.name, limit.lower, limit.upper) if limit and config else Joint(joint.name)


def _child(joint: Any, parent: int, config: list[Any], driven: list[Joint]) -> Link:
    link = Link(joint.child, parent, np.eye(4) if joint.origin is None else joint.origin)
    if joint.type == "fixed":
        return link
    leader, multiplier, offset = joint, 1.0, 0.0
    for _ in config:
        if leader.mimic:
            multiplier, offset = multiplier * leader.mimic.multiplier, offset + multiplier * leader.mimic.offset
            leader = {other.name: other for other in config}[leader.mimic.joint]
    with np.errstate(invalid="ignore"):
        axis = tuple(joint.axis.reshape(3) / np.linalg.norm(joint.axis))
    driver = {other.name: number for number, other in enumerate(driven)}[leader.name]
    return replace(link, motion=_MOTIONS[joint.type], axis=axis, driver=driver, multiplier=multiplier, offset=offset)


def _shaped(link: Link, config: Any, path: Path, packages: Mapping[str, Path]) -> Link:
    parts = config.collisions or config.visuals
    if not parts:
        return link
    placed = [_mesh(p.geometry, path, packages).moved(np.eye(4) if p.origin is None else p.origin) for p in parts]
    mesh = Mesh.joined(placed)
    if not (size_m := np.ptp(mesh.bounds, axis=0).max()) <= MAX_LINK_M:
        raise RoomError(f'{path}: link {link.name!r} is {size_m:.0f} m long. Does its mesh need scale="0.001"?')
    detail_m = MESH_TOLERANCE_M if len(mesh.faces) > 600 else 0.0
    return replace(
        link, mesh=mesh.simplified(detail_m or 1e-4) if size_m > 2 * detail_m else mesh, mesh_error_m=detail_m
    )


def _mesh(geometry: Any, path: Path, packages: Mapping[str, Path]) -> Mesh:
    from trimesh import creation

    if geometry.box:
        return Mesh.box(-geometry.box.size / 2, geometry.box.size / 2)
    if geometry.mesh:
        mesh = read_mesh(_locate(geometry.mesh.filename, path, packages))
        return Mesh(mesh.vertices * (1.0 if geometry.mesh.scale is None else geometry.mesh.scale), mesh.faces)
    # Round shapes are widened until their flat faces lie outside the true surface.
    if geometry.cylinder:
        shape = creation.cylinder(geometry.cylinder.radius / np.cos(np.pi / 12), geometry.cylinder.length, sections=12)
    else:
        shape = creation.icosphere(1, geometry.sphere.radius * 1.071)
    return Mesh(np.array(shape.vertices), np.array(shape.faces, np.int32))


def _locate(name: str, urdf: Path, packages: Mapping[str, Path]) -> Path:
    places, advice = [urdf.parent / name.removeprefix("file://").replace("\\", "/")], ""
    if name.startswith("package://"):
        package, _, inside = name.removeprefix("package://").partition("/")
        above = urdf.resolve().parents
        installed = [
            Path(prefix, "share") for prefix in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep) if prefix
        ]
        roots = (
            [packages[package]] if package in packages else [*(p / package for p in (*above, *installed)), *above[:2]]
        )
        places, advice = [root / inside for root in roots], f' Name its folder: packages = {{ {package} = "FOLDER" }}.'
    for place in places:
        if place.is_file():
            return place
    raise RoomError(f"{urdf}: the mesh {name} does not exist.{advice}")
