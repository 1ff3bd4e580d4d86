"""`hullguard evaluate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hullguard.cli.options import MAX_COUNT, Method, Overwrite


def evaluate(
    paths: Annotated[
        list[Path], Argument(metavar="PATH...", help="Rooms with truth, Panoptic sequences, or folders of either.")
    ],
    out: Annotated[Path, Option(metavar="FOLDER", help="For the report and the cache.")] = Path("hullguard-evaluation"),
    silhouettes: Annotated[list[str] | None, Option(metavar="SPEC", help="A source to score. Repeat for more.")] = None,
    method: Annotated[Method | None, Option(help="Score only this method.")] = None,
    dilate_2d: Annotated[str, Option("--dilate-2d", metavar="PX,...", help="The 2D radii to try.")] = "2,4,8,16",
    dilate_3d: Annotated[str, Option("--dilate-3d", metavar="VOXELS,...", help="The 3D radii to try.")] = "1,2",
    lose_a_camera: Annotated[bool, Option("--lose-a-camera", help="Leave out each camera in turn.")] = False,
    set_: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="Replace a key of each room file.")
    ] = None,
    every: Annotated[int | None, Option(min=1, max=MAX_COUNT, metavar="N", help="Use one frame in N.")] = None,
    pattern: Annotated[str, Option(help="Panoptic: the rig's places in the ring of ten cameras.")] = "0,2,5,8",
    body_radius: Annotated[float, Option(metavar="M", help="Panoptic: how far from a bone a body reaches.")] = 0.2,
    jobs: Annotated[int | None, Option(min=1, metavar="N", help="Sequences at once. [default: the cores]")] = None,
    json: Annotated[bool, Option("--json", help="Print the results as JSON, not as a table.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Score maps against ground truth, and repeat the paper's experiment."""
    from hullguard.cli.evaluation_session import room_keys, run_evaluation, whole_numbers
    from hullguard.tools.evaluate.panoptic.protocol import Protocol
    from hullguard.tools.evaluate.plan import Plan

    plan = Plan(
        paths,
        silhouettes or (),
        [method.value] if method else [each.value for each in Method],
        whole_numbers(dilate_2d, "--dilate-2d", 200),
        whole_numbers(dilate_3d, "--dilate-3d", 20),
        lose_a_camera,
        room_keys(set_ or []),
        Protocol(whole_numbers(pattern, "--pattern", 9), body_radius, every),
    )
    run_evaluation(plan, out, jobs, json, overwrite)
