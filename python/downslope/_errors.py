"""The exceptions. Their messages are those of the command line."""

from typing import Any


class Error(Exception):
    """The base of this package's exceptions."""

    __module__ = "downslope"


class InputError(Error, ValueError):
    """The formula, the data or an option cannot be used. The message names cause and place."""

    __module__ = "downslope"


class NoAnswerError(Error, RuntimeError):
    """The run ended without an answer. `report` says why, and how far it came."""

    __module__ = "downslope"
    report: Any
