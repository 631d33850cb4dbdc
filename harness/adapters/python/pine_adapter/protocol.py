"""The protocol loop: a greeting, then one reply for each job."""

import json
import os
import sys
import threading
from functools import partial
from importlib.metadata import version
from typing import BinaryIO

from pine.operators import ensure_registered

from pine_adapter import audit, probe, session
from pine_adapter.wire import Object


def serve() -> None:
    """Serves the built-in operators, and all that the program has registered, until stdin ends."""
    ensure_registered()
    probe.register()
    jobs, replies = sys.stdin.buffer, sys.stdout.buffer
    greeting = {
        "pine_adapter": 1,
        "engine": "python",
        "version": version("pineapple-pine"),
        "features": session.features(),
    }
    _send(replies, greeting)
    for line in jobs:
        if line.strip():
            job = _read_job(line)
            run = partial(session.run, job)
            reply = audit.with_lives(job["audit"], run) if "audit" in job else run()
            _send(replies, {"reply": job["job"], **reply})
    if threading.active_count() > 1:
        # Python would wait for a thread that an operator has left running.
        sys.stdout.flush()
        os._exit(0)


def _read_job(line: bytes) -> Object:
    try:
        job = json.loads(line)
    except ValueError as error:
        sys.exit(f"pine_adapter: bad job: {error}")
    if not (isinstance(job, dict) and "job" in job and isinstance(job.get("config"), str)):
        sys.exit('pine_adapter: bad job: it needs "job" and "config"')
    return job


def _send(replies: BinaryIO, message: Object) -> None:
    text = json.dumps(message, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    # The first newline ends any half line that a Lua print left. A lone surrogate has no UTF-8.
    replies.write(f"\n{text}\n".encode(errors="replace"))
    replies.flush()
