"""Reads a robot from URDF."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from hullguard.core.arrays import Floats
from hullguard.errors import RoomError
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.room import parameters
from hullguard.room.mesh_file import read_mesh
from hullguard.room.robot import Joint, Link, Motion, Robot
from hullguard.room.settings import RobotSettings
from hullguard.room.urdf_file import find_mesh, read_urdf

MAX_COUNTS = {"link": 500, "joint": 500, "link/collision": 5000, "link/visual": 5000}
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


@dataclass(frozen=True)
class _Part:
    """A link or a joint, or an element within one. Its errors say which."""

    element: Element
    where: str

    def error(self, problem: str) -> RoomError:
        return RoomError(f"{self.where} {problem}")

    def all(self, path: str) -> list["_Part"]:
        return [_Part(element, self.where) for element in self.element.findall(path)]

    def text(self, tag: str, key: str, default: str = "") -> str:
        found = self.element.find(tag)
        if text := (found is not None and found.get(key, "").strip()) or default:
            return text
        raise self.error(f'needs <{self.element.tag if tag == "." else tag} {key}="...">.')

    def numbers(self, tag: str, key: str, default: str = "", counts: tuple[int, ...] = (3,)) -> Floats:
        text = self.text(tag, key, default)
        try:
            # Commas may part a list, but 0,5 is never two numbers.
            numbers = np.array(text.replace(",", " ").split(), float)
        except ValueError:
            numbers = np.empty(0)
        if len(numbers) not in counts or not (np.abs(numbers) <= (np.inf if tag == "limit" else 1e9)).all():
            wanted = "a number" if counts == (1,) else "three numbers"
            raise self.error(f"has {key}={text[:60]!r}, which must be {wanted} of ordinary size, with decimal points.")
        return numbers

    def number(self, tag: str, key: str, default: str = "") -> float:
        return float(self.numbers(tag, key, default, (1,))[0])

    def origin(self) -> Floats:
        if np.abs(rpy := self.numbers("origin", "rpy", "0 0 0")).max() > parameters.MAX_TURN_RAD:
            raise self.error(f"is turned by {np.abs(rpy).max():g}. Is its rpy in degrees? Use radians.")
        return pose_matrix(self.numbers("origin", "xyz", "0 0 0"), np.degrees(rpy))


def load_robot(settings: RobotSettings) -> Robot:
    path, root = settings.urdf, read_urdf(settings)
    for tag, most in MAX_COUNTS.items():
        if (count := len(root.findall(tag))) > most:
            raise RoomError(f"{path}: {count:,} <{tag.split('/')[-1]}> elements are over the limit of {most:,}.")
    shapes, hinges = (_by_name(_Part(root, f"{path}:"), tag) for tag in ("link", "joint"))
    links = [Link("", -1, pose_matrix(settings.base.position_m, settings.base.rpy_deg))]
    joints: list[Joint] = []
    for name, (motion, axis) in _BASE_JOINTS.items() if settings.moving_base else ():
        links.append(Link("", len(links) - 1, np.eye(4), motion, axis, len(joints)))
        joints.append(Joint(name))
    children: dict[str, list[_Part]] = {name: [] for name in shapes}
    for name, hinge in hinges.items():
        if (kind := hinge.text(".", "type")) not in _MOTIONS:
            raise hinge.error(
                f"is {kind[:60]!r}. Choose from {', '.join(_MOTIONS)}, or fix it and set moving_base = true."
            )
        for end in "parent", "child":
            if hinge.text(end, "link") not in shapes:
                raise hinge.error(f"has no {end}: link {hinge.text(end, 'link')!r} is missing.")
        children[hinge.text("parent", "link")].append(hinge)
        if kind != "fixed" and not hinge.all("mimic"):
            joints.append(_limited(name, hinge))
    files_by_scale: dict[str, set[str]] = {}
    for mesh in root.iter("mesh"):
        files_by_scale.setdefault(mesh.get("scale", "").strip(), set()).add(Path(mesh.get("filename", "")).stem)
    roots = shapes.keys() - {hinge.text("child", "link") for hinge in hinges.values()}
    coming = [Link(name, len(links) - 1, np.eye(4)) for name in roots if len(roots) == len(shapes) - len(hinges) == 1]
    while coming:
        link = coming.pop(0)
        links.append(_shaped(link, shapes[link.name], settings, files_by_scale))
        coming += [_child(hinge, len(links) - 1, hinges, joints) for hinge in children[link.name]]
    if {link.name for link in links} < {"", *shapes}:
        raise RoomError(f"{path}: the links do not form one tree.")
    if not any(link.mesh for link in links):
        raise RoomError(f"{path}: no link has a collision or visual shape. Is it the robot's main file?")
    robot = Robot(settings.name, links, joints)
    for carrier in settings.patient_mode.carriers if settings.patient_mode else ():
        robot.link_number(carrier)
    return robot


def _by_name(root: _Part, tag: str) -> dict[str, _Part]:
    names = [part.text(".", "name") for part in root.all(tag)]
    for name, count in Counter(names).items():
        if count > 1:
            raise root.error(f"{count} {tag}s are named {name!r}. Give each its own name.")
    return {n: _Part(e, f"{root.where} {tag} {n!r}") for n, e in zip(names, root.element.findall(tag), strict=True)}


def _limited(name: str, hinge: _Part) -> Joint:
    kind = hinge.text(".", "type")
    if kind == "continuous" or not hinge.all("limit[@lower][@upper]"):
        return Joint(name)
    limits = [hinge.number("limit", end) for end in ("lower", "upper")]
    low, high = np.clip(limits, -parameters.ENDLESS, parameters.ENDLESS).tolist()
    if kind == "revolute" and parameters.MAX_TURN_RAD < max(-low, high) <= parameters.MAX_TURN_DEG:
        raise hinge.error(f'turns from {low:g} to {high:g}. Are these degrees? Use radians, or type="continuous".')
    return Joint(name, low, high) if low < high else Joint(name)


def _child(hinge: _Part, parent: int, hinges: dict[str, _Part], driven: list[Joint]) -> Link:
    link = Link(hinge.text("child", "link"), parent, hinge.origin())
    if (motion := _MOTIONS[hinge.text(".", "type")]) == Motion.FIXED:
        return link
    leader, multiplier, offset = hinge, 1.0, 0.0
    for _ in hinges:
        if leader.element.find("mimic") is None:
            break
        offset += multiplier * leader.number("mimic", "offset", "0")
        multiplier *= leader.number("mimic", "multiplier", "1")
        if (name := leader.text("mimic", "joint")) not in hinges:
            raise leader.error(f"mimics nothing: joint {name!r} is missing.")
        leader = hinges[name]
    names = [joint.name for joint in driven]
    if leader.text(".", "name") not in names or not abs(multiplier) + abs(offset) < parameters.ENDLESS:
        raise hinge.error("mimics a fixed joint, or itself, or by a factor that no gear has.")
    if not (length := math.hypot(*(axis := hinge.numbers("axis", "xyz", "1 0 0")))):
        raise hinge.error("has an axis of no length.")
    driver = names.index(leader.text(".", "name"))
    return replace(link, motion=motion, axis=tuple(axis / length), driver=driver, multiplier=multiplier, offset=offset)


def _shaped(link: Link, config: _Part, settings: RobotSettings, files_by_scale: dict[str, set[str]]) -> Link:
    parts = config.all("collision") or config.all("visual")
    if not parts:
        return link
    mesh = Mesh.joined([_mesh(part, settings, files_by_scale).moved(part.origin()) for part in parts])
    if mesh.size > parameters.MAX_LINK_M:
        raise config.error(
            f"is {mesh.size:.0f} m long, over the limit of {parameters.MAX_LINK_M:g}. Sizes and origins are metres. "
            'Does its mesh need scale="0.001 0.001 0.001"?'
        )
    detail_m = parameters.MESH_TOLERANCE_M if len(mesh.faces) > 600 else 0.0
    simple = mesh.simplified(detail_m or 1e-4)
    return replace(link, mesh=simple if mesh.size > 2 * detail_m and len(simple.faces) else mesh, mesh_error_m=detail_m)


def _mesh(part: _Part, settings: RobotSettings, files_by_scale: dict[str, set[str]]) -> Mesh:
    from trimesh import creation

    if part.all("geometry/box"):
        size = part.numbers("geometry/box", "size")
        return Mesh.box(-size / 2, size / 2)
    if part.all("geometry/mesh"):
        path = find_mesh(part.text("geometry/mesh", "filename"), settings)
        mesh, scale = read_mesh(path), part.numbers("geometry/mesh", "scale", "1", (1, 3))
        mesh = Mesh(mesh.vertices * scale, mesh.faces)
        odd_scale = np.abs(scale).max() < 1 and len(files_by_scale[part.text("geometry/mesh", "scale")]) == 1
        if mesh.size < (parameters.MIN_ODD_MESH_M if odd_scale else parameters.MIN_MESH_M):
            raise part.error(
                f"has a mesh, {path.name}, of only {mesh.size * 1000:.2g} mm. Check its scale: a mesh in metres needs "
                "none. If the part is really so small, leave it out."
            )
        return mesh
    # Round shapes are widened until their flat faces lie outside the true surface.
    if part.all("geometry/cylinder"):
        radius, length = (part.number("geometry/cylinder", key) for key in ("radius", "length"))
        shape = creation.cylinder(1, 1, sections=12).apply_scale([1 / np.cos(np.pi / 12)] * 2 + [1])
        scale = np.array([radius, radius, length])
    elif part.all("geometry/sphere"):
        shape, scale = creation.icosphere(1, 1.071), part.numbers("geometry/sphere", "radius", "", (1,))
    else:
        raise part.error("needs a box, cylinder, sphere or mesh in each <geometry>.")
    return Mesh(np.array(shape.vertices) * scale, np.array(shape.faces, np.int32))
