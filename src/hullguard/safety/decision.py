"""The safety decision: a pure function from the last state, a map, the robots and the time to the verdicts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from hullguard.core.arrays import Floats
from hullguard.faults import Consequence, Fault, FaultKind
from hullguard.mapping.map import Map
from hullguard.room.robot_states import RobotStates
from hullguard.room.room import Room
from hullguard.room.surface import Clearance
from hullguard.safety import parameters
from hullguard.safety.governor import Governor
from hullguard.safety.limits import Limit, Pose, SpeedLimits
from hullguard.safety.verdict import Action, Verdict

_POSE_UNKNOWN = Limit(scale=0.0, clearance=Clearance(0.0), separation_m=math.inf, reason="")


@dataclass(frozen=True, eq=False)
class SafetyState:
    governors: Mapping[str, Governor] = field(default_factory=dict)  # by robot
    poses: Mapping[str, Pose] = field(default_factory=dict)  # by robot, at the last map
    held: tuple[Fault, ...] = ()  # stops that need a reset
    lost: Mapping[str, list[int]] = field(default_factory=dict)  # by robot: for whom `person_lost` holds it

    def reset(self, kind: FaultKind | None = None) -> "SafetyState":
        """Without the held stops of one kind, or of all."""
        return replace(self, held=tuple(fault for fault in self.held if kind not in (None, fault.kind)))

    def interrupted(self) -> "SafetyState":
        """After a stop that was given between two maps, each robot starts stopped again."""
        return replace(self, governors={})


def decide(
    state: SafetyState,
    found: Map,
    robots: RobotStates,
    now_s: float,
    *,
    room: Room,
    faults: Sequence[Fault],
    captured_s: float,
    ways_in: Floats | None = None,
) -> tuple[SafetyState, dict[str, Verdict]]:
    """`faults` are those of this instant, and `captured_s` is when the map's newest picture was taken. `ways_in` are
    boxes that limit the speed as a person would."""
    stills, until_s = room.settings.stills, now_s + room.settings.valid_s
    latching = [fault for fault in faults if fault.response.consequence is Consequence.STOP_UNTIL_RESET and not stills]
    held, governors, poses, verdicts = dict.fromkeys([*state.held, *latching]), {}, dict(state.poses), {}
    lost = {}
    for config in room.settings.robots:
        name, limits, person_lost = config.name, [_POSE_UNKNOWN], Fault(FaultKind.PERSON_LOST, robot=config.name)
        lost[name] = [who for who in state.lost.get(name, ()) if who in found.lost and person_lost in held]
        if robots.known(name):
            # The map's age counts here and only here; so does the time for which this verdict will be obeyed.
            delay_s = until_s - min(captured_s, robots.reported_s(name)) + room.link_delay_s
            earlier, pose = poses.get(name), Pose(min(robots.latest_s(name), now_s), robots.values[name])
            if earlier and not stills:
                pose = earlier.followed_by(pose.time_s, pose.values, robots.surface(name))
            judged = SpeedLimits(
                room, config, found, robots, earlier, delay_s=delay_s, measured_m_per_s=pose.speed_m_per_s
            )
            limits, poses[name] = judged.all(ways_in), pose
            if limits[0].scale == 0:
                lost[name] = sorted({*lost[name], *judged.stopped_for_the_lost()})
        if lost[name]:
            held[person_lost] = None
        elif not room.settings.manual_restart:
            held.pop(person_lost, None)
        stops = [fault for fault in (*faults, *held) if fault.stops and fault.robot in (None, name)]
        allowed = 0.0 if stops else min(limit.scale for limit in limits)
        resume_s = 0.0 if stills else config.separation.resume_s
        governors[name] = state.governors.get(name, Governor()).after(allowed, now_s, resume_s)
        verdicts[name] = _verdict(governors[name].scale, limits, stops, until_s)
    return SafetyState(governors, poses, tuple(held), lost), verdicts


def _verdict(scale: float, limits: Sequence[Limit], stops: Sequence[Fault], until_s: float) -> Verdict:
    tightest = min(limits, key=lambda limit: limit.scale)
    nearest = min((limit for limit in limits if limit.in_keep_out), key=lambda limit: limit.clearance.distance_m)
    action = Action.STOP if scale == 0 else Action.RUN if scale == 1 else Action.SLOW
    reason = "clear" if action is Action.RUN else tightest.reason
    if stops:
        reason = ", ".join(dict.fromkeys(map(str, stops)))
    elif action is not Action.RUN and tightest.scale >= (1 if scale else parameters.WAITING_SCALE):
        reason = "waiting until it has been clear for a while"
    others_allow = min((limit.scale for limit in limits if limit is not tightest), default=0.0)
    retreat_scale = 0.0 if stops or scale else min(tightest.retreat_scale, others_allow)
    away = tightest.clearance.away if retreat_scale else None
    return Verdict(
        action=action,
        speed_scale=scale,
        reason=reason,
        valid_until_s=until_s,
        distance_m=nearest.clearance.distance_m,
        # When nothing limits, the separation must be the one that goes with the reported distance.
        separation_m=(tightest if tightest.scale < 1 else nearest).separation_m,
        link=nearest.clearance.link,
        point_m=nearest.clearance.point_m,
        retreat_scale=retreat_scale if away else 0.0,
        away=away,
    )
