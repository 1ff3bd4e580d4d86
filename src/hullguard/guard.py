"""Assembles each `Occupancy`, and feeds each map back to the cameras."""

import logging
import math
from collections import deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Floats, Picture, as_point
from hullguard.core.clock import LiveClock
from hullguard.core.commands import Accept, Attach, Command, ConfirmEmpty, Detach, Interrupt, Reset
from hullguard.core.observation import Frame, Observation
from hullguard.errors import HullguardError
from hullguard.faults import Fault, FaultKind
from hullguard.geometry.distance import column_boxes
from hullguard.mapping.consistency import Consistency, ConsistencyState
from hullguard.mapping.fusion import Fusion, FusionState
from hullguard.mapping.map import Map, MapInput
from hullguard.mapping.vote import Vote
from hullguard.occupancy import Occupancy, is_trustworthy, may_be_used
from hullguard.perception.health.monitor import CameraState, Monitor
from hullguard.perception.health.store import VerifiedFiles
from hullguard.perception.observer import Observer, check_mask
from hullguard.perception.parameters import CONFIRMATION_WAIT_S
from hullguard.perception.regions import Confirmation, RegionsOfInterest
from hullguard.perception.robot_pixels import without_robot_levels
from hullguard.perception.silhouettes import Segmenter
from hullguard.room.robot_states import Joints, RobotStates
from hullguard.room.room import Room
from hullguard.safety.decision import SafetyState, decide
from hullguard.safety.patient import zone_box_m
from hullguard.safety.reach import short_bounds, unguarded
from hullguard.safety.verdict import Action, Verdict
from hullguard.safety.zones import zone_voxels

log = logging.getLogger("hullguard")
Clock = Callable[[], float]

PERSON_WITNESS_ALONE = (
    "There is no view of the empty room, so the person network works alone, and may miss someone who is covered. "
    "Add footage of the empty room as empty/, or confirm that the room is empty."
)
# Raise it with any change to the state or to what is computed from it: a replay is exact only within one version.
STATE_VERSION = 4


@dataclass(frozen=True, eq=False)
class GuardState:
    """All that a guard carries from one `step` to the next."""

    robots: RobotStates
    cameras: tuple[CameraState, ...]
    fusion: FusionState | None  # the paper's vote remembers nothing
    consistency: ConsistencyState | None
    safety: SafetyState
    regions: RegionsOfInterest | None
    faults: tuple[Fault, ...]
    carrier_zones_m: dict[str, Floats]


