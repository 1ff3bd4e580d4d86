"""A robot's files in wrong units are refused, and those of real robots are not."""

import json
import time
import tracemalloc
from itertools import islice

import numpy as np
import pytest
import trimesh
import yourdfpy
from hypothesis import given
from hypothesis import strategies as st
from rigs import BOUNDS, corner_rig, write_video

from hullguard import HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.io.json_lines import to_json
from hullguard.io.recording.replay import Replay
from hullguard.io.sources.playback import Playback
from hullguard.room import urdf_file
from hullguard.room.number_table import MAX_LINES, read_columns
from hullguard.room.surface import SurfaceSamples
from hullguard.runtime.runner import Runner
from hullguard.tools.calibrate.robot_base import COLUMNS, base_line

RIG = corner_rig(2)
MM = "0.001 0.001 0.001"


def box(size):
    return f'<box size="{size}"/>'


def mesh(name, scale="1 1 1"):
    return f'<mesh filename="{name}.stl" scale="{scale}"/>'


def chain(*steps, extra=""):
    """The first link's shape, then for each further link (its shape, its joint's type, origin, limits, more XML)."""
    link = '<link name="l{}"><collision><geometry>{}</geometry></collision></link>'.format
    text = link(0, steps[0])
    for n, (shape, kind, xyz, (low, high), *more) in enumerate(steps[1:], start=1):
        text += (
            f'{link(n, shape)}<joint name="j{n}" type="{kind}"><parent link="l{n - 1}"/><child link="l{n}"/>'
            f'<origin xyz="{xyz}"/><limit lower="{low}" upper="{high}"/>{"".join(more)}</joint>'
        )
    return f'<robot name="r">{text}{extra}</robot>'


CUBE, FREE = box("0.3 0.3 0.3"), (0, 0)


def arm(shape=CUBE, kind="revolute", xyz="0 0 0.3", limits=(-3, 3), extra=""):
    return chain(CUBE, (shape, kind, xyz, limits), extra=extra)


def mimics(count):
    followers = [(CUBE, "revolute", "0 0 0", FREE, f'<mimic joint="j{n}" offset="0.001"/>') for n in range(1, count)]
    return chain(CUBE, (CUBE, "revolute", "0 0 0", FREE), *followers)


def xacro(body):
    return arm(extra=body).replace("<robot", '<robot xmlns:xacro="http://www.ros.org/wiki/xacro"')


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    sizes = {"link": 0.4, "table": 2.4, "link_mm": 400, "pin_mm": 3, "pin": 0.003, "my link": 0.4, "100%25": 0.4}
    for name, size in sizes.items():
        trimesh.creation.box(np.multiply(size, [1, 0.3, 0.3])).export(folder / f"{name}.stl")
    write_video(folder / "cam1.mp4", [np.zeros((180, 320, 3), np.uint8)] * 40)
    (folder / "cam2.mp4").write_bytes((folder / "cam1.mp4").read_bytes())
    return folder


def room_with(folder, text, file="r.urdf", **keys):
    (folder / file).write_text(text)
    cameras = {camera.name: {"source": folder / f"{camera.name}.mp4"} for camera in RIG if "joints" in keys}
    return Room.of(folder, RIG, bounds_m=BOUNDS, cameras=cameras, robots=[{"urdf": file, **keys}])


def based(*position_m, **keys):
    return {"base": {"position_m": position_m}, **keys}


