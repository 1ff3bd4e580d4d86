import math
import socket
import time
from collections import defaultdict
from contextlib import closing

import numpy as np
import pytest
from ros_scenes import CRASHED, GRID, ROOM, VALID_S, cycle, until

from hullguard.errors import HullguardError
from hullguard.io.ros import loopback, messages, octomap
from hullguard.io.ros.bus import Bus
from hullguard.io.ros.inputs import RosJoints
from hullguard.io.ros.link import RosLink
from hullguard.io.ros.permits import SPEED_SCALE
from hullguard.io.ros.types import deserialize, new
from hullguard.room.ros_settings import RosSettings

pytest.importorskip("cyclonedds")
DOMAIN = 82
FULL_TREE = octomap.encode(np.ones(GRID.shape, bool), GRID)


@pytest.fixture
def bus():
    with Bus(RosSettings(domain=DOMAIN)) as bus:
        yield bus


@pytest.fixture
def heard(bus):
    heard = defaultdict(list)
    for name, topic, typename, gist in [
        ("points", "/hullguard/keep_out", messages.CLOUD, lambda cloud: cloud.width),
        ("trees", "/planning_scene", octomap.PLANNING_SCENE, lambda scene: scene.world.octomap.octomap.data.tobytes()),
        ("speeds", "/hullguard/arm/speed_scale", SPEED_SCALE, lambda scale: scale.factor),
    ]:
        bus.subscribe(topic, typename, lambda message, name=name, gist=gist: heard[name].append(gist(message)), 100)
    return heard


@pytest.fixture
def link(bus, heard):
    with closing(RosLink(ROOM, bus)) as link:
        yield link


def test_an_empty_room_sends_empty_maps(link, heard):
    until(lambda: 0 in heard["points"] and b"" in heard["trees"], lambda: link.offer(cycle(occupied=False)))


@pytest.mark.parametrize(
    "failed",
    [
        lambda: cycle(occupied=False, faults=CRASHED),
        lambda: cycle(time.time() - 1, occupied=False),
        lambda: cycle(math.nan, occupied=False),
    ],
    ids=["crashed", "expired", "timeless"],
)
def test_a_failed_map_is_never_empty_and_never_lets_a_robot_move(link, heard, failed):
    until(lambda: len(heard["trees"]) >= 3, lambda: link.offer(failed()), timeout_s=5)
    assert set(heard["trees"]) == {FULL_TREE}
    assert set(heard["speeds"]) == {0}
    assert not heard["points"]


@pytest.mark.parametrize("speed_scale", [math.nan, -0.1, 1.5])
def test_an_impossible_speed_goes_out_as_zero(link, heard, speed_scale):
    until(lambda: len(heard["speeds"]) >= 4, lambda: link.offer(cycle(speed_scale=speed_scale)))
    assert set(heard["speeds"]) == {0}


@pytest.mark.parametrize("ahead_s", [0, 1000])
def test_when_cycles_stop_the_robot_stops_and_the_scene_fills(link, heard, ahead_s):
    until(lambda: 0.5 in heard["speeds"], lambda: link.offer(cycle(3.0, wall_offset_s=time.time() - 3 + ahead_s)))
    until(lambda: heard["speeds"][-1] == 0 and heard["trees"][-1:] == [FULL_TREE], timeout_s=VALID_S + 1)


def test_closing_sends_the_last_cycle_and_then_a_stop(link, heard):
    link.offer(cycle(speed_scale=0.75))
    link.close()
    until(lambda: heard["speeds"][-2:] == [0.75, 0] and heard["trees"], timeout_s=2)


def test_nothing_is_built_for_topics_that_nobody_reads(bus, monkeypatch):
    built = []
    for module, name in ((octomap, "encode"), (messages, "cloud"), (messages, "markers"), (messages, "diagnostics")):
        monkeypatch.setattr(module, name, lambda *_, name=name: built.append(name))
    bus.subscribe("/hullguard/markers", messages.MARKERS, print)
    with closing(RosLink(ROOM, bus)) as link:
        until(lambda: len(built) >= 3, lambda: link.offer(cycle()))
    assert set(built) == {"markers"}


def test_a_bad_joint_state_is_dropped_and_the_next_is_heard(bus, caplog):
    joints = RosJoints(bus, {"arm": "/joint_states"}, time.monotonic)
    publish = bus.publisher("/joint_states", messages.JOINT_STATE)
    publish(new(messages.JOINT_STATE, name=["lift", "turn"], position=[1.0]))
    until(lambda: "2 names but 1 positions" in caplog.text)
    assert joints() == {"arm": {}}
    until(lambda: joints() == {"arm": {"lift": 0.3}}, lambda: publish(messages.joint_state({"lift": 0.3}, 0.0)))


def test_a_controller_that_starts_later_gets_the_last_speed_scale(bus, link):
    from cyclonedds import domain, qos, sub, topic

    from hullguard.io.ros.cyclone import _carrier

    participant = domain.DomainParticipant(DOMAIN)
    scales = topic.Topic(participant, "rt/hullguard/arm/speed_scale", _carrier(SPEED_SCALE))
    as_ros2_control = qos.Qos(qos.Policy.Durability.TransientLocal, qos.Policy.Reliability.Reliable(0))
    reader = sub.DataReader(participant, scales, as_ros2_control)
    until(reader.read, timeout_s=2)
    assert deserialize(reader.read()[0].cdr, SPEED_SCALE).factor == 0


def test_it_listens_on_loopback_alone(bus):
    devices = [s.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16) for s in loopback.receiving_sockets(DOMAIN)]
    assert set(devices) == {b"lo\0"}


def test_mistakes_get_a_message():
    with pytest.raises(HullguardError, match="interface exists"):
        Bus(RosSettings(domain=DOMAIN, interface="absent0", peers=("127.0.0.1",)))
    with Bus(RosSettings(domain=DOMAIN, speed_scale_topics={"amr": "/scale"})) as bus:
        with pytest.raises(HullguardError, match="no robot 'amr'"):
            RosLink(ROOM, bus)
        with pytest.raises(HullguardError, match="no ROS name"):
            bus.subscribe("joint states", messages.JOINT_STATE, print)
