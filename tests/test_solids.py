"""Furniture, robots and joint tables, from their files."""

import numpy as np
import pytest
import trimesh
import yourdfpy
from hypothesis import given
from hypothesis import strategies as st
from rigs import corner_rig, make_room
from scipy.spatial import KDTree

from hullguard import HullguardError, Room
from hullguard.cli.run import DEMO_ROOM
from hullguard.geometry.mesh import Mesh, pose_matrix
from hullguard.room.joint_table import JointTable

ARM = """<robot name="arm">
  <link name="base"/>
  <link name="upper"><collision><origin xyz="0.5 0 0"/>
    <geometry><mesh filename="package://arm_description/meshes/upper.stl" scale="0.001 0.001 0.001"/></geometry>
  </collision></link>
  <link name="finger"><visual><geometry><sphere radius="0.05"/></geometry></visual></link>
  <joint name="grip" type="prismatic"><parent link="upper"/><child link="finger"/><origin xyz="1 0 0"/>
    <axis xyz="0 0 2"/><limit lower="0" upper="1"/><mimic joint="pan" multiplier="0.1" offset="0.2"/></joint>
  <joint name="pan" type="revolute"><parent link="base"/><child link="upper"/><origin xyz="0 0 1"/>
    <axis xyz="0 0 1"/><limit lower="-2" upper="2"/></joint>
</robot>"""


@pytest.fixture
def arm(tmp_path):
    for folder in ("meshes", "urdf"):
        (tmp_path / "arm_description" / folder).mkdir(parents=True)
    trimesh.creation.box((1000, 100, 100)).export(tmp_path / "arm_description/meshes/upper.stl")

    def load(text=ARM, **keys):
        (tmp_path / "arm_description/urdf/arm.urdf").write_text(text)
        return make_room(tmp_path, corner_rig(), robots=[{"urdf": "arm_description/urdf/arm.urdf", **keys}]).robots[0]

    return load


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply", "glb"])
def test_a_mesh_takes_its_unit_and_pose(tmp_path, suffix):
    trimesh.creation.box(bounds=[[-1000, -200, 0], [1000, 200, 800]]).export(tmp_path / f"table.{suffix}")
    table = {"mesh": f"table.{suffix}", "position_m": [1, 0, 0], "rpy_deg": [0, 0, 90]}
    (obstacle,) = make_room(tmp_path, corner_rig(), obstacles=[{**table, "unit": "mm"}]).obstacles
    np.testing.assert_allclose(obstacle.mesh.bounds, [[0.8, -1, 0], [1.2, 1, 0.8]], atol=1e-6)
    with pytest.raises(HullguardError, match='unit = "mm"'):
        make_room(tmp_path, corner_rig(), obstacles=[table])


def test_gltf_with_y_up_is_stood_upright_or_asks(tmp_path):
    trimesh.creation.box(bounds=[[-1, 0, -0.4], [1, 0.9, 0.4]]).export(tmp_path / "a.glb")
    assert make_room(tmp_path, corner_rig(), obstacles=["a.glb"]).obstacles[0].mesh.bounds[1, 2] == pytest.approx(0.9)
    trimesh.creation.box().export(tmp_path / "a.glb")
    with pytest.raises(HullguardError, match="which axis is up"):
        make_room(tmp_path, corner_rig(), obstacles=["a.glb"])


@pytest.mark.parametrize("kept", [0, 300])
def test_a_cut_off_mesh_is_refused(tmp_path, kept):
    (tmp_path / "a.stl").write_bytes((DEMO_ROOM / "furniture.stl").read_bytes()[:kept])
    with pytest.raises(HullguardError, match=r"a\.stl.*cut off"):
        make_room(tmp_path, corner_rig(), obstacles=["a.stl"])


@given(st.integers(0, 10_000))
def test_surface_points_leave_no_gap(seed):
    rng = np.random.default_rng(seed)
    corners = rng.normal(size=(3, 3)) * rng.uniform(0.01, 1, 3)
    points = Mesh(corners, np.array([[0, 1, 2]])).surface_points(0.05)
    assert KDTree(points).query(rng.dirichlet([0.5] * 3, 200) @ corners)[0].max() <= 0.05


