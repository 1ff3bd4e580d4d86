"""Line and dot charts as inline SVG."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hullguard.core.arrays import Floats
from hullguard.tools.pages.html import Html, tag

COLOURS = ("#0b8f7f", "#d9541e", "#2f6fd6", "#a23fb5", "#b58900", "#5c6773", "#d1307a", "#4f8f1e")


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: Sequence[float]  # the first and the last are its ends
    logarithmic: bool = False

    def share(self, values: ArrayLike) -> Floats:
        scaled = np.append(self.ticks, values)
        scaled = np.log(scaled) if self.logarithmic else scaled
        shares = (scaled - scaled[0]) / (scaled[len(self.ticks) - 1] - scaled[0])
        return shares[len(self.ticks) :].reshape(np.shape(values))


class Chart:
    def __init__(self, across: Axis, up: Axis, size_wh: tuple[int, int] = (360, 280)) -> None:
        self._across, self._up, self._size_wh = across, up, size_wh
        self._marks: list[Html] = []
        for tick in across.ticks:
            self.line([tick, tick], [up.ticks[0], up.ticks[-1]], "#e3e8ee", 1)
            self._text(f"{tick:g}", self._place(tick, up.ticks[0])[0], size_wh[1] - 24)
        for tick in up.ticks:
            self.line([across.ticks[0], across.ticks[-1]], [tick, tick], "#e3e8ee", 1)
            self._text(f"{tick:g}", 30, self._place(across.ticks[0], tick)[1] + 4)
        self._text(across.label, size_wh[0] / 2 + 16, size_wh[1] - 7)
        self._text(up.label, 14 - size_wh[1] / 2, 11, transform="rotate(-90)")

    def _place(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        width, height = self._size_wh
        return 44 + self._across.share(x) * (width - 60), 10 + (1 - self._up.share(y)) * (height - 50)

    def _text(self, text: str, x: Floats | float, y: Floats | float, **more: str) -> None:
        self._marks.append(tag("text", text, x=np.round(x, 1), y=np.round(y, 1), text_anchor="middle", **more))

    def line(
        self, xs: ArrayLike, ys: ArrayLike, colour: str, width: float, dashes: str = "none", title: str = ""
    ) -> None:
        points = [f"{x:.1f},{y:.1f}" for x, y in zip(*self._place(xs, ys), strict=True)]
        style = {"fill": "none", "stroke": colour, "stroke_width": width, "stroke_dasharray": dashes}
        self._marks.append(tag("polyline", tag("title", title), points=" ".join(points), **style))

    def dot(self, x: float, y: float, colour: str, radius: float, title: str, filled: bool = True) -> None:
        cx, cy = np.round(self._place(x, y), 1)
        style = {"fill": colour if filled else "none", "stroke": colour, "stroke_width": 1.6}
        self._marks.append(tag("circle", tag("title", title), cx=cx, cy=cy, r=radius, **style))

    def svg(self) -> Html:
        return tag("svg", self._marks, viewBox="0 0 {} {}".format(*self._size_wh), role="img")
