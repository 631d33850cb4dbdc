"""What the feature `audit` adds to a job."""

import contextlib
import gc
import io
import os
import sys
import threading
import time
import tracemalloc
from collections.abc import Callable

from pine_adapter.wire import Object

REPEAT_SECONDS = 1
# How long the threads of closed operators may take to end.
LINGER_SECONDS = 2


def with_lives(audit: Object, job: Callable[[], Object]) -> Object:
    """Takes a job, and then once more for each life. Gives the first reply."""
    interval = sys.getswitchinterval()
    if audit.get("repeats"):
        # By default a thread keeps the interpreter for longer than most operators take.
        sys.setswitchinterval(1e-6)
    reply = job()
    sys.setswitchinterval(interval)

    lives = audit.get("lives", 0)
    held: list[Object] = []
    tracemalloc.start()
    for life in range(1, lives + 1):
        job()
        if life > 1 and life == lives:
            _await_threads(held[0]["threads"])
        held.append(_measure())
    tracemalloc.stop()
    return {**reply, "held": held}


def with_repeats(repeats: int, execute: Callable[[], Object]) -> Object:
    """Runs a request again and again, until an answer is unlike the first."""
    first = execute()
    end = time.monotonic() + REPEAT_SECONDS
    for _ in range(repeats):
        if time.monotonic() > end:
            break
        other = execute()
        if other.get("output") != first.get("output"):
            return {**first, "other": other}
    return first


def close_errors(close: Callable[[], None]) -> str:
    """The engine catches what a close raises, and only prints it."""
    with contextlib.redirect_stderr(io.StringIO()) as printed:
        close()
    lines = printed.getvalue().splitlines()
    return "\n".join(line for line in lines if line.startswith("[pine] operator "))


def _await_threads(count: int) -> None:
    end = time.monotonic() + LINGER_SECONDS
    while threading.active_count() > count and time.monotonic() < end:
        time.sleep(0.01)


def _measure() -> Object:
    gc.collect()
    return {
        "threads": threading.active_count(),
        "bytes": tracemalloc.get_traced_memory()[0],
        "files": len(os.listdir("/dev/fd")),
    }
