"""The empty views of a room's cameras: where they come from, and what an operator's confirmation does to them."""

import logging

from hullguard.core.arrays import Picture
from hullguard.geometry.mesh import Mesh
from hullguard.perception.background import BackgroundModel
from hullguard.perception.change import ChangeNetwork
from hullguard.perception.parameters import MIN_CAMERAS, STILL_S
from hullguard.perception.regions import Confirmation
from hullguard.room.coverage import mask_size
from hullguard.room.joint_table import JointTable
from hullguard.room.recordings import check_size, recordings_in
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room

_log = logging.getLogger("hullguard")


class Backgrounds:
    def __init__(self, room: Room) -> None:
        network = ChangeNetwork([mask_size(camera, room.grid) for camera in room.cameras])
        self.models = {camera.name: BackgroundModel(camera, room, network) for camera in room.cameras}
        self._filmed: list[BackgroundModel] = []  # those whose view still shows the robots
        self._confirmed_s: float | None = None
        for name, picture in _empty_footage(room).items():
            if not self.models[name].confirmed:
                self.models[name].take_footage(picture)
                self._filmed.append(self.models[name])
        if self.confirmed:
            for model in self.models.values():
                model.confirm(None)
        if self._filmed and (robots := _first_recorded_pose(room)):
            self.place_robots(robots)

    @property
    def confirmed(self) -> bool:
        return any(model.confirmed for model in self.models.values())

    def place_robots(self, robots: Mesh) -> None:
        """Footage of the empty room is taken to show the robots in the first pose that is known."""
        while self._filmed:
            self._filmed.pop().forget_robots(robots)

    def confirm(self, confirmation: Confirmation | None) -> None:
        """Each confirmation acts once, on the pictures of its own moment."""
        if confirmation is None or confirmation.time_s == self._confirmed_s:
            return
        self._confirmed_s = confirmation.time_s
        stirred = [abs(confirmation.time_s - model.stirred_s) <= STILL_S for model in self.models.values()]
        if sum(stirred) >= MIN_CAMERAS:
            _log.warning("No empty view was taken, since something moves in the room. Confirm again.")
            return
        missing = [name for name, model in self.models.items() if not model.has_picture_at(confirmation.time_s)]
        if len(self.models) - len(missing) < min(MIN_CAMERAS, len(self.models)):
            _log.warning(
                "No empty view was taken, for want of a good picture from %s. Confirm again.", ", ".join(missing)
            )
            return
        for model in self.models.values():
            model.confirm(confirmation)


def _empty_footage(room: Room) -> dict[str, Picture]:
    """The first picture of each camera in the room's `empty/` folder, where it has one."""
    pictures, folder = {}, room.folder / "empty"
    if room.settings.calibration and folder.is_dir() and not (folder / "room.toml").exists():
        for name, recording in recordings_in(folder, room).items():
            shot = next(recording.shots())
            pictures[name] = shot.read()
            check_size(room.camera(name), (pictures[name].shape[1], pictures[name].shape[0]), str(shot.path))
    return pictures


def _first_recorded_pose(room: Room) -> Mesh | None:
    files = [config.joint_file for config in room.settings.robots if config.joint_file]
    if room.streams or len(files) < len(room.robots):
        return None
    tables = {robot.name: JointTable(file, robot) for robot, file in zip(room.robots, files, strict=True)}
    joints = {name: table.at(max(table.start_s, 0.0)) or {} for name, table in tables.items()}
    robots = RobotStates.unreported(room.robots).reported(joints, 0.0)
    return None if robots.stale(0.0) else robots.mesh
