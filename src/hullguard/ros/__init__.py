"""The documented name of the watchdog's time allowance. The ROS 2 link is in `hullguard.io.ros`."""

from hullguard.room.ros_settings import WATCHDOG_S

__all__ = ["WATCHDOG_S"]
