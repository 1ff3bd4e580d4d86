"""Reads ahead on another thread, so that decoding overlaps mapping."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")


def prefetched(items: Iterable[Item]) -> Iterator[Item]:
    iterator = iter(items)

    def take() -> Item | None:
        return next(iterator, None)

    with ThreadPoolExecutor(1, thread_name_prefix="hullguard-decode") as reader:
        coming = reader.submit(take)
        while (item := coming.result()) is not None:
            coming = reader.submit(take)
            yield item
