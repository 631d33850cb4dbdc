"""The probe operators: they make the calls that their params list, and record what they see."""

import math
import time
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

import pine.operator
from pine.cancellation import CancellationToken
from pine.errors import OperatorException
from pine.operator import (
    AbstractOperator,
    AdditiveWritesRowSet,
    ConcurrentSafe,
    ConsumesRowSet,
    MutatesRowSet,
    OperatorInput,
    OperatorOutput,
    OperatorParams,
    OperatorSchema,
    OperatorType,
    ParamSpec,
)
from pine.registry import Registry

from pine_adapter.meetings import Meetings
from pine_adapter.wire import Object, embed

CANCEL_WAIT_SECONDS = 3.0

TYPES: dict[str, tuple[OperatorType, tuple[type, ...]]] = {
    "transform_probe": (OperatorType.TRANSFORM, (ConcurrentSafe,)),
    "transform_probe_bare": (OperatorType.TRANSFORM, ()),
    "recall_probe": (OperatorType.RECALL, (AdditiveWritesRowSet,)),
    "recall_probe_bare": (OperatorType.RECALL, ()),
    "filter_probe": (OperatorType.FILTER, (ConsumesRowSet, MutatesRowSet)),
    "merge_probe": (OperatorType.MERGE, (ConsumesRowSet, MutatesRowSet)),
    "reorder_probe": (OperatorType.REORDER, (ConsumesRowSet, MutatesRowSet)),
    "observe_probe": (OperatorType.OBSERVE, ()),
}

PARAMS = {
    "label": ParamSpec.optional("string", None, "Names the probe in events."),
    "calls": ParamSpec.optional("any", None, "The calls that Execute makes, in order."),
    "fail_init": ParamSpec.optional("string", None, "Init fails with this text."),
    "fail_close": ParamSpec.optional("string", None, "Close fails with this text."),
}

SCALARS: dict[str, type] = {"int64": int, "float64": float, "string": str}

_events: list[Object] = []
_meetings = Meetings()


def start_job() -> list[Object]:
    """Gives the list that each probe initialised from now on records into."""
    global _events, _meetings
    _events, _meetings = [], Meetings()
    return _events


def register() -> None:
    # 0.8.0 has no Closer.
    closer = (pine.operator.Closer,) if hasattr(pine.operator, "Closer") else ()
    for name, (operator_type, markers) in TYPES.items():
        schema = OperatorSchema(name, operator_type, "A scripted conformance probe.", PARAMS)
        Registry.register_global(schema, type(name, (Probe, *markers, *closer), {}))


class Probe(AbstractOperator):
    def init(self, params: OperatorParams) -> None:
        self._events, self._meetings = _events, _meetings
        self._label = params.get_string("label")
        self._calls: list[list[Any]] = params.get("calls") or []
        self._fail_close = params.get("fail_close")
        self._record("init", params=sorted(params.keys()))
        if (text := params.get("fail_init")) is not None:
            raise OperatorException(text)

    def set_metadata(
        self,
        common_input: list[str],
        common_output: list[str],
        item_input: list[str],
        item_output: list[str],
    ) -> None:
        super().set_metadata(common_input, common_output, item_input, item_output)
        self._record(
            "metadata",
            common_input=embed(common_input),
            common_output=embed(common_output),
            item_input=embed(item_input),
            item_output=embed(item_output),
        )

    def execute(
        self, token: CancellationToken, input_: OperatorInput, output: OperatorOutput
    ) -> None:
        execution = Execution(token, input_, output, self._meetings)
        try:
            for call in self._calls:
                execution.make(call)
        finally:
            self._record("execute", saw=execution.saw)

    def close(self) -> None:
        self._record("close")
        if self._fail_close is not None:
            raise OperatorException(self._fail_close)

    def _record(self, event: str, **details: object) -> None:
        # list.append is atomic, so shards need no lock.
        self._events.append({"probe": self._label, "event": event, **details})


def _typed(kind: str, spelt: object) -> object:
    """A value from its spelling in strings."""
    scalar = SCALARS[kind]
    match spelt:
        case list():
            return [scalar(element) for element in spelt]
        case dict():
            return {key: scalar(element) for key, element in spelt.items()}
        case _:
            return scalar(spelt)


@dataclass
class Execution:
    """The state of one Execute, which shards and concurrent requests must not share."""

    token: CancellationToken
    input: OperatorInput
    output: OperatorOutput
    meetings: Meetings
    saw: list[object] = field(default_factory=list)

    def make(self, call: list[Any]) -> None:
        match call:
            case ["set_common", name, value]:
                self.output.set_common(name, deepcopy(value))
            case ["set_item", index, name, value]:
                self.output.set_item(index, name, deepcopy(value))
            case ["remove_item", index]:
                self.output.remove_item(index)
            case ["set_item_order", order]:
                self.output.set_item_order(list(order))
            case ["set_warning", text]:
                self.output.set_warning(OperatorException(text))
            case ["add_item", row]:
                self.output.add_item(deepcopy(row))
            case ["add_stored_item", row]:
                self.output.add_item(row)
            case ["add_nan_item", name]:
                self.output.add_item({name: math.nan})
            case ["copy_item", source, target]:
                for index, value in enumerate(self._column(source)):
                    self.output.set_item(index, target, value)
            case ["set_typed_common", name, kind, spelt]:
                self.output.set_common(name, _typed(kind, spelt))
            case ["set_typed_item", index, name, kind, spelt]:
                self.output.set_item(index, name, _typed(kind, spelt))
            case ["add_typed_item", name, kind, spelt]:
                self.output.add_item({name: _typed(kind, spelt)})
            case ["meet", place, int(party)] if party > 0:
                self._see(self.meetings.meet(place, party))
            case ["read_common", name]:
                self._see(self.input.common(name))
            case ["read_item", index, name]:
                self._see(self.input.item(index, name))
            case ["item_count"]:
                self._see(self.input.item_count())
            case ["read_column", name]:
                self._see(self._column(name))
            case ["common_keys"]:
                self._see(sorted(self.input.raw_common()))
            case ["item_keys", index]:
                rows = self.input.raw_items()
                self._see(sorted(rows[index]) if 0 <= index < len(rows) else [])
            case ["when", name, str(wanted), inner]:
                if wanted in self._column(name):
                    self.make(inner)
            case ["sleep", milliseconds]:
                time.sleep(milliseconds / 1000)
            case ["await_cancel"]:
                self._await_cancel()
            case ["fail", text]:
                raise OperatorException(text)
            case ["panic", text]:
                raise RuntimeError(text)
            case _:
                raise OperatorException(f"probe: bad call {call!r}")

    def _see(self, value: object) -> None:
        self.saw.append(embed(value))

    def _column(self, name: str) -> list[object]:
        return [self.input.item(index, name) for index in range(self.input.item_count())]

    def _await_cancel(self) -> None:
        # A token can only be polled.
        deadline = time.monotonic() + CANCEL_WAIT_SECONDS
        while time.monotonic() < deadline:
            if self.token.is_cancelled():
                raise OperatorException("cancelled")
            time.sleep(0.001)
