"""A live 3D occupancy map of the people in a room, from a few calibrated RGB cameras."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hullguard.core.observation import Frame, Observation
    from hullguard.core.occupants import ObjectKind, Person, SceneObject
    from hullguard.errors import HullguardError
    from hullguard.faults import Fault, FaultKind
    from hullguard.guard import Guard
    from hullguard.occupancy import Occupancy
    from hullguard.room.room import Room
    from hullguard.runtime.runner import run
    from hullguard.safety.verdict import Action, Verdict

__all__ = [
    "Action",
    "Fault",
    "FaultKind",
    "Frame",
    "Guard",
    "HullguardError",
    "ObjectKind",
    "Observation",
    "Occupancy",
    "Person",
    "Room",
    "SceneObject",
    "Verdict",
    "run",
]

# Imported on first use, so that `hullguard --help` does not wait for numba and OpenCV.
_MODULES = {
    "Action": "safety.verdict",
    "Fault": "faults",
    "FaultKind": "faults",
    "Frame": "core.observation",
    "Guard": "guard",
    "HullguardError": "errors",
    "Observation": "core.observation",
    "Occupancy": "occupancy",
    "ObjectKind": "core.occupants",
    "Person": "core.occupants",
    "SceneObject": "core.occupants",
    "Room": "room.room",
    "Verdict": "safety.verdict",
    "run": "runtime.runner",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'hullguard' has no attribute {name!r}")
    return getattr(import_module(f"hullguard.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