WRONG = {
    "base in mm": (arm(), based(1200, 300, 0), "can't reach into the bounds.*millimetres"),
    "base in cm": (arm(), based(0, 0, 75), "can't reach into the bounds"),
    "vehicle's base in mm": (arm(), based(1200, 0, 0, moving_base=True), "can't reach into the bounds"),
    "buried": (arm(xyz="0 0 3"), based(0, 0, -2), "under the floor"),
    "one mesh shrunk": (arm(mesh("link", MM)), {}, r"link 'l1'.*link\.stl, of only 0\.4 mm.*scale"),
    "a long mesh shrunk": (arm(mesh("table", MM)), {}, "of only 2.4 mm"),
    "one mesh grown": (arm(mesh("link", "1000")), {}, "link 'l1' is 400 m long"),
    "mesh in mm": (arm(mesh("link_mm")), {}, "400 m long.*scale"),
    "meshes shrunk as if cm": (chain(mesh("pin"), (mesh("pin"), "fixed", "0 0 0.4", FREE)), {}, "scale wrong"),
    "all tiny": (chain(box("0.001 0.001 0.002")), {}, "measures only 2 mm"),
    "origin in mm": (arm(xyz="0 0 89"), {}, "links lie 89.3 m apart.*millimetres"),
    "limits in degrees": (arm(limits=(-170, 170)), {}, "joint 'j1' turns.*degrees"),
    "rpy in degrees": (arm(xyz='0 0 0" rpy="0 0 90'), {}, "joint 'j1' is turned by 90.*degrees"),
    "limits in mm": (arm(kind="prismatic", limits=(0, 800)), {}, "joint 'j1' slides.*millimetres"),
    "finger in mm": (arm(box("0.05 0.02 0.01"), "prismatic", limits=(0, 40)), {}, "millimetres"),
    "19 m box": (arm(box("19 19 19")), {}, "over the limit of 300.*'l1'"),
    "1000 mimics": (mimics(1000), {}, "1,001 <link> elements are over the limit of 500"),
    "mimic of itself": (chain(CUBE, (CUBE, "revolute", "0 0 0", FREE, '<mimic joint="j1"/>')), {}, "or itself"),
    "nested": (arm(extra="<a>" * 5000 + "</a>" * 5000), {}, "nested deeper than the limit"),
    "huge integer": (arm(xyz="0 0 " + "9" * 5000), {}, "joint 'j1' has xyz='0 0 999"),
    "decimal comma": (arm(xyz="0 0 0,3"), {}, "three numbers.*decimal points"),
    "no parent": (arm().replace('<parent link="l0"/>', ""), {}, "joint 'j1' needs <parent link="),
    "no shape": (arm("<capsule/>"), {}, "link 'l1' needs a box"),
    "same name": (arm(extra='<link name="l1"/>'), {}, "2 links are named 'l1'"),
    "long name": (arm(mesh("a" * 5000)), {}, "does not exist"),
    "no package": (xacro('<xacro:include filename="$(find gone)/a.xacro"/>'), {}, 'packages = { gone = "FOLDER" }'),
    "no argument": (arm(xyz="0 0 $(arg h)"), {}, "the argument h has no value"),
    "misspelt argument": (xacro('<xacro:arg name="h" default="1"/>'), {"xacro_args": {"hh": 2}}, "no argument 'hh'"),
    "endless macro": (xacro('<xacro:macro name="m"><xacro:m/></xacro:macro><xacro:m/>'), {}, "nested too deeply"),
}


@pytest.mark.parametrize(("text", "keys", "message"), WRONG.values(), ids=WRONG)
def test_a_robot_that_cannot_be_true_is_refused(folder, text, keys, message):
    with pytest.raises(HullguardError, match=rf"r\.urdf: .*{message}"):
        room_with(folder, text, **keys)


GANTRY = chain(
    box("19 0.4 0.4"), (box("0.3 6 0.3"), "prismatic", "0 0 0", (-9, 9)), (CUBE, "prismatic", "0 0 -1", FREE)
)
RIGHT = {
    "small cobot": (chain(box("0.06 0.06 0.05"), (box("0.03 0.03 0.1"), "revolute", "0 0 0.1", (-3, 3))), {}, 0.175),
    "pin in mm": (chain(mesh("link_mm", MM), (mesh("pin_mm", MM), "prismatic", "0.1 0 0", (0, 0.04))), {}, 0.4),
    "pin and dummy": (
        chain(CUBE, (mesh("pin"), "fixed", "0 0 0", FREE), (box("0 0 0"), "fixed", "0 0 0", FREE)),
        {},
        0.3,
    ),
    "gantry": (GANTRY, based(7, 0, 3), 19),
    "over the bounds": (arm(), based(0, 0, 2.9), 0.6),
    "rail from outside": (arm(kind="prismatic", limits=(-6, 0)), based(7, 0, 0), 0.6),
    "in a pit": (arm(xyz="0 0 1"), based(0, 0, -0.8), 1.3),
    "vehicle": (arm(), based(-30, 12, 0, moving_base=True), 0.6),
    "two turns each way": (arm(limits=(-12.57, 12.57)), {}, 0.6),
    "limits that stand for none": (arm(kind="prismatic", limits=(-1.79769e308, 1.79769e308)), {}, 0.6),
    "gazebo": (arm(extra='<gazebo><sensor:camera a:b="${c}"/></gazebo>'), {}, 0.6),
    "undeclared xacro": (arm(xyz="0 0 ${h}").replace('"r">', '"r"><xacro:property name="h" value="1"/>'), {}, 1.3),
}


@pytest.mark.parametrize(("text", "keys", "size_m"), RIGHT.values(), ids=RIGHT)
def test_a_real_robot_loads(folder, text, keys, size_m):
    (robot,) = room_with(folder, text, **keys).robots
    assert robot.mesh(robot.at_rest()).size == pytest.approx(size_m)


