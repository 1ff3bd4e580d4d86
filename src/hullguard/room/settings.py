"""The keys of `room.toml`. docs/room-file.md explains each."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, StrictInt, ValidationInfo, model_validator

from hullguard.room.camera_settings import CameraSettings
from hullguard.room.link_settings import ModbusSettings, RecordSettings
from hullguard.room.ros_settings import RosSettings
from hullguard.room.safety_settings import PatientMode, SeparationSettings, ZoneSettings
from hullguard.room.silhouette_settings import SilhouetteSettings
from hullguard.room.stream import ros_topic
from hullguard.room.validation import Box, ExistingPath, Number, Table, Unit, Vector, beside_the_file

Method = Literal["fusion", "vote"]
Side = Literal["x_min", "x_max", "y_min", "y_max"]


def _check_voxel(voxel_m: float) -> float:
    if not 0.01 <= voxel_m <= 0.25:
        raise ValueError(f"{voxel_m:g} is not between 0.01 and 0.25. The unit is metres: 5 cm is 0.05")
    return voxel_m


ObstacleKind = Literal["furniture", "bed", "wall", "door", "glass"]


def _joint_source(value: Any, info: ValidationInfo) -> Path | str:
    if not isinstance(value, str | Path):
        raise ValueError('should be a CSV file, or a topic such as "ros:/joint_states"')
    return ros_topic(str(value)) or beside_the_file(value, info)


class Pose(Table):
    position_m: Vector = (0.0, 0.0, 0.0)
    rpy_deg: Vector = (0.0, 0.0, 0.0)


class ObstacleSettings(Pose):
    mesh: ExistingPath | None = None
    box_m: Box | None = None
    kind: ObstacleKind = "furniture"
    movable: bool = False
    guarded: bool = False
    unit: Unit = "m"
    up: Literal["y", "z"] | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"mesh": value} if isinstance(value, str | Path) else value

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.mesh is None) == (self.box_m is None):
            raise ValueError("give either mesh or box_m")
        if self.box_m and (self.unit != "m" or self.up):
            raise ValueError("unit and up belong to a mesh; box_m is in metres, with z up")
        if self.movable and self.kind not in ("furniture", "bed"):
            raise ValueError("only furniture and beds can be movable")
        if self.guarded and self.kind != "door":
            raise ValueError("only a door can be guarded")
        return self


class RobotSettings(Table):
    urdf: ExistingPath
    name: str
    base: Pose = Pose()
    moving_base: bool = False
    virtual: bool = False
    xacro_args: dict[str, str | bool | int | float] = Field(default_factory=dict)
    packages: dict[str, ExistingPath] = Field(default_factory=dict)
    joints: Annotated[Path | str, PlainValidator(_joint_source)] | None = None
    separation: SeparationSettings = SeparationSettings()
    patient_mode: PatientMode | None = None

    @property
    def joint_file(self) -> Path | None:
        return self.joints if isinstance(self.joints, Path) else None

    @property
    def joint_topic(self) -> str | None:
        return self.joints if isinstance(self.joints, str) else None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return (
            {"name": Path(str(value.get("urdf")).replace(".urdf.xacro", ".xacro")).stem, **value}
            if isinstance(value, dict)
            else value
        )


class FusionSettings(Table):
    """Parts of the default method, which can be left out to measure what each adds."""

    learned: bool = True
    ghost_removal: bool = True
    memory: bool = True
    second_look: bool = True  # has no effect; room files of format 1 may hold it


class VoteSettings(Table):
    min_cameras: Annotated[StrictInt, Field(ge=1)] | None = None
    dilate_2d_px: Annotated[StrictInt, Field(ge=0, le=200)] = 0
    dilate_3d_voxels: Annotated[StrictInt, Field(ge=0, le=20)] = 0


class RoomSettings(Table):
    format: Literal[1] = 1
    calibration: ExistingPath | None = None
    calibration_unit: Unit | None = None
    calibration_up: Literal["z", "-z", "y", "-y"] | None = None
    calibration_size: tuple[StrictInt, StrictInt] | None = None
    bounds_m: Box | None = None
    voxel_m: Annotated[Number, AfterValidator(_check_voxel)] = 0.05
    stills: bool = False
    live: bool = False
    valid_s: Annotated[Number, Field(ge=0.02, le=2)] = 0.25
    method: Method = "fusion"
    objects_as_persons: bool = False
    manual_restart: bool = False
    guarded_sides: tuple[Side, ...] = ()
    cameras: dict[str, CameraSettings] = Field(default_factory=dict)
    obstacles: tuple[ObstacleSettings, ...] = ()
    robots: tuple[RobotSettings, ...] = ()
    zones: tuple[ZoneSettings, ...] = ()
    silhouettes: SilhouetteSettings = SilhouetteSettings()
    fusion: FusionSettings = FusionSettings()
    vote: VoteSettings = VoteSettings()
    link_delay_s: Annotated[Number, Field(ge=0, le=10)] = 0.0
    ros: RosSettings | None = None
    modbus: ModbusSettings | None = None
    record: RecordSettings | None = None
