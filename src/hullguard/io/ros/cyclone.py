"""Cyclone DDS as a carrier of bytes under ROS 2's names. Only this module needs the `ros` extra."""

import threading
from collections import Counter
from functools import cache
from typing import Any

from cyclonedds import core, domain, idl, pub, sub, topic, util
from cyclonedds.qos import Policy, Qos
from rosbags.interfaces import Nodetype

from hullguard.errors import HullguardError
from hullguard.io.ros.loopback import confine
from hullguard.io.ros.types import typestore
from hullguard.room.ros_settings import RosSettings

LOOPBACK = "127.0.0.1"
_PROCESSES = 32  # on one machine, that can be found without multicast
_WAKE_S = 0.1


def configuration(settings: RosSettings) -> str:
    interface = settings.interface or LOOPBACK
    key = "address" if interface.replace(".", "").isdecimal() else "name"
    peers = "".join(f'<Peer address="{peer}"/>' for peer in settings.peers or [LOOPBACK])
    return f"""<CycloneDDS><Domain id="any">
        <General>
            <Interfaces><NetworkInterface {key}="{interface}"/></Interfaces>
            <AllowMulticast>false</AllowMulticast>
        </General>
        <Discovery>
            <ParticipantIndex>auto</ParticipantIndex>
            <MaxAutoParticipantIndex>{_PROCESSES}</MaxAutoParticipantIndex>
            <SPDPInterval>1 s</SPDPInterval>
            <InitialLocatorPruneDelay>inf</InitialLocatorPruneDelay>
            <Peers>{peers}</Peers>
        </Discovery>
        <Internal><SocketReceiveBufferSize max="16 MiB"/></Internal>
    </Domain></CycloneDDS>"""


def _open_domain(settings: RosSettings, xml: str) -> Any:
    opened = domain.Domain(settings.domain, xml)
    try:
        if not settings.interface:
            confine(settings.domain)
    except HullguardError:
        opened.__del__()
        raise
    return opened


class Participant:
    # Cyclone opens a domain once in a process, so participants share it.
    _domains: dict[int, tuple[str, Any]] = {}  # noqa: RUF012
    _users: Counter[int] = Counter()  # noqa: RUF012
    _lock = threading.Lock()

    def __init__(self, settings: RosSettings) -> None:
        self._number, wanted = settings.domain, configuration(settings)
        with self._lock:
            try:
                if self._number not in self._domains:
                    self._domains[self._number] = wanted, _open_domain(settings, wanted)
                if self._domains[self._number][0] != wanted:
                    raise HullguardError(f"ROS domain {self._number} is open already, with other interface or peers.")
                self.entity = domain.DomainParticipant(self._number)
            except core.DDSException:
                raise HullguardError(
                    f"Can't join ROS domain {self._number} on {settings.interface or LOOPBACK}. "
                    "Check that the interface exists and is up, and that each peer's name is known."
                ) from None
            self._users[self._number] += 1

    def topic(self, name: str, typename: str) -> Any:
        return topic.Topic(self.entity, f"rt{name}", _carrier(typename))

    def close(self) -> None:
        with self._lock:
            self.entity.__del__()  # the binding's only way to delete at once
            self._users[self._number] -= 1
            if not self._users[self._number]:
                self._domains.pop(self._number)[1].__del__()


class Writer:
    """Reliable, as that reaches both kinds of reader. It keeps only the last message, so no reader can hold it up."""

    def __init__(self, participant: Participant, name: str, typename: str, latched: bool) -> None:
        durability = Policy.Durability.TransientLocal if latched else Policy.Durability.Volatile
        qos = _qos(typename, 1, _reliable(), durability)
        self._entity = pub.DataWriter(participant.entity, participant.topic(name, typename), qos)

    def write(self, data: bytes) -> None:
        self._entity.write(_holding(self._entity.data_type, data))

    def readers(self) -> int:
        return self._entity.get_publication_matched_status().current_count

    def flush(self, timeout_s: float) -> None:
        # The public wait_for_acks fails with an AttributeError when time runs out.
        self._entity._wait_for_acks(self._entity._ref, util.duration(seconds=timeout_s))


class Reader:
    """Reliable, since a large picture seldom arrives whole otherwise, until a writer offers only best effort."""

    def __init__(self, participant: Participant, name: str, typename: str, depth: int) -> None:
        self._participant, self._typename, self._depth = participant, typename, depth
        self._topic = participant.topic(name, typename)
        self._waitset = core.WaitSet(participant.entity)
        self._open(_reliable())
        self._is_reliable = True

    def take(self) -> list[bytes]:
        """Waits for a moment. Oldest first."""
        if self._is_reliable and self._entity.get_requested_incompatible_qos_status().total_count:
            self._waitset.detach(self._arrived)
            self._entity.__del__()
            self._open(Policy.Reliability.BestEffort)
            self._is_reliable = False
        self._waitset.wait(util.duration(seconds=_WAKE_S))
        return [sample.cdr for sample in self._entity.take(self._depth) if sample.sample_info.valid_data]

    def wake(self) -> None:
        self._waitset.set_trigger(True)

    def _open(self, reliability: Any) -> None:
        qos = _qos(self._typename, self._depth, reliability)
        self._entity: Any = sub.DataReader(self._participant.entity, self._topic, qos)
        self._arrived = core.ReadCondition(
            self._entity, core.SampleState.Any | core.ViewState.Any | core.InstanceState.Any
        )
        self._waitset.attach(self._arrived)


def _reliable() -> Any:
    return Policy.Reliability.Reliable(util.duration(milliseconds=10))


def _qos(typename: str, depth: int, *policies: Any) -> Any:
    return Qos(
        Policy.History.KeepLast(depth),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        Policy.Userdata(f"typehash={typestore().hash_rihs01(typename)};".encode()),
        *policies,
    )


@cache
def _carrier(typename: str) -> Any:
    """A DDS type of the right name and structure that holds only bytes, which rosbags makes and reads far faster."""
    package, kind, name = typename.split("/")
    fields = {field: _idl_type(description) for field, description in typestore().fielddefs[typename][1]}
    carrier: Any = idl.make_idl_struct(name, f"{package}::{kind}::dds_::{name}_", fields, dataclassify=False)
    carrier.serialize = lambda sample, **_: sample.cdr
    carrier.deserialize = carrier.deserialize_key = lambda data: _holding(carrier, data)
    return carrier


def _holding(carrier: Any, data: bytes) -> Any:
    sample = carrier()
    sample.cdr = data
    return sample


def _idl_type(description: Any) -> Any:
    kind, detail = description
    types: Any = idl.types
    if kind == Nodetype.NAME:
        return _carrier(detail)
    if kind == Nodetype.BASE:
        name = detail[0]
        return {"string": str, "bool": bool, "char": types.uint8}.get(name) or getattr(types, name)
    element, length = _idl_type(detail[0]), detail[1]
    if kind == Nodetype.ARRAY:
        return types.array[element, length]
    return types.sequence[element, length] if length else types.sequence[element]