@pytest.mark.parametrize("address", ["{uri}/my%20link", "package://p/my%20link", "package://p/my link", "{uri}/100%25"])
def test_a_mesh_address_may_be_escaped(folder, address):
    room = room_with(folder, chain(mesh(address.format(uri=folder.as_uri()))), packages={"p": "."})
    assert room.robots[0].links[1].mesh.size == pytest.approx(0.4)


def test_a_chain_of_mimics_adds_up(folder):
    (robot,) = room_with(folder, mimics(100)).robots
    assert (len(robot.joints), robot.links[-1].offset) == (1, pytest.approx(0.099))


def test_a_wide_frame_is_sampled_quickly(folder):
    beams = "</geometry></collision><collision><geometry>".join(map(box, ("19 .5 .5", ".5 19 .5", ".5 .5 19")))
    (robot,) = room_with(folder, chain(beams)).robots
    started_s = time.process_time()
    insides_m = SurfaceSamples(robot).insides_m(robot.at_rest())
    assert time.process_time() - started_s < 8
    assert (np.sort(np.abs(insides_m), axis=1)[:, 1] < 0.25).all()


@given(st.lists(st.floats(-3, 3), min_size=10, max_size=10))
def test_any_origin_and_axis_agree_with_yourdfpy(folder, numbers):
    xyz, rpy, axis = (
        " ".join(f"{n:.6f}" for n in three) for three in np.reshape(numbers[:9], (3, 3)) + np.diag([0, 0, 4])
    )
    text = chain(CUBE, (CUBE, "revolute", f'{xyz}" rpy="{rpy}', (-3, 3), f'<axis xyz="{axis}"/>'))
    (robot,) = room_with(folder, text).robots
    reference = yourdfpy.URDF.load(str(folder / "r.urdf"), load_meshes=False)
    reference.update_cfg({"j1": numbers[9]})
    np.testing.assert_allclose(robot.poses(np.array(numbers[9:]))[-1], reference.get_transform("l1"), atol=1e-5)


def test_xacro_finds_packages_includes_and_arguments(tmp_path):
    files = {
        "clone/package.xml": "<package><name>maker</name></package>",
        "clone/config/big.yaml": "reach: 0.7",
        "clone/urdf/near.xacro": '<xacro:property name="a" value="${xacro.load_yaml(sizes).reach}"/>',
        "elsewhere/b.xacro": '<xacro:property name="b" value="0.2"/>',
        "sibling/c.xacro": '<xacro:property name="c" value="${0.1 if tall else 0}"/>',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f'<robot xmlns:xacro="x">{text}</robot>' if name.endswith("xacro") else text)
    head = """name="$(arg name)"><xacro:arg name="kind" default="small"/>
        <xacro:property name="tall" value="$(arg tall)"/>
        <xacro:property name="sizes" value="$(find maker)/config/$(arg kind).yaml"/>
        <xacro:include filename="near.xacro"/>
        <xacro:include filename="$(find tool)/b.xacro"/><xacro:include filename="$(find sibling)/c.xacro"/>"""
    text, keys = arm(xyz="0 0 ${a + b + c}").replace('name="r">', head), {"packages": {"tool": "elsewhere"}}
    room = room_with(tmp_path, text, "clone/urdf/r.xacro", xacro_args={"kind": "big", "tall": True}, **keys)
    assert room.robots[0].links[-1].T_parent_joint[2, 3] == pytest.approx(1.0)
    with pytest.raises(HullguardError, match=r"small\.yaml can't be opened\. Check xacro_args"):
        room_with(tmp_path, text, "clone/urdf/r.xacro", xacro_args={"tall": True}, **keys)


def test_an_endless_expression_is_ended(folder, monkeypatch):
    monkeypatch.setattr(urdf_file, "MAX_XACRO_S", 1)
    with pytest.raises(HullguardError, match="as xacro within the limit of 1 s"):
        room_with(folder, arm(xyz="0 0 ${9**9**9}"))


def test_a_recording_of_a_xacro_robot_replays_without_its_file(tmp_path):
    text = (DEMO_ROOM / "scanner.urdf").read_text().replace('xyz="0.46 0 0"', 'xyz="$(arg arm_m) 0 0"')
    (file := tmp_path / "scanner.xacro").write_text(text)
    robot = {"urdf": file, "joints": "joints.csv", "xacro_args": {"arm_m": 0.6}}
    cycles = iter(Runner(Room.load(DEMO_ROOM, robots=[robot], record={"folder": tmp_path})))
    lines = [to_json(cycle.occupancy) for cycle in islice(cycles, 2)]
    cycles.close()
    file.unlink()
    replay = Replay(next(tmp_path.glob("*.mcap")), compute=True)
    assert [to_json(cycle.occupancy) for cycle in replay] == lines
    assert "scanner" in json.loads(lines[-1])["verdicts"]
    assert 0.6 in [link.T_parent_joint[0, 3] for link in replay.room.robots[0].links]


