"""The `hullguard` command. Commands import what they need when they run, so that `--help` is instant."""

import sys
from typing import Annotated

import typer

from hullguard.cli import calibrate, camera, check, evaluate, replay, run, watchdog
from hullguard.errors import HullguardError, printable

MAX_ARGUMENT = 4096  # no path is longer, and Python reads no number that is much longer

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, and those can hold passwords
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.demo)
app.command()(run.run)
app.add_typer(calibrate.app, name="calibrate")
app.command()(check.check)
app.command()(evaluate.evaluate)
app.command()(replay.replay)
app.command()(camera.camera)
app.command()(watchdog.watchdog)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"hullguard {version('hullguard')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Map the people in a room in 3D from calibrated cameras, so that robots keep clear of them."""


def main() -> None:
    try:
        if max(map(len, sys.argv)) > MAX_ARGUMENT:
            raise HullguardError(f"An argument is too long: the limit is {MAX_ARGUMENT:,} characters.")
        app(prog_name="hullguard")
    except HullguardError as error:
        sys.exit(f"error: {error}")
    except OSError as error:  # even asking whether a path exists fails if it is too long, or in a forbidden folder
        if error.filename is None:
            raise
        sys.exit(printable(f"error: {error.filename}: {error.strerror}."))