class Guard:
    """Maps one room, one frame set at a time.

    Call `update`, `observe` and `step` from one thread. Any thread may call the others, which act on the next map.
    """

    def __init__(
        self,
        room: Room,
        segmenter: Segmenter | None = None,
        clock: Clock | None = None,
        observes: bool = True,
    ) -> None:
        """A live room's map goes stale by the `clock`, or else by the time that has passed since it was asked for. A
        guard that is only ever handed observations need not load a network: `observes=False`."""
        self.room, self._clock, self._zones = room, clock, zone_voxels(room)
        self._observer = Observer(room, segmenter) if observes else None
        self._fusion = Fusion(room) if room.settings.method == "fusion" else None
        self._method = self._fusion or Vote(room)
        self._monitor = Monitor(room, self._method.min_cameras)
        self._verified = VerifiedFiles(room)
        self._consistency = Consistency(room, self._fusion.views, self._verified.names) if self._fusion else None
        self._ways_in: Floats | None = None
        if room.live:
            self._ways_in = column_boxes(unguarded(room, self._method.entrances), room.grid.origin_m, room.grid.voxel_m)
        self.robots = RobotStates.unreported(room.robots)
        self._safety = SafetyState()
        self.regions: RegionsOfInterest | None = None
        self._faults: tuple[Fault, ...] = ()
        self._carrier_zones_m: dict[str, Floats] = {}
        self._commands: deque[Command] = deque()
        self._attached: set[tuple[str, str]] = set()
        self.last_commands: tuple[Command, ...] = ()  # those that the last step carried out
        self._findings: list[str] = []
        self._ids: list[int] = []  # of the last map's objects and persons
        self._confirmation: Confirmation | None = None
        self._bounds_warnings = short_bounds(room, self._method.entrances)
        self._backgrounds = self._observer.backgrounds if self._observer else None
        self._has_empty_views = bool(self._backgrounds and self._backgrounds.confirmed)
        self._said_to_have_them = True
        for warning in self._bounds_warnings:
            log.warning("Warning: %s", warning)

    @property
    def warnings(self) -> list[str]:
        """What weakens the map without being a fault."""
        coming = self._backgrounds and any(isinstance(command, ConfirmEmpty) for command in self._commands.copy())
        alone = self._fusion and not self._has_empty_views and not coming
        return self._bounds_warnings + self._findings + [PERSON_WITNESS_ALONE] * bool(alone)

    @property
    def state(self) -> GuardState:
        fusion = self._fusion.state if self._fusion else None
        consistency = self._consistency.state if self._consistency else None
        return GuardState(
            self.robots,
            self._monitor.state,
            fusion,
            consistency,
            self._safety,
            self.regions,
            self._faults,
            self._carrier_zones_m,
        )

    def restore(self, state: GuardState) -> None:
        """Go on from the state of another guard of the same room."""
        self._confirmation = state.regions.confirmation if state.regions else None
        self.robots, self._monitor.state, self._safety = state.robots, state.cameras, state.safety
        self.regions, self._faults, self._carrier_zones_m = state.regions, state.faults, state.carrier_zones_m
        if self._fusion and state.fusion:
            self._fusion.state = state.fusion
        if self._consistency and state.consistency:
            self._consistency.state = state.consistency

    def update(self, pictures: Mapping[str, Picture | None], time_s: float, joints: Joints | None = None) -> Occupancy:
        """Map uint8 RGB pictures, given by camera name and taken at `time_s`. A camera without a picture is blind."""
        frames = [Frame(name, time_s, picture) for name, picture in pictures.items() if picture is not None]
        clock = self._clock_from(time_s)
        return replace(self.step(self.observe(frames, joints), joints or {}, time_s), _clock=clock)

    def observe(self, frames: Sequence[Frame], joints: Joints | None = None) -> list[Observation]:
        """Judge each picture by both witnesses."""
        if self._observer is None:
            raise HullguardError("This guard was made with observes=False, and takes no pictures.")
        time_s = max((frame.capture_time_s for frame in frames), default=0.0)
        robots, fusion = self.robots.reported(joints or {}, time_s), self._fusion
        if self._backgrounds and all(map(robots.known, robots.robots)):
            self._backgrounds.place_robots(robots.mesh)

        def precompute(seen: Observation) -> None:
            # The map will ask the same and find it ready. Here it runs beside another camera's networks.
            if fusion and not seen.faults:
                fusion.views[seen.camera].evidence(seen, robots.mesh_since(seen.capture_time_s))

        regions = self.regions or RegionsOfInterest(time_s, robots=robots.mesh)
        return self._observer.observe(frames, regions, robots.mesh, precompute)

    def step(self, observations: Iterable[Observation], robot_states: Joints, now_s: float) -> Occupancy:
        """Map observations. No clock and no file has a say, so the same calls give the same maps."""
        if not math.isfinite(now_s):
            raise HullguardError(f"The time must be a finite number of seconds, not {now_s}.")
        clock = self._clock_from(now_s)
        views = self._monitor.judge(self._by_camera(observations), now_s, self.regions)
        self.robots = self.robots.reported(robot_states, now_s)
        # A confirmation is the cure for a light that the cameras do not know.
        only_light = {fault.kind for fault in views.faults if fault.camera} == {FaultKind.UNFAMILIAR_LIGHT}
        self.last_commands = self._due_commands(now_s, is_trustworthy(views.faults) or only_light)
        self._apply_commands()
        if self._fusion:
            self._carry_memory(self._fusion)
        stale = self.robots.stale(now_s)
        mismatched = [fault.robot for fault in self._safety.held if fault.kind is FaultKind.ROBOT_MISMATCH]
        unposed = [name for name in self.robots.robots if name in stale or name in mismatched]
        instant = MapInput(
            time_s=now_s,
            observations=[seen and without_robot_levels(seen) for seen in views.usable],
            robots=self.robots.mesh,
            occluders={seen.camera: self.robots.mesh_since(seen.capture_time_s) for seen in views.usable if seen},
            unposed_m=[self.robots.robot(name).swept_box_m for name in unposed],
            robot_insides_m=self.robots.insides_m(without=unposed),
            confirmed_s=self._confirmed_s(now_s),
            accepted=[command.object_id for command in self.last_commands if isinstance(command, Accept)],
        )
        found = self._method.map(instant, self.room.walking_m_per_s * views.skew_s)
        noticed = [*views.faults]
        noticed += [
            Fault(FaultKind.STALE_JOINTS, robot=name, detail=self.robots.why_stale(name, now_s)) for name in stale
        ]
        if self._consistency:
            noticed += self._consistency.faults(views.timely, self.robots, found.objects, now_s)
            self._verified.save(self._consistency.state.calibration.verified)
        noticed += self._empty_view_faults([seen for seen in views.usable if seen], instant.confirmed_s is not None)
        self._safety, verdicts = decide(
            self._safety,
            found,
            self.robots,
            now_s,
            room=self.room,
            faults=noticed,
            captured_s=views.newest_s,
            ways_in=self._ways_in,
        )
        faults = tuple(dict.fromkeys([*noticed, *self._safety.held]))
        if not self.room.settings.stills:
            self._feed_back(found.regions, is_trustworthy(faults), posed=not stale)
        self._log_changes(faults, list(found.findings))
        self._ids = [its.id for its in found.objects] + [its.id for its in found.persons]
        return self._occupancy(found, faults, verdicts, now_s, clock)

    def halted(self, kind: FaultKind, now_s: float) -> Occupancy:
        """What stands in for a map that could not be made: everything is `keep_out`, and every robot stops."""
        fault, until_s = Fault(kind), now_s + self.room.settings.valid_s
        verdicts = {robot.name: Verdict(Action.STOP, 0.0, str(fault), until_s) for robot in self.room.robots}
        self.command(Interrupt())
        return self._occupancy(Map.of_nothing_known(self.room.grid, now_s), (fault,), verdicts, now_s, self._clock)

    def reset(self) -> None:
        """Release the stops that are held. One whose cause is still there returns at once."""
        self.command(Reset())

    def confirm_empty(self, operator: str = "an operator") -> None:
        """Someone's word that nobody is there. It clears remembered space and takes the empty views, but never clears
        a visible person."""
        self.command(
            ConfirmEmpty(operator, self._clock() if self._clock else self.regions.time_s if self.regions else None)
        )

    def accept(self, object_id: int, operator: str = "an operator") -> None:
        """Someone's word that nobody is in an object of the last map. It is refused, with a line in the log, while a
        person is seen in it. It lapses when the object moves, changes or is touched."""
        if self.room.settings.objects_as_persons:
            raise HullguardError("No object can be accepted, since the room file says objects_as_persons = true.")
        if isinstance(object_id, bool) or object_id not in self._ids:
            raise HullguardError(f"The last map has no object {object_id!r}. Give an id from occupancy.objects.")
        self.command(Accept(int(object_id), operator))

    def attach(self, robot: str, name: str, link: str, box_m: ArrayLike) -> None:
        """Add a tool or a payload: a box, as two corners in the link's frame. It replaces one of the same name."""
        corners = np.array(box_m, float)
        if corners.shape != (2, 3) or not (0 < np.ptp(corners, axis=0).max() <= 10):
            raise HullguardError(f"The box of {name!r} must be two corners, [[x, y, z], [x, y, z]], in metres.")
        self.robots.robot(robot).link_number(link)
        if (robot, name) not in self._attached and any(part.name == name for part in self.robots.robot(robot).links):
            raise HullguardError(f"{name!r} is a link of {robot!r} itself. Choose another name.")
        self._attached.add((robot, name))
        self.command(Attach(robot, name, link, (as_point(corners.min(axis=0)), as_point(corners.max(axis=0)))))

    def detach(self, robot: str, name: str) -> None:
        if (robot, name) not in self._attached:
            raise HullguardError(f"Nothing named {name!r} was attached to {robot!r}.")
        self.command(Detach(robot, name))

    def command(self, command: Command) -> None:
        self._commands.append(command)

    def _due_commands(self, now_s: float, trustworthy: bool) -> tuple[Command, ...]:
        """A live confirmation is about its own moment. It waits briefly for the cameras, and never for long."""
        due: list[Command] = []
        for command in [self._commands.popleft() for _ in range(len(self._commands))]:
            if not (isinstance(command, ConfirmEmpty) and self.room.live):
                due.append(command)
            elif (
                not abs(now_s - (given_s := now_s if command.time_s is None else command.time_s)) <= CONFIRMATION_WAIT_S
            ):
                log.warning(
                    "The confirmation by %r has lapsed, since no good map followed it. Confirm again.", command.operator
                )
            elif trustworthy:
                due.append(command)
            else:
                self.command(replace(command, time_s=given_s))
        return tuple(due)

    def _confirmed_s(self, now_s: float) -> float | None:
        """A recording waits for nobody, so there a confirmation is about the map that follows it."""
        given_s = [command.time_s for command in self.last_commands if isinstance(command, ConfirmEmpty)]
        return max((time_s if self.room.live and time_s is not None else now_s for time_s in given_s), default=None)

    def _apply_commands(self) -> None:
        for command in self.last_commands:
            match command:
                case Interrupt():
                    self._safety = self._safety.interrupted()
                case Reset():
                    log.warning("Reset.")
                    self._safety = self._safety.reset()
                    if self._observer:
                        self._observer.reset()
                case ConfirmEmpty(operator):
                    log.warning("The room was confirmed to be empty by %r.", operator)
                    self._safety = self._safety.reset(FaultKind.PERSON_LOST)
                case Accept(object_id, operator):
                    log.warning("%r says that nobody is in object %d.", operator, object_id)
                case Attach(robot, name, link, box_m):
                    laden = self.robots.robot(robot).without(name).with_attachment(name, link, box_m)
                    self.robots = self.robots.with_robot(laden)
                case Detach(robot, name):
                    self.robots = self.robots.with_robot(self.robots.robot(robot).without(name))

    def _empty_view_faults(self, usable: Sequence[Observation], confirming: bool) -> list[Fault]:
        """Live robots do not move on the person witness's word alone, unless there is no picture to compare."""
        if usable:
            self._has_empty_views = all(seen.has_empty_view for seen in usable)
            if self._fusion and self._said_to_have_them and not self._has_empty_views and not confirming:
                log.warning("Warning: %s", PERSON_WITNESS_ALONE)
            self._said_to_have_them = self._has_empty_views or (confirming and self._said_to_have_them)
        lacking = any(seen.changed is not None and not seen.has_empty_view for seen in usable)
        return [Fault(FaultKind.NO_EMPTY_VIEW)] if lacking and self.room.live and self.room.robots else []

    def _feed_back(self, regions: RegionsOfInterest, trustworthy: bool, posed: bool) -> None:
        """Nothing is learnt from a map that can't be believed, nor while a robot could be learnt with the room."""
        if regions.confirmation and regions.confirmation.occupied:
            log.warning("Someone seems to be in the room all the same, and is left out of the empty views.")
        if regions.confirmation and not posed:
            log.warning("No empty view was taken, since a robot's pose is unknown. Confirm again once it is known.")
        elif regions.confirmation:
            self._confirmation = regions.confirmation
            if self._backgrounds:
                self._backgrounds.confirm(self._confirmation)
                self._has_empty_views = self._backgrounds.confirmed
        occupied = regions.occupied if trustworthy and posed else None
        self.regions = replace(regions, posed=posed, occupied=occupied, confirmation=self._confirmation)

    def _carry_memory(self, fusion: Fusion) -> None:
        """What is remembered on a moving table moves with it, in whole voxels."""
        voxel_m = self.room.grid.voxel_m
        for config in self.room.settings.robots:
            if config.patient_mode and config.patient_mode.carriers and self.robots.known(config.name):
                zone_m = zone_box_m(
                    config.patient_mode, self.robots.robot(config.name), self.robots.values[config.name]
                )
                earlier_m = self._carrier_zones_m.setdefault(config.name, zone_m)
                if (steps := np.round((zone_m - earlier_m).mean(axis=0) / voxel_m).astype(int)).any():
                    fusion.carry(self.room.grid.voxels_in(*earlier_m), steps)
                    self._carrier_zones_m[config.name] = zone_m + (earlier_m - zone_m).mean(axis=0) + steps * voxel_m

    def _clock_from(self, now_s: float) -> Clock | None:
        return self._clock or (LiveClock(now_s) if self.room.live else None)

    def _occupancy(
        self, found: Map, faults: tuple[Fault, ...], verdicts: dict[str, Verdict], now_s: float, clock: Clock | None
    ) -> Occupancy:
        zones = {name: bool(zone & found.keep_out) or not may_be_used(faults) for name, zone in self._zones.items()}
        return Occupancy(
            time_s=now_s,
            valid_until_s=now_s + self.room.settings.valid_s,
            grid=self.room.grid,
            probability=found.probability,
            people=found.people.array(),
            keep_out=found.keep_out.array(),
            blind=found.blind.array(),
            persons=found.persons,
            objects=found.objects,
            faults=faults,
            verdicts=MappingProxyType(verdicts),
            zones=MappingProxyType(zones),
            _surfaces={name: self.robots.surface(name) for name in self.robots.robots},
            _clock=clock,
        )

    def _log_changes(self, faults: tuple[Fault, ...], findings: list[str]) -> None:
        for finding in findings:
            if finding not in self._findings:
                log.warning("Warning: %s", finding)
        for fault in faults:
            if fault not in self._faults:
                log.warning("Fault began: %s. %s", fault, fault.advice)
        for fault in self._faults:
            if fault not in faults:
                log.info("Fault ended: %s.", fault)
        self._faults, self._findings = faults, findings

    def _by_camera(self, observations: Iterable[Observation]) -> list[Observation | None]:
        views: dict[str, Observation | None] = dict.fromkeys(self.room.camera_names)
        for observation in observations:
            name, mask = self.room.camera(observation.camera).name, observation.mask
            for each in (mask, observation.changed if observation.changed is not None else mask):
                check_mask(name, each)
            views[name] = replace(observation, mask=np.ascontiguousarray(mask))
        return list(views.values())