def logged(folder, times_s, time_unit=1, **columns):
    """Four seconds of footage, with a vehicle whose joints are these functions of time, or else zero."""
    names, times_s = ["base_x", "base_y", "base_yaw", "j1"], np.array(times_s, float)
    rows = [times_s * time_unit, *(columns.get(name, np.zeros_like)(times_s) for name in names)]
    np.savetxt(folder / "log.csv", np.transpose(rows), "%.6f", ",", header=",".join(["time_s", *names]), comments="")
    return Playback(room_with(folder, arm(kind="continuous"), joints="log.csv", moving_base=True))


def steps(rate, end_s=4, start_s=0):
    return np.arange(start_s * rate, end_s * rate + 1) / rate


def late(times_s):
    return np.clip(times_s - 3, 0, 0.5)


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("rate", [5, 125, 1000])
def test_a_log_in_a_smaller_unit_of_time_is_refused(folder, rate, unit):
    with pytest.raises(HullguardError, match=r"log\.csv.*from 0 to 3\.9 s.*milliseconds"):
        logged(folder, steps(rate), unit, base_x=late)


@pytest.mark.parametrize(
    ("times_s", "columns", "message"),
    [
        (
            steps(10) + 1.7e9,
            {},
            "don't overlap: time_s runs from 1700000000 to 1700000004, and the footage from 0 to 3.9",
        ),
        (steps(10) - 60, {}, "don't overlap"),
        (steps(10), {"base_x": lambda t: 1000 * late(t)}, r"line \d+: base_x changes by .* faster than any robot"),
        (steps(50), {"base_yaw": lambda t: 20 * t}, "base_yaw changes by 20 a second.*radians"),
        (steps(1000, 0.2), {"base_x": lambda t: 60 * t}, "times are seconds"),
        (steps(10), {"base_y": lambda t: 0 * t + 850}, "848 m or more from the room"),
    ],
)
def test_a_log_that_cannot_be_true_is_refused(folder, times_s, columns, message):
    with pytest.raises(HullguardError, match=message):
        logged(folder, times_s, **columns)


@pytest.mark.parametrize(
    ("times_s", "columns"),
    [
        ([1.7e9], {}),
        ([0, 86400], {}),
        ([0, 3, 3.25, 3.5, 5000], {"base_x": late}),
        (steps(10, 900, -60), {"base_x": lambda t: t}),
        (steps(1, 3600), {"base_x": lambda t: np.sin(t / 5)}),
        (steps(10, 900), {"base_x": lambda t: t / 1000}),
        (steps(50), {"base_yaw": lambda t: (3 * t + np.pi) % (2 * np.pi) - np.pi, "j1": lambda t: 40 * t}),
        (np.sort(np.r_[steps(50), steps(50) + 1e-5]), {"base_x": lambda t: np.arange(len(t)) / 100}),
    ],
    ids=["one row", "parked", "mostly parked", "longer", "slow logger", "creeping", "wrapping and a wheel", "bursts"],
)
def test_a_real_log_gives_every_frame_its_joints(folder, times_s, columns):
    assert [bool(frame_set.joints) for frame_set in logged(folder, times_s, **columns)] == [True] * 40


def test_a_table_takes_memory_in_proportion_and_has_a_limit(tmp_path):
    (path := tmp_path / "a.csv").write_text("time_s,a,b,c\n" + "12.008,0.5312,-1.2507,3.1001\n" * 20_000)
    tracemalloc.start()
    table = read_columns(path, ["time_s", "a", "b", "c"])[1]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.shape == (20_000, 4)
    assert peak < 4 * path.stat().st_size
    path.write_text("time_s\n" + "0\n" * MAX_LINES)
    with pytest.raises(HullguardError, match="limit of 5,000,000 lines"):
        read_columns(path, ["time_s"])


def test_robot_points_as_a_spreadsheet_saves_them(tmp_path):
    points = np.array([[0, 0, 0], [0.5, 0, 0], [0, 0.5, 0], [0.5, 0.5, 0.25]])
    rows = np.hstack([points, points + np.array([1.5, -0.25, 0])])
    header = ";".join(reversed(COLUMNS.title().replace("_", " ").split(",")))
    lines = [";".join(["corner", *map(str, row[::-1])]).replace(".", ",") for row in rows]
    (path := tmp_path / "a.csv").write_text(
        "\r\n".join(["\ufeffMonday", "", f"Note;{header}", *lines, ";;"]), newline=""
    )
    assert "position_m = [1.5, -0.25, 0.0]" in base_line(path)
    np.savetxt(path, rows * 1000, delimiter=",", header=COLUMNS, comments="")
    with pytest.raises(HullguardError, match="millimetres"):
        base_line(path)
