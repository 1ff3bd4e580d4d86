"""Score a change network: on real clips with foreground masks, and on empty views under other light."""

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path

import cv2
import numpy as np

from hullguard.core.arrays import Floats, Mask, Picture
from hullguard.perception.change import WEIGHTS, ChangeNetwork
from hullguard.room.parameters import USUAL_MASK_PIXELS
from training.photos import read_picture

_DOWN, _ACROSS = np.meshgrid(np.linspace(0, 1, 144), np.linspace(0, 1, 256), indexing="ij")
_SUN = cv2.GaussianBlur(((abs(_ACROSS - _DOWN * 0.4 - 0.2) < 0.12) & (abs(_DOWN - 0.7) < 0.15)) * 1.0, (3, 3), 0)
LIGHTS: dict[str, Callable[[Picture], Floats]] = {
    "the same": lambda rgb: rgb,
    "dimmed to 30%": lambda rgb: rgb * 0.3,
    "one side at a quarter": lambda rgb: rgb * np.interp(_ACROSS, (0.35, 0.65), (0.25, 1))[..., None],
    "warm on one side": lambda rgb: rgb * (1 + _ACROSS[..., None] * (0.15, -0.05, -0.3)),
    "a patch of sun": lambda rgb: rgb * (1 + _SUN[..., None] * (0.6, 0.55, 0.45)),
    "flicker of 20%": lambda rgb: rgb * (1 + 0.2 * np.sin(25 * _DOWN))[..., None],
    "infrared": lambda rgb: (rgb @ (0.6, 0.3, 0.1))[..., None].repeat(3, axis=2),
}


def clip(folder: Path) -> Iterator[tuple[Picture, Picture, Mask]]:
    """Each picture NAME.jpg with `empty.png` and its truth NAME.png: 255 foreground, 0 background, else unknown."""
    empty = read_picture(folder / "empty.png")
    for path in sorted(folder.glob("*.jpg")):
        yield read_picture(path), empty, read_picture(path.with_suffix(".png"), cv2.IMREAD_GRAYSCALE)


def overlap(weights: Path, folder: Path) -> tuple[int, int]:
    """Intersection and union, at the truth's own size. The network sees as many pixels as in a room."""
    height, width, _ = read_picture(folder / "empty.png").shape
    scale = (USUAL_MASK_PIXELS / (width * height)) ** 0.5
    size = round(width * scale / 16) * 16, round(height * scale / 16) * 16
    network, both, either = ChangeNetwork([size], weights), 0, 0
    for *pictures, truth in clip(folder):
        now, empty = (cv2.resize(picture, size, interpolation=cv2.INTER_AREA) for picture in pictures)
        found = cv2.resize(network.mask(now, empty, np.ones(size[::-1], np.uint8)), (width, height)) >= 128
        both, either = both + (found & (truth == 255)).sum(), either + ((found & (truth == 0)) | (truth == 255)).sum()
    return both, either


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path, help="a folder of clips, each a folder")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    folders = sorted(path.parent for path in args.clips.glob("*/empty.png"))
    counts = {folder.name: overlap(args.weights, folder) for folder in folders}
    for name, (both, either) in (*counts.items(), ("Together", np.sum(list(counts.values()), axis=0))):
        print(f"{name:<24}IoU {both / either:.3f}")
    network, rng, whole = (
        ChangeNetwork([(256, 144)], args.weights),
        np.random.default_rng(0),
        np.ones((144, 256), np.uint8),
    )
    views = [cv2.resize(read_picture(path / "empty.png"), (256, 144), interpolation=cv2.INTER_AREA) for path in folders]
    for name, light in LIGHTS.items():
        lit = [(light(view) + rng.normal(0, 1, (144, 256, 1))).clip(0, 255).astype(np.uint8) for view in views]
        marked = np.mean([network.mask(now, view, whole) >= 128 for now, view in zip(lit, views, strict=True)])
        print(f"{name:<24}{marked:.2%} of the empty views marked")


if __name__ == "__main__":
    main()
