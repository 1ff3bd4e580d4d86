"""How work meets the processor: compiled loops, and one pool of threads to run them."""

import os
import platform
import re
import threading
from collections import deque
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, cast

import cv2
import numba
import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, keep the result on disk, and release the GIL while it runs."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def machine() -> str:
    """The processor, for a report of timings."""
    info = Path("/proc/cpuinfo").read_text() if platform.system() == "Linux" else ""
    name = re.search(r"model name\s*: (.*)", info)
    return (
        f"{name[1] if name else platform.processor()}, {core_count()} cores, {'with' if 'vnni' in info else 'no'} VNNI"
    )


def _serve(calls: SimpleQueue[Callable[[], None]]) -> None:
    while True:
        calls.get()()


@cache
def _helpers(process_id: int) -> SimpleQueue[Callable[[], None]]:
    """Keyed by process, since a forked child inherits the queue but not its threads."""
    # glibc hands large freed arrays back to the system, and each map would pay for their pages again. Freeing one
    # larger array raises the size from which it does so.
    np.empty(8 * 2**20, np.uint8)
    # OpenCV's own threads would compete with ours, over images that are too small to share.
    cv2.setNumThreads(1)
    # A map shares out work a dozen times, and an executor's futures would cost as much as some of that work.
    calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
    for _ in range(core_count() - 1):
        threading.Thread(target=_serve, args=(calls,), name="hullguard", daemon=True).start()
    return calls


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, one item to a core. The caller works too, so a slow helper never holds it up."""
    waiting = deque(enumerate(items))
    results: list[Any] = [None] * len(waiting)
    errors: list[BaseException] = []
    finished: SimpleQueue[None] = SimpleQueue()

    def work() -> None:
        while True:
            try:
                number, item = waiting.popleft()
            except IndexError:
                return
            try:
                results[number] = None if errors else function(item)
            except BaseException as error:
                errors.append(error)
            finally:
                finished.put(None)

    helpers = _helpers(os.getpid())
    for _ in range(min(core_count(), len(results)) - 1):
        helpers.put(work)
    work()
    for _ in results:
        finished.get()
    if errors:
        raise errors[0]
    return results


def shares(count: int, least: int) -> list[slice]:
    """`count` rows cut into one part for each core, unless parts would have fewer than `least`."""
    size = max(-(-count // max(min(core_count(), count // least), 1)), 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
