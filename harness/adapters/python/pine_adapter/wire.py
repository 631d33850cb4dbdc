"""What goes into a reply: errors with their phase, and engine values as plain JSON."""

import json
import math
from typing import Any, Literal

Object = dict[str, Any]
Phase = Literal["compile", "load", "request", "execute", "crash"]

# A reply must stay within the nesting that the harness reads, whatever a value holds.
MAX_DEPTH = 200


class PhaseError(Exception):
    """A refusal by the compiler or the engine."""

    def __init__(self, phase: Phase, cause: object) -> None:
        super().__init__(str(cause))
        self.phase = phase


def describe(error: Exception) -> Object:
    """The protocol's form of an error. One that no phase claimed would kill the stock runner."""
    if isinstance(error, PhaseError):
        return {"phase": error.phase, "text": str(error)}
    return {"phase": "crash", "text": f"{type(error).__name__}: {error}"}


def embed(value: object, depth: int = 0) -> object:
    """A deep copy of a value, with a string for each part that JSON cannot hold."""
    if depth > MAX_DEPTH:
        return "(nested too deeply)"
    match value:
        case None | bool() | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else json.dumps(value)
        case list() | tuple():
            return [embed(element, depth + 1) for element in value]
        case dict():
            return {str(key): embed(element, depth + 1) for key, element in value.items()}
        case _:
            return repr(value)
