"""Reads the XML of a URDF or xacro file, and finds the files that it names."""

import json
import os
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from hullguard.core.files import read_text
from hullguard.errors import RoomError
from hullguard.room.settings import RobotSettings

MAX_BYTES = 4 * 2**20
MAX_DEPTH = 100
MAX_XACRO_S = 10


def read_urdf(settings: RobotSettings) -> Element:
    root = _parse(read_text(settings.urdf, MAX_BYTES), settings.urdf)
    values = str([e.attrib for part in root if part.tag in ("link", "joint") for e in part.iter()])
    if settings.xacro_args or "${" in values or "$(" in values or any(e.tag.startswith("xacro:") for e in root.iter()):
        return _parse(_expanded(root, settings), settings.urdf)
    return root


def _parse(text: str, path: Path) -> Element:
    """Without namespaces, as ROS reads it: `<gazebo>` often holds prefixes that nothing declares."""
    parser, builder = expat.ParserCreate(), TreeBuilder()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise RoomError(f"{path}: not valid XML: {error}.") from None
    level = [root := builder.close()]
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise RoomError(f"{path}: its elements are nested deeper than the limit of {MAX_DEPTH}.")
    return root


def _expanded(root: Element, settings: RobotSettings) -> str:
    prefixes = {name.partition(":")[0] for e in root.iter() for name in (e.tag, *e.attrib) if ":" in name}
    root.attrib.update({f"xmlns:{prefix}": f"urn:{prefix}" for prefix in prefixes - {"xml", "xmlns"}})
    root.set("name", "robot")  # nothing reads it, and makers often fill it from an argument before its default is set
    request = {
        "text": tostring(root, "unicode"),
        "path": settings.urdf.absolute(),
        "args": {name: v if isinstance(v, str) else json.dumps(v) for name, v in settings.xacro_args.items()},
        "named": settings.packages,
        "shelves": _shelves(settings.urdf),
    }
    command = [sys.executable, "-P", "-X", "utf8", str(Path(__file__).with_name("xacro_process.py"))]
    failed = f"{settings.urdf}: can't be expanded as xacro"
    try:
        done = subprocess.run(
            command, input=json.dumps(request, default=str), capture_output=True, encoding="utf-8", timeout=MAX_XACRO_S
        )
    except subprocess.TimeoutExpired:
        raise RoomError(f"{failed} within the limit of {MAX_XACRO_S} s.") from None
    if done.returncode:
        raise RoomError(f"{failed}: {''.join(done.stderr.splitlines()[-1:]) or 'it ran out of memory'}.")
    if len(done.stdout) > MAX_BYTES:
        raise RoomError(f"{failed} within the limit of {MAX_BYTES // 2**20} MiB.")
    return done.stdout


def _shelves(urdf: Path) -> list[Path]:
    """The folders that may hold packages."""
    prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
    return [*urdf.resolve().parents, *(Path(prefix, "share") for prefix in prefixes if prefix)]


def find_mesh(address: str, settings: RobotSettings) -> Path:
    urdf, inside = settings.urdf, address.removeprefix("file://localhost").removeprefix("file://")
    roots, advice = [urdf.parent], ""
    if address.startswith("package://"):
        package, _, inside = address.removeprefix("package://").partition("/")
        roots = [*(shelf / package for shelf in _shelves(urdf)), *urdf.resolve().parents[:2]]
        roots = [settings.packages[package]] if package in settings.packages else roots
        advice = f' Name its folder: packages = {{ {package} = "FOLDER" }}.'
    # Some programs write a space as %20, and others leave a % in a name as it is.
    for place in (root / name.replace("\\", "/") for root in roots for name in (inside, unquote(inside))):
        if os.path.isfile(place):  # noqa: PTH113 (Path.is_file raises for a name that is too long)
            return place
    raise RoomError(f"{urdf}: the mesh {address[:300]} does not exist.{advice}")
