"""Errors that a user can mend. Each message names the file, the cause and the fix, and stays text, as the log does."""

import logging
import re

# What moves a terminal's cursor, begins a line or turns the writing round, and bytes of a path that are not UTF-8.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: object) -> str:
    """One line, with each control character written as its escape."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def _one_line(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable(record.getMessage()), ()
    return True


logging.getLogger("hullguard").addFilter(_one_line)  # on the logger, so that it holds for a program's own handlers


class HullguardError(Exception):
    """The base of every error that a user can mend. Each argument is one line of its message."""

    def __str__(self) -> str:
        return "\n".join(map(printable, self.args))


class RoomError(HullguardError):
    """A room file, or something that it names, is wrong."""


class CalibrationError(RoomError):
    """A calibration can't be read, or can't be true."""


class FootageError(HullguardError):
    """A video, picture or mask is missing, damaged or does not fit its camera."""


class ModelError(HullguardError):
    """A silhouette source can't be loaded, or gave something other than masks."""


class OutputError(HullguardError):
    """A result can't be written."""