def test_kinematics_agree_with_yourdfpy():
    robot, reference = Room.load(DEMO_ROOM).robots[0], yourdfpy.URDF.load(DEMO_ROOM / "scanner.urdf")
    for seed in range(5):
        values = np.array([np.random.default_rng(seed).uniform(joint.low, joint.high) for joint in robot.joints])
        reference.update_cfg({joint.name: value for joint, value in zip(robot.joints, values, strict=True)})
        for link, pose in list(zip(robot.links, robot.poses(values), strict=True))[1:]:
            np.testing.assert_allclose(pose, reference.get_transform(link.name), atol=1e-9)


def test_packages_mimics_and_a_moving_base(arm):
    robot = arm(moving_base=True, base={"position_m": [0, 0, 0.5]})
    assert [joint.name for joint in robot.joints] == ["base_x", "base_y", "base_yaw", "pan"]
    values = np.array([1.0, 0.5, np.pi / 2 - 1, 1.0])
    np.testing.assert_allclose(robot.poses(values)[-1], pose_matrix((1, 1.5, 1.8), (0, 0, 90)), atol=1e-9)
    np.testing.assert_allclose(robot.mesh(values).bounds, [[0.95, 0.5, 1.45], [1.05, 1.55, 1.85]], atol=0.005)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARM[:-200], "not valid XML"),
        (ARM.replace("upper.stl", "gone.stl"), "gone.stl does not exist"),
        (ARM.replace(' scale="0.001 0.001 0.001"', ""), "scale"),
        (ARM.replace('xyz="0 0 1"/>\n', 'xyz="0 0 ${h}"/>\n'), "xacro"),
        (ARM.replace("revolute", "floating"), "moving_base"),
        (ARM.replace('joint="pan"', 'joint="tilt"'), "'tilt' is missing"),
        (ARM.replace('<parent link="base"/>', '<parent link="finger"/>'), "one tree"),
        (ARM.replace('"0 0 2"', '"0 0 0"'), "no length"),
    ],
)
def test_a_wrong_urdf_names_the_cause(arm, text, message):
    with pytest.raises(HullguardError, match=f"arm.urdf.*{message}"):
        arm(text)


@pytest.mark.parametrize(
    "text",
    [
        "time_s,pan\n0,0.5\n0.2,1.5\n",
        "\ufeffExport of Monday\r\n\r\nTime_S; note; PAN \r\n0,0;a;0,5\r\n;;\r\n0,2;b;1,5\r\n",
        "Time (s),Pan\n0,0.5\n0.2,1.5\n",
        'pan\ttime_s\t\n"0.5"\t0\t\n1.5e0\t.2\t\n',
    ],
)
def test_joint_tables_as_people_save_them(arm, tmp_path, text):
    (tmp_path / "joints.csv").write_text(text, newline="")
    table = JointTable(tmp_path / "joints.csv", arm())
    assert table.at(0.05) == {"pan": pytest.approx(0.75)}
    assert table.at(3.0) is None


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time_s,tilt\n0,1", "needs one column 'pan'"),
        ("time_s,pan\n0,90", "line 2: pan is 90.*radians"),
        ("time_s,pan\n0,nan", "line 2: pan is 'nan'"),
        ("time_s,pan\ns,rad\n0,1", "line 2: time_s is 's'"),
        ("time_s,pan\n0,0,0,5", "line 2: has 4 values"),
        ("time_s,pan\n1,0\n0,0", "line 3: time_s goes backwards"),
        ("0,1", "no header"),
    ],
)
def test_a_wrong_joint_table_names_the_line(arm, tmp_path, text, message):
    (tmp_path / "joints.csv").write_text(text)
    with pytest.raises(HullguardError, match=message):
        JointTable(tmp_path / "joints.csv", arm())
