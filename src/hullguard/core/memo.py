"""Remembers a function's last answer, so that asking early or twice changes nothing but the time taken."""

from collections.abc import Callable
from typing import Generic, TypeVar

Argument = TypeVar("Argument")
Result = TypeVar("Result")


class LastResult(Generic[Argument, Result]):
    def __init__(self, function: Callable[[Argument], Result], same: Callable[[Argument, Argument], bool]) -> None:
        """`function` must be pure, and its arguments must not be changed afterwards."""
        self._function, self._same = function, same
        self._last: tuple[Argument, Result] | None = None

    def __call__(self, argument: Argument) -> Result:
        if self._last is None or not self._same(self._last[0], argument):
            self._last = argument, self._function(argument)
        return self._last[1]
