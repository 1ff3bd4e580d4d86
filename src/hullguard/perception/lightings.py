"""One camera's empty views, one for each light in which it has seen the room."""

from functools import reduce

import cv2
import numpy as np

from hullguard.core.arrays import Mask, Size
from hullguard.perception import parameters
from hullguard.perception.empty_view import EmptyView

_BLACK_PATCH = np.ones((parameters.BLACK_PATCH_PX,) * 2, np.uint8)


class Lightings:
    """The first view is the one last confirmed, and is never dropped. The others follow, the last used first."""

    def __init__(self, size_wh: Size, views: list[EmptyView], brightest: Mask | None = None) -> None:
        self.views, self._blank = views, EmptyView.blank(size_wh)
        self._used: int | None = 0 if views else None  # None in an unfamiliar light
        self._distance = 0.0  # of the last picture from that view
        # The most that any view has ever shown, since a fade or a confirmation may have darkened them all.
        self.brightest = self._blank.known if brightest is None else brightest
        for view in views:
            self._note(view)

    @property
    def view(self) -> EmptyView:
        """That of the present light, which is blank if the light is unfamiliar."""
        return self._blank if self._used is None else self.views[self._used]

    @property
    def known(self) -> Mask:
        """1 where any view shows the empty room."""
        return reduce(np.bitwise_or, [view.known for view in self.views or [self._blank]])

    def choose(self, now: EmptyView) -> bool:
        """Turns to the view whose light is most like that of a picture, and tells whether the light has changed."""
        distances = {number: view.light_distance(now) for number, view in enumerate(self.views)}
        best = min(
            (number for number, distance in distances.items() if distance < 1),
            key=lambda number: distances[number] - parameters.LIGHT_STEP * (number == self._used),
            default=None,
        )
        distance = 1.0 if best is None else distances[best]
        switched = best != self._used or abs(distance - self._distance) >= parameters.LIGHT_STEP
        self._used, self._distance = best, distance
        if best:
            self.views.insert(1, self.views.pop(best))
            self._used = 1
        return switched

    def lender(self, missing: Mask, now: EmptyView) -> EmptyView:
        """Of the views that know about the most of these pixels, the one in the nearest light."""
        counts = [np.count_nonzero(view.known & missing) for view in self.views]
        fullest = [view for view, count in zip(self.views, counts, strict=True) if count >= 0.95 * max(counts)]
        return min(fullest, key=now.light_distance)

    def gone_black(self, now: EmptyView) -> Mask:
        """1 in the patches that are too dark to show anybody, and that are not black by nature."""
        unlit = (cv2.cvtColor(now.picture, cv2.COLOR_RGB2GRAY) < parameters.BLACK_LEVEL).view(np.uint8)
        if not self.views or cv2.countNonZero(unlit) < _BLACK_PATCH.size // 2:
            return np.zeros_like(unlit)
        patches = cv2.morphologyEx(cv2.medianBlur(unlit, 5), cv2.MORPH_OPEN, _BLACK_PATCH)
        return cv2.bitwise_and(patches, (self.brightest >= parameters.DIM_LEVEL).view(np.uint8))

    def _note(self, view: EmptyView) -> None:
        self.brightest = cv2.max(self.brightest, cv2.cvtColor(view.picture, cv2.COLOR_RGB2GRAY) * view.known)

    def keep(self, view: EmptyView) -> None:
        """As that of the present light."""
        self._note(view)
        if self._used is not None and self.view.known.any():
            self.views[self._used] = view
        elif view.known.any():
            self.views[:] = [its for its in self.views if its.known.any()][: parameters.MAX_LIGHTINGS - 1]
            self._used, self._distance = min(len(self.views), 1), 0.0
            self.views.insert(self._used, view)

    def confirm(self, view: EmptyView, stale: Mask) -> None:
        """The other lightings forget the `stale` pixels, at which the room is no longer as it was."""
        self._note(view)
        others = [its.without(stale) for number, its in enumerate(self.views) if number != self._used]
        self.views, self._used, self._distance = [view, *others[: parameters.MAX_LIGHTINGS - 1]], 0, 0.0
