"""What the guard and a watchdog tell each other.

The watchdog sends random tokens. With each verdict, the guard returns the newest, and the time from its arrival to the
verdict's end. The watchdog counts that time from when it sent the token. No two clocks are compared, and a delay on
either way can only bring the stop forward.
"""

from hullguard.io.ros.types import register
from hullguard.room.ros_settings import RosSettings

TOKEN = "std_msgs/msg/UInt64"
PERMIT = "hullguard_msgs/msg/Permit"
SPEED_SCALE = "control_msgs/msg/SpeedScalingFactor"

register(PERMIT, "uint64 token\nfloat64 lease_s\nfloat64 speed_scale")


def token_topic(settings: RosSettings, robot: str) -> str:
    return settings.topic(robot, "token")


def permit_topic(settings: RosSettings, robot: str) -> str:
    return settings.topic(robot, "permit")
