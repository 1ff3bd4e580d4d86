"""Hands values from one thread to another, without a queue in which delay could pile up."""

import threading
from typing import Generic, TypeVar

Item = TypeVar("Item")


class LatestValue(Generic[Item]):
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._item: Item | None = None

    def put(self, item: Item) -> None:
        """Replaces whatever was not yet taken."""
        with self._changed:
            self._item = item
            self._changed.notify()

    def take(self, timeout_s: float) -> Item | None:
        with self._changed:
            self._changed.wait_for(lambda: self._item is not None, max(timeout_s, 0.0))
            item, self._item = self._item, None
            return item
