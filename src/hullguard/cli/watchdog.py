"""`hullguard watchdog`."""

import signal
from pathlib import Path
from typing import Annotated

import typer

from hullguard.errors import HullguardError


def watchdog(
    robot: Annotated[str, typer.Argument(metavar="ROBOT", help="The robot's name in the room file.")],
    to: Annotated[
        str, typer.Option(metavar="TOPIC", help="The controller's speed scaling input.")
    ] = "/joint_trajectory_controller/speed_scaling_input",
    domain: Annotated[int, typer.Option(help="The ROS domain.")] = 0,
    namespace: Annotated[str, typer.Option(help="As in the room file's [ros].")] = "/hullguard",
    interface: Annotated[
        str | None, typer.Option(help="The network interface that leads to the guard. Without it: loopback.")
    ] = None,
    peer: Annotated[list[str] | None, typer.Option(help="The guard's machine. May be repeated.")] = None,
) -> None:
    """Run beside a robot's controller: pass its speed scale on, and command zero when verdicts stop coming."""
    from hullguard.cli.terminal import stop_requests
    from hullguard.io.ros.bus import Bus
    from hullguard.io.ros.watchdog import watch
    from hullguard.room.ros_settings import RosSettings
    from hullguard.room.validation import validate

    options = {"domain": domain, "namespace": namespace, "interface": interface, "peers": peer or ()}
    settings = validate(RosSettings, options, Path("watchdog"), error_type=HullguardError)
    with stop_requests() as ending, Bus(settings) as bus:
        # A closed terminal would end it, and Ctrl-Z would freeze it, with the last speed still in force.
        for name in ("SIGHUP", "SIGQUIT", "SIGTSTP"):
            if hasattr(signal, name):
                signal.signal(getattr(signal, name), lambda *_: ending.set())
        watch(bus, robot, to, ending)
