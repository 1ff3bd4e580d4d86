"""The time of a live room."""

import time


class LiveClock:
    """Wall time when it was made, and monotonic from there: setting the computer's clock can't make a map young."""

    def __init__(self) -> None:
        self._offset_s = time.time() - time.monotonic()

    def __call__(self) -> float:
        return self._offset_s + time.monotonic()
