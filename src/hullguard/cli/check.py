"""`hullguard check`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from hullguard.cli.options import Overwrite
from hullguard.errors import printable


def check(
    room: Annotated[Path, Argument(metavar="ROOM", help="A room file or its folder. Cameras may be only planned.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="The page. [default: hullguard-check.html]")] = None,
    seconds: Annotated[float, Option(metavar="S", help="How much footage to watch; 0 for geometry alone.")] = 20,
    no_pictures: Annotated[bool, Option("--no-pictures", help="Keep camera pictures out of the page.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Check a room's cameras and coverage, and write one page. Exits with 1 if the room is unfit."""
    from hullguard.cli.terminal import console
    from hullguard.core.paths import refuse_to_overwrite, unused, whole_file
    from hullguard.room.room import Room
    from hullguard.tools.check.examination import Examination
    from hullguard.tools.check.findings import conclusion, findings_of, is_unfit
    from hullguard.tools.check.page import check_page

    if not 0 <= seconds <= 600:
        raise BadParameter("must be from 0 to 600.", param_hint="--seconds")
    default = Path("hullguard-check.html")
    out = out or (default if overwrite else unused(default))
    refuse_to_overwrite(out, overwrite)
    loaded = Room.load(room)
    if loaded.streams and seconds:
        console.print(f"Have one person walk all over the room. Live cameras are watched for {seconds:g} s.")
    else:  # only a stream's log tells more than the findings do
        logging.getLogger("hullguard").addHandler(logging.NullHandler())
    with console.status("Checking (the first start compiles, and takes longer)"):
        examined = Examination.of(loaded, seconds)
    findings = findings_of(examined)
    with whole_file(out) as file:
        file.write(check_page(examined, findings, pictures=not no_pictures))
    for finding in findings:
        print(f"{finding.status:<10} {finding.topic:<16} {printable(finding.text)}")
    print(f"{conclusion(findings)} See {printable(out)}")
    raise Exit(int(is_unfit(findings)))
