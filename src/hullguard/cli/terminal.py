"""Progress and messages. All go to standard error, which leaves standard output to results."""

import logging
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from hullguard.errors import printable

INTERRUPTED = 130


class _PlainConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str("\n".join(map(printable, text.split("\n"))), **options)


# Without markup, a camera named "[red]" is printed as it is.
console = _PlainConsole(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def progress_bar() -> Progress:
    columns = BarColumn(), MofNCompleteColumn(), TimeRemainingColumn(), TextColumn("{task.description}", markup=False)
    return Progress(*columns, console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """Turns Ctrl-C and SIGTERM into an event, so that files are closed between two frames and not in one."""
    requested = threading.Event()
    earlier = {number: signal.signal(number, lambda *_: requested.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield requested
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


class _ConsoleLog(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.print(self.format(record))


@contextmanager
def log_shown(with_times: bool) -> Iterator[None]:
    log, handler = logging.getLogger("hullguard"), _ConsoleLog()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s" if with_times else "%(message)s"))
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
