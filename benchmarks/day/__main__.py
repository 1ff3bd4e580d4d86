"""Render episodes of a working day, and score the guard on them."""

import argparse
import logging
import sys
import time
from pathlib import Path

from benchmarks.day.episode import Episode
from benchmarks.day.kinds import KINDS, kind_of
from benchmarks.day.score import score
from benchmarks.day.table import table
from training.render.people import Avatar


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("avatars", type=Path, help="a folder of rigged avatars (.npz)")
    parser.add_argument("--episodes", type=int, default=60, help="how many consecutive seeds")
    parser.add_argument("--first-seed", type=int, default=0, help="develop below 1000, and report from 1000 on")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/hullguard-day", help="for the room folders")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=KINDS, metavar="KIND", help=", ".join(KINDS))
    parser.add_argument("--render-only", action="store_true")
    args = parser.parse_args()

    logging.getLogger("hullguard").setLevel(logging.ERROR)
    avatars = [Avatar(path) for path in sorted(args.avatars.glob("*.npz"))]
    if not avatars:
        raise SystemExit(f"{args.avatars}: no avatars (.npz).")
    seeds = [seed for seed in range(args.first_seed, args.first_seed + args.episodes) if kind_of(seed) in args.only]
    if not seeds or args.first_seed < 0:
        raise SystemExit("No episode to run. Give a --first-seed of 0 or more, and enough --episodes for those kinds.")
    scores = []
    for seed in seeds:
        folder = args.cache / f"{seed:04}-{kind_of(seed)}"
        if not folder.exists():
            from benchmarks.day.render import render  # scoring alone needs no OpenGL

            start_s = time.process_time()
            render(seed, avatars, folder)
            print(f"{folder.name}: rendered in {time.process_time() - start_s:.1f} s of CPU", file=sys.stderr)
        if not args.render_only:
            scores.append(score(Episode(folder)))
            print(f"{folder.name}: ends with {scores[-1].final_reason!r}", file=sys.stderr)
    if scores:
        print(table(scores))


if __name__ == "__main__":
    main()
