"""The time of a live room."""

import time


class LiveClock:
    """`start_s` or the wall's time when it was made, and monotonic from there: setting the computer's clock can't make
    a map young."""

    def __init__(self, start_s: float | None = None) -> None:
        self._offset_s = (time.time() if start_s is None else start_s) - time.monotonic()

    def __call__(self) -> float:
        return self._offset_s + time.monotonic()
