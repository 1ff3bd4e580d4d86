"""Plays a room's recordings together, matched by time."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from hullguard.core.observation import Frame
from hullguard.errors import FootageError
from hullguard.room.footage import LazyPicture, Recording
from hullguard.room.joint_table import JointTable
from hullguard.room.recordings import Cursor, check_size, open_recordings
from hullguard.room.robot_states import Joints
from hullguard.room.room import Room


@dataclass(frozen=True, eq=False)
class FrameSet:
    time_s: float
    frames: list[Frame]  # without the cameras that have no picture near that time
    joints: Joints = field(default_factory=dict)


class Playback:
    """Every picture of the slowest camera, each with the other cameras' nearest."""

    def __init__(self, room: Room) -> None:
        self._cameras = {camera.name: camera for camera in room.cameras}
        self._recordings = open_recordings(room)
        robots = zip(room.robots, room.settings.robots, strict=False)
        self._joint_tables = {
            robot.name: JointTable(file, robot) for robot, config in robots if (file := config.joint_file)
        }
        recordings = self._recordings.values()
        self.period_s = max(recording.period_s for recording in recordings)
        self._start_s = min(recording.start_s for recording in recordings)
        end_s = max(recording.end_s for recording in recordings)
        self.length = int((end_s - self._start_s) / self.period_s + 1.25)
        if min(r.end_s for r in recordings) + self.period_s < max(r.start_s for r in recordings):
            raise FootageError(f"{room.path}: the recordings never all run at once. Check each camera's offset_s.")
        for table in self._joint_tables.values():
            table.check_against(self._start_s, end_s, room.grid.bounds_m, room.settings.stills)
        for name, recording in self._recordings.items():
            if (shot := next(recording.shots(), None)) is None:
                raise FootageError(f"{room.settings.cameras[name].source}: holds no picture that can be decoded.")
            self._frame(name, shot)

    def __iter__(self) -> Iterator[FrameSet]:
        for time_s, shots in match_by_time(self._recordings):
            joints = {name: values for name, table in self._joint_tables.items() if (values := table.at(time_s))}
            yield FrameSet(time_s, [self._frame(name, shot) for name, shot in shots.items()], joints)

    def _frame(self, name: str, shot: LazyPicture) -> Frame:
        picture = shot.read()
        check_size(self._cameras[name], (picture.shape[1], picture.shape[0]), str(shot.path))
        return Frame(name, shot.time_s, picture)


def match_by_time(recordings: Mapping[str, Recording]) -> Iterator[tuple[float, dict[str, LazyPicture]]]:
    cursors = {name: Cursor(recording) for name, recording in recordings.items()}
    slowest = max(recordings, key=lambda name: recordings[name].period_s)
    period_s, due_s = recordings[slowest].period_s, float("-inf")
    while coming := [cursor.coming.time_s for cursor in cursors.values() if cursor.coming]:
        # The slowest camera sets the pace. Where it has not begun, has a gap or has ended, the others keep its rate.
        time_s, lead = max(due_s, min(coming)), cursors[slowest].coming
        if lead and lead.time_s < time_s + period_s / 2:
            time_s = lead.time_s
        shots = {name: shot for name, cursor in cursors.items() if (shot := cursor.nearest(time_s))}
        running = any(cursor.coming for cursor in cursors.values())
        if any(running or shot.time_s > time_s - period_s / 4 for shot in shots.values()):
            yield round(time_s, 6), shots
        due_s = time_s + period_s
