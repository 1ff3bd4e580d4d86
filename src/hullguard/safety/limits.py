"""How fast one map lets one robot move: for the patient, for everyone else, and for objects."""

import math
from dataclasses import dataclass, replace

from hullguard.core.arrays import Floats
from hullguard.geometry.distance import column_boxes
from hullguard.geometry.voxels import Voxels
from hullguard.mapping.map import Map
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room
from hullguard.room.safety_settings import PatientMode
from hullguard.room.settings import RobotSettings
from hullguard.room.surface import Clearance, SurfaceSamples
from hullguard.safety import parameters
from hullguard.safety.patient import Patient, find_patient, zone_box_m
from hullguard.safety.separation import Separation


@dataclass(frozen=True, eq=False)
class Pose:
    time_s: float
    values: Floats  # of the joints
    speed_m_per_s: float = 0.0  # of its fastest point, since the pose before

    def followed_by(self, time_s: float, values: Floats, surface: SurfaceSamples) -> "Pose":
        """It stays as it is until the next is far enough from it to give a speed."""
        if 0 <= (elapsed_s := time_s - self.time_s) < parameters.MIN_SPEED_INTERVAL_S:
            return self
        return Pose(time_s, values, surface.travel_m(self.values, values) / elapsed_s if elapsed_s > 0 else 0.0)


@dataclass(frozen=True, kw_only=True)
class Limit:
    """What one part of `keep_out` allows."""

    scale: float
    clearance: Clearance
    separation_m: float
    reason: str
    retreat_scale: float = 0.0
    in_keep_out: bool = True


class SpeedLimits:
    """For a robot whose pose is known. No method changes anything."""

    def __init__(
        self,
        room: Room,
        config: RobotSettings,
        found: Map,
        robots: RobotStates,
        earlier: Pose | None,
        *,
        delay_s: float,
        measured_m_per_s: float,
    ) -> None:
        self._grid, self._config, self._found, self._robots = room.grid, config, found, robots
        self._surface, self._values = robots.surface(config.name), robots.values[config.name]
        self._earlier, self._delay_s = earlier, delay_s
        self._separation = Separation.of(config.separation, delay_s)
        # A robot that is faster than stated needs the separation of its real speed.
        self._full_m_per_s = max(config.separation.speed_m_per_s, measured_m_per_s)
        self._patient = None
        if config.patient_mode and robots.patient_enabled(config.name):
            zone_m = zone_box_m(config.patient_mode, self._surface.robot, self._values)
            self._patient = find_patient(found, zone_m, room.grid)

    def all(self, ways_in: Floats | None) -> list[Limit]:
        """The limit for everyone but the patient comes first. Someone may stand unseen in the boxes `ways_in`."""
        keep_out, patient, mode = self._found.separated, self._patient, self._config.patient_mode
        usual = self._for(self._boxes(keep_out - patient.space if patient else keep_out), "someone is near")
        limits, terms = [usual], self._config.separation
        if ways_in is not None and ways_in.size:
            limits.append(replace(self._for(ways_in, "a door or an open side is near"), in_keep_out=False))
        if patient and mode:
            limits.append(self._for_patient(patient, mode, usual.separation_m))
        if self._found.still:
            limit = self._for_objects(self._found.still, parameters.STILL_OBJECT_M, "a still object is near")
            if not limit.clearance.distance_m >= usual.separation_m:
                limit = replace(limit, scale=min(limit.scale, parameters.STILL_OBJECT_M_PER_S / self._full_m_per_s))
            limits.append(replace(limit, separation_m=max(limit.separation_m, usual.separation_m)))
        if self._found.harmless:
            margin_m = parameters.SMALL_OBJECT_M + terms.map_error_m + terms.robot_error_m
            limits.append(self._for_objects(self._found.harmless, margin_m, "an object is near"))
        return limits

    def stopped_for_the_lost(self) -> list[int]:
        """Those who have been missing for a while, and whose space would stop the robot by itself."""
        found, patient_id = self._found, self._patient and self._patient.id
        clearances = {
            who: self._surface.clearance(self._values, self._boxes(space))
            for who, space in found.lost.items()
            if who in found.missing and who != patient_id
        }
        return [who for who, its in clearances.items() if self._separation.speed_m_per_s(its.distance_m) == 0]

    def _for_objects(self, space: Voxels, margin_m: float, reason: str) -> Limit:
        separation = replace(self._separation, human_m_per_s=0.0, margin_m=margin_m)
        return self._for(self._boxes(space), reason, separation)

    def _for(self, boxes: Floats, reason: str, separation: Separation | None = None) -> Limit:
        clearance, separation = self._surface.clearance(self._values, boxes), separation or self._separation
        return Limit(
            scale=separation.speed_m_per_s(clearance.distance_m) / self._full_m_per_s,
            clearance=clearance,
            separation_m=separation.distance_m(self._full_m_per_s),
            reason=reason,
        )

    def _for_patient(self, patient: Patient, mode: PatientMode, usual_m: float) -> Limit:
        terms = self._config.separation.model_copy(
            update=mode.model_dump(include={"human_speed_m_per_s", "intrusion_m"})
        )
        separation, (clearance, backs_off) = Separation.of(terms, self._delay_s), self._to_patient(patient, mode)
        speed, creep = separation.speed_m_per_s(clearance.distance_m), mode.creep_m_per_s
        if clearance.distance_m < (usual_m if mode.creep_within_m is None else mode.creep_within_m):
            speed = min(speed, creep)
        retreats = backs_off and speed < creep
        return Limit(
            scale=(creep if retreats else speed) / self._full_m_per_s,
            clearance=clearance,
            separation_m=separation.distance_m(self._full_m_per_s),
            reason="moving away from the patient" if retreats else "the patient is near",
            retreat_scale=creep / self._full_m_per_s,
        )

    def _to_patient(self, patient: Patient, mode: PatientMode) -> tuple[Clearance, bool]:
        """The clearance to the patient's space, and whether the robot is backing away from their body."""
        robots, surface, space, body = (
            self._robots,
            self._surface,
            self._boxes(patient.space),
            self._boxes(patient.body),
        )
        # "Away" is from the body itself: a robot that is already inside the margin needs it most.
        to_body = surface.clearance(self._values, body, mode.carriers)
        clearance = replace(surface.clearance(self._values, space, mode.carriers), away=to_body.away)
        before_m = (
            surface.clearance(self._earlier.values, body, mode.carriers).distance_m if self._earlier else math.inf
        )
        backs_off = to_body.distance_m > before_m + parameters.RETREAT_STEP_M
        # A table that carries the patient brings them towards the other robots, and must mind those too.
        for other in robots.robots.keys() - {self._config.name} if mode.carriers else ():
            known, values = robots.known(other), robots.values[other]
            theirs = robots.surface(other).clearance(values, space) if known else Clearance(0.0)
            if theirs.distance_m < clearance.distance_m:
                away = robots.surface(other).clearance(values, body).away if known else None
                clearance, backs_off = replace(theirs, away=away and (-away[0], -away[1], -away[2])), False
        return clearance, backs_off

    def _boxes(self, voxels: Voxels) -> Floats:
        return column_boxes(voxels, self._grid.origin_m, self._grid.voxel_m)
