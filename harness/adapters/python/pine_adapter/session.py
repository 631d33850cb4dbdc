"""One job on one engine, through the same calls as the stock runner, `pine.cli.run`."""

import contextlib
import inspect
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from pine.cli import run as stock_runner
from pine.engine import Engine, StaticResourceProvider
from pine.errors import (
    ConfigError,
    ExecutionError,
    OperatorException,
    PanicError,
    RegistryError,
    ValidationError,
)
from pine.go_format import go_json_marshal_indent
from pine.result import Result

from pine_adapter import audit, probe
from pine_adapter.wire import Object, PhaseError, describe, embed

ENGINE_ERRORS = (
    ConfigError,
    ExecutionError,
    OperatorException,
    PanicError,
    RegistryError,
    ValidationError,
)

CAN_CLOSE = hasattr(Engine, "close")
# This is the runner's doing, not the engine's, so no API shows it. The runner of 0.8.0 does not.
READS_RESOURCE_CONFIG = "resource_config" in inspect.getsource(stock_runner)

try:
    from pine_adapter import compiler

    CAN_COMPILE = True
except ImportError:
    # Apple is absent, or is a release that lacks what compiler.py needs.
    CAN_COMPILE = False


class _Resources:
    """The job's static resources, which a refresh replaces under the engine."""

    def __init__(self, text: str) -> None:
        self.replace(text)

    def replace(self, text: str) -> None:
        self._provider = StaticResourceProvider(json.loads(_as_file(text)))

    def get(self, name: str) -> object:
        return self._provider.get(name)


def features() -> list[str]:
    # No `cancel`: Engine.execute takes no token from its caller.
    # No `batch_columns` or `templated_probe`: the engine has neither.
    always = ["probe", "typed_values", "rendezvous", "trace", "request_after", "refresh", "audit"]
    offered = {"close": CAN_CLOSE, "compile": CAN_COMPILE}
    return always + [feature for feature, present in offered.items() if present]


def run(job: Object) -> Object:
    """The reply to a job, without its number."""
    events = probe.start_job()
    try:
        if job.get("compile") and CAN_COMPILE:
            compiler.check(job["config"], job.get("resources"))
        given = job.get("resources")
        resources = None if given is None else _Resources(given)
        engine = _load(job["config"], resources)
    except Exception as error:
        return {"error": describe(error), "results": [], "events": list(events)}

    results: list[Object] = []
    closes: list[str] = []
    closed = False
    for step in job.get("steps", []):
        if step["do"] == "execute":
            results += _execute_together(engine, step["requests"], job)
        elif step["do"] == "refresh" and resources:
            resources.replace(step["resources"])
        elif step["do"] == "close":
            if "audit" in job:
                closes.append(audit.close_errors(lambda: _close(engine)))
            else:
                _close(engine)
            closed = True
    for answer in results:
        if "output_after" in answer:
            answer["output_after"] = _output_again(answer["output_after"])

    reply = {"results": results, "events": list(events), "closes": closes}
    if not closed:
        _close(engine)
    return reply


def _as_file(text: str) -> bytes:
    """The runner parses bytes, and `json.loads` accepts a byte order mark only in those."""
    return text.encode(errors="surrogatepass")


def _load(config: str, resources: _Resources | None) -> Engine:
    configured = _configured_resources(config) if READS_RESOURCE_CONFIG else None
    try:
        return Engine.create(_as_file(config), resource_provider=resources or configured)
    except ENGINE_ERRORS as error:
        raise PhaseError("load", error) from error


def _configured_resources(config: str) -> StaticResourceProvider | None:
    values: Object = {}
    try:
        entries = json.loads(_as_file(config)).get("resource_config") or {}
        for name, entry in entries.items():
            kind = entry.get("type", "")
            if kind != "static":
                text = f'resource: unknown fetcher type "{kind}" for resource "{name}"'
                raise PhaseError("load", text)
            values[name] = entry.get("params", {}).get("value")
    except (json.JSONDecodeError, AttributeError):
        # The runner leaves a malformed config for the engine to judge.
        return None
    return StaticResourceProvider(values) if values else None


def _execute_together(engine: Engine, requests: list[str], job: Object) -> list[Object]:
    def answer(request: str) -> Object:
        return audit.with_repeats(_repeats(job), lambda: _execute(engine, request, job))

    if len(requests) <= 1:
        return [answer(request) for request in requests]

    # Without this, a short request would end before the next thread had started.
    start = threading.Barrier(len(requests))

    def execute(request: str) -> Object:
        start.wait()
        return answer(request)

    with ThreadPoolExecutor(len(requests)) as pool:
        return list(pool.map(execute, requests))


def _repeats(job: Object) -> int:
    return int(job.get("audit", {}).get("repeats", 0))


def _execute(engine: Engine, text: str, job: Object) -> Object:
    answer: Object = {"warnings": [], "snapshots": {}}
    try:
        request, result = _run_request(engine, text)
        if job.get("show_requests"):
            answer["request_after"] = embed(request)
        answer["trace"] = [{"operator": t.name, "skipped": t.skipped} for t in result.trace]
        answer["warnings"] = [f'operator "{w.operator}": {w.err}' for w in result.warnings]
        answer["snapshots"] = _snapshots(result)
        if "audit" in job and "unexpected panic" in str(result.error):
            # The engine's text leaves out what was raised.
            detail = getattr(result.error, "detail", "").strip().rpartition("\n")[2]
            raise PhaseError("execute", f"{result.error}: {detail}")
        answer["output"] = _output(result)
        if "audit" in job and not _repeats(job):
            # It becomes text at the end of the job.
            answer["output_after"] = result
    except Exception as error:
        answer["error"] = describe(error)
    return answer


def _run_request(engine: Engine, text: str) -> tuple[Object, Result]:
    try:
        request = json.loads(_as_file(text))
        return request, engine.execute(request.get("common", {}), request.get("items", []))
    except (json.JSONDecodeError, ValidationError) as error:
        raise PhaseError("request", error) from error
    except ENGINE_ERRORS as error:
        raise PhaseError("execute", error) from error


def _snapshots(result: Result) -> Object:
    return {
        entry.name: {"input": embed(entry.input_snapshot), "output": embed(entry.output_snapshot)}
        for entry in result.trace
        if entry.input_snapshot is not None or entry.output_snapshot is not None
    }


def _output(result: Result) -> str:
    if result.error is not None:
        raise PhaseError("execute", result.error)
    text = go_json_marshal_indent({"common": result.common, "items": result.items})
    # Raises on a lone surrogate, as the runner's print does.
    text.encode()
    return text


def _output_again(result: Result) -> str:
    try:
        return _output(result)
    except Exception as error:
        return str(error)


def _close(engine: Engine) -> None:
    if CAN_CLOSE:
        with contextlib.suppress(Exception):
            engine.close()
