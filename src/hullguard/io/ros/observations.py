"""An observation as a ROS 2 message, for the wire and for recordings."""

from typing import Any

import numpy as np

from hullguard.core.arrays import Mask
from hullguard.core.observation import Observation
from hullguard.faults import FaultKind
from hullguard.io.ros.types import new, register

OBSERVATION = "hullguard_msgs/msg/Observation"
register(
    OBSERVATION,
    "string camera\nfloat64 capture_time_s\nsensor_msgs/Image mask\nsensor_msgs/Image changed\nstring[] faults\n"
    "float64 sent_s\nstring calibration\n",
)
_STILL = "still"  # among the faults, since a new field would make older recordings unreadable


def image(mask: Mask | None, **fields: Any) -> Any:
    pixels = np.empty((0, 0), np.uint8) if mask is None else mask
    height, width = pixels.shape
    return new(
        "sensor_msgs/msg/Image", height=height, width=width, encoding="mono8", step=width, data=pixels.ravel(), **fields
    )


def to_message(seen: Observation, sent_s: float = 0.0, calibration: str = "") -> Any:
    words = [*map(str, seen.faults), *[_STILL] * seen.still]
    images = {"mask": image(seen.mask), "changed": image(seen.changed)}
    fields = {"camera": seen.camera, "capture_time_s": seen.capture_time_s, "faults": words}
    return new(OBSERVATION, **fields, **images, sent_s=sent_s, calibration=calibration)


def from_message(message: Any) -> Observation:
    """Raises ValueError for one that is not whole."""
    mask, changed = (np.array(part.data).reshape(part.height, part.width) for part in (message.mask, message.changed))
    if not mask.size:
        raise ValueError("it has no mask")
    faults, still = tuple(FaultKind(word) for word in message.faults if word != _STILL), _STILL in message.faults
    return Observation(message.camera, message.capture_time_s, mask, changed if changed.size else None, faults, still)
