"""A read-only block of Modbus TCP registers. docs/plc.md has the map. All zeros mean stop."""

import asyncio
import logging
import socket
import threading
from collections.abc import Callable

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.simulator import DataType, SimData, SimDevice

from hullguard.errors import OutputError, RoomError
from hullguard.io.cycle import Cycle
from hullguard.room.link_settings import ModbusSettings
from hullguard.room.room import Room
from hullguard.safety.verdict import Action

LAYOUT = 1
HEADER, PER_ROBOT, MAX_ROBOTS, MAX_ZONES = 8, 4, 16, 32
SIZE = HEADER + PER_ROBOT * MAX_ROBOTS
_ACTIONS = {Action.STOP: 0, Action.SLOW: 1, Action.RUN: 2}
_READS = 3, 4  # holding and input registers
_MOST = 65535


def registers(room: Room, cycle: Cycle | None, counter: int, wall_s: float) -> list[int]:
    """Worked out for each read, so that a map expires even if everything else has hung."""
    block = [LAYOUT, counter] + [0] * (SIZE - 2)
    if cycle is None or cycle.halted:
        return block
    occupancy, now_s = cycle.occupancy, wall_s - cycle.wall_offset_s
    if not now_s <= occupancy.valid_until_s:
        return block
    blind = {fault.camera for fault in occupancy.faults}
    clear = sum(1 << number for number, taken in enumerate(occupancy.zones.values()) if not taken)
    healthy = sum(1 << number for number, name in enumerate(room.camera_names) if name not in blind)
    age_ms = _word((now_s - occupancy.time_s) * 1000)
    block[2:HEADER] = (
        int(occupancy.is_fresh(now_s)),
        age_ms,
        healthy,
        clear & _MOST,
        clear >> 16,
        len(occupancy.persons),
    )
    for number, verdict in enumerate(occupancy.verdicts.values()):
        amounts = [_word(1000 * value) for value in (verdict.speed_scale, verdict.distance_m, verdict.retreat_scale)]
        block[HEADER + PER_ROBOT * number : HEADER + PER_ROBOT * (number + 1)] = _ACTIONS[verdict.action], *amounts
    return block


def _word(value: float) -> int:
    """Rounded down and saturated; NaN gives 0."""
    return int(min(value, _MOST)) if value > 0 else 0


class ModbusLink:
    def __init__(self, room: Room, settings: ModbusSettings, clock: Callable[[], float]) -> None:
        if len(room.robots) > MAX_ROBOTS or len(room.settings.zones) > MAX_ZONES:
            raise RoomError(f"{room.path}: Modbus carries at most {MAX_ROBOTS} robots and {MAX_ZONES} zones.")
        self._room, self._clock = room, clock
        self._newest: tuple[Cycle | None, int] = None, 0
        address = str(settings.address), settings.port
        try:  # pymodbus would only log why it can't listen
            family = socket.AF_INET6 if settings.address.version == 6 else socket.AF_INET
            socket.create_server(address, family=family).close()
        except OSError as error:
            raise OutputError(
                f"{room.path}: Modbus can't listen on {address[0]} port {address[1]}: {error.strerror}."
            ) from None
        logging.getLogger("pymodbus").setLevel(logging.CRITICAL)  # a faulty client must not fill the log
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="hullguard-modbus", daemon=True)
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(self._listen(address), self._loop).result()

    def offer(self, cycle: Cycle) -> None:
        counter = self._newest[1]
        self._newest = cycle, counter if cycle.halted else counter % _MOST + 1

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._server.shutdown(), self._loop).result(2)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(2)

    async def _listen(self, address: tuple[str, int]) -> ModbusTcpServer:
        block = SimData(0, SIZE, 0, DataType.REGISTERS, readonly=True)
        server = ModbusTcpServer(SimDevice(0, [block], action=self._answer), address=address)
        await server.serve_forever(background=True)
        return server

    async def _answer(
        self, function: int, start: int, address: int, count: int, current: list[int], values: object
    ) -> ExcCodes | None:
        if function not in _READS:
            return ExcCodes.ILLEGAL_FUNCTION
        current[:SIZE] = registers(self._room, *self._newest, self._clock())
        return None
