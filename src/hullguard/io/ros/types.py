"""ROS 2 Jazzy's message types, and their bytes."""

from functools import cache
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

Message = Any  # a dataclass that rosbags generates

# Those that rosbags lacks. The order of the fields is the wire format.
_EXTRA_TYPES = {
    "control_msgs/msg/SpeedScalingFactor": "float64 factor",
    "object_recognition_msgs/msg/ObjectType": "string key; string db",
    "octomap_msgs/msg/Octomap": "std_msgs/Header header; bool binary; string id; float64 resolution; int8[] data",
    "octomap_msgs/msg/OctomapWithPose": "std_msgs/Header header; geometry_msgs/Pose origin; Octomap octomap",
    "moveit_msgs/msg/AllowedCollisionEntry": "bool[] enabled",
    "moveit_msgs/msg/AllowedCollisionMatrix": """string[] entry_names; AllowedCollisionEntry[] entry_values
        string[] default_entry_names; bool[] default_entry_values""",
    "moveit_msgs/msg/AttachedCollisionObject": """string link_name; CollisionObject object; string[] touch_links
        trajectory_msgs/JointTrajectory detach_posture; float64 weight""",
    "moveit_msgs/msg/CollisionObject": """std_msgs/Header header; geometry_msgs/Pose pose; string id
        object_recognition_msgs/ObjectType type
        shape_msgs/SolidPrimitive[] primitives; geometry_msgs/Pose[] primitive_poses
        shape_msgs/Mesh[] meshes; geometry_msgs/Pose[] mesh_poses
        shape_msgs/Plane[] planes; geometry_msgs/Pose[] plane_poses
        string[] subframe_names; geometry_msgs/Pose[] subframe_poses; byte operation""",
    "moveit_msgs/msg/LinkPadding": "string link_name; float64 padding",
    "moveit_msgs/msg/LinkScale": "string link_name; float64 scale",
    "moveit_msgs/msg/ObjectColor": "string id; std_msgs/ColorRGBA color",
    "moveit_msgs/msg/PlanningScene": """string name; RobotState robot_state; string robot_model_name
        geometry_msgs/TransformStamped[] fixed_frame_transforms; AllowedCollisionMatrix allowed_collision_matrix
        LinkPadding[] link_padding; LinkScale[] link_scale; ObjectColor[] object_colors
        PlanningSceneWorld world; bool is_diff""",
    "moveit_msgs/msg/PlanningSceneWorld": "CollisionObject[] collision_objects; octomap_msgs/OctomapWithPose octomap",
    "moveit_msgs/msg/RobotState": """sensor_msgs/JointState joint_state
        sensor_msgs/MultiDOFJointState multi_dof_joint_state
        AttachedCollisionObject[] attached_collision_objects; bool is_diff""",
}
_DTYPES = {"byte": "uint8", "char": "uint8"}


@cache
def typestore() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    parsed = (get_types_from_msg(text.replace(";", "\n"), name) for name, text in _EXTRA_TYPES.items())
    store.register({name: fields for one in parsed for name, fields in one.items()})
    return store


def register(typename: str, msg_text: str) -> None:
    """Adds a type, named like `package/msg/Name`, from the text of its .msg file. Repeating it is harmless."""
    typestore().register(get_types_from_msg(msg_text, typename))


def new(typename: str, /, **fields: Any) -> Message:
    """A message whose omitted fields are zero or empty. Arrays of numbers may be given as lists, or as bytes."""
    for name, description in typestore().fielddefs[typename][1]:
        fields[name] = _converted(fields[name], description) if name in fields else _default(description)
    return typestore().types[typename](**fields)


def serialize(message: Message) -> bytes:
    return bytes(typestore().serialize_cdr(message, message.__msgtype__))


def deserialize(data: bytes, typename: str) -> Message:
    return typestore().deserialize_cdr(data, typename)


def definition(typename: str) -> str:
    """The type with all that it depends on, as the `ros2msg` schema of an MCAP file."""
    return typestore().generate_msgdef(typename, ros_version=2)[0]


def _default(description: Any) -> Any:
    kind, detail = description
    if kind == Nodetype.BASE:
        return {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}.get(detail[0], 0)
    if kind == Nodetype.NAME:
        # A quaternion of zeros is no rotation at all.
        return new(detail, w=1.0) if detail == "geometry_msgs/msg/Quaternion" else new(detail)
    element, length = detail
    return _converted([_default(element) for _ in range(length if kind == Nodetype.ARRAY else 0)], description)


def _converted(value: Any, description: Any) -> Any:
    """rosbags takes numbers only as flat arrays of the very type."""
    kind, detail = description
    if kind in (Nodetype.BASE, Nodetype.NAME):
        return value
    element_kind, element = detail[0]
    if element_kind == Nodetype.NAME or element[0] == "string":
        return list(value)
    dtype = _DTYPES.get(element[0], element[0])
    return np.frombuffer(value, dtype) if isinstance(value, bytes) else np.ascontiguousarray(value, dtype).ravel()
