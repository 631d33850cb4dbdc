"""Rebuilds the Apple flow that a config describes, and has Apple compile it."""

import json
from collections.abc import Iterator

from apple.base import OpCall, lookup_markers
from apple.control import ControlBlock, ControlBranch
from apple.flow import Flow
from apple.resource import BaseResource
from apple.validator import ValidationError

from pine_adapter.wire import Object, PhaseError

CONTRACT_LISTS = ("common_input", "common_output", "item_input", "item_output")
METADATA_LISTS = (*CONTRACT_LISTS, "common_input_skip", "common_input_template")
# Operator keys that OpCall has under the same name.
SETTINGS = (
    "additive_writes_row_set",
    "common_defaults",
    "consumes_row_set",
    "data_parallel",
    "debug",
    "for_branch_control",
    "item_defaults",
    "mutates_row_set",
    "recall",
    "skip",
    "sources",
    "strict_common",
    "strict_item",
)
NOT_PARAMS = {"type_name", "$metadata", "$code_info", *SETTINGS}


def check(config: str, resources: str | None) -> None:
    """Raises a `compile` error, with Apple's text, if Apple refuses the flow."""
    try:
        flow = _flow(json.loads(config.encode()), json.loads((resources or "{}").encode()))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        # A config this malformed describes no flow. Refusing it is the loader's job.
        return
    try:
        flow.compile()
    except ValidationError as error:
        raise PhaseError("compile", error) from error


def _flow(config: Object, resources: Object) -> Flow:
    contract = config.get("flow_contract") or {}
    lists: Object = {key: contract.get(key) for key in CONTRACT_LISTS}
    flow = Flow("main", **lists)
    for name in [*(config.get("resource_config") or {}), *resources]:
        flow.resource(name, BaseResource())

    groups = config["pipeline_group"]
    (main,) = [groups["main"]] if "main" in groups else groups.values()
    calls = list(_calls(main["pipeline"], config["pipeline_config"]))

    # The DSL's methods cannot set skip or for_branch_control, and stamp each call with the
    # caller's file and line, which errors then quote. So this fills in what they would record.
    flow._ops = calls
    flow._child_order = [("op", index) for index in range(len(calls))]
    flow._closed_blocks = list(_control_blocks(calls))
    return flow


def _calls(entries: list[str], pipeline_config: Object) -> Iterator[OpCall]:
    """The operators in pipeline order, with sub-flows flattened."""
    for name in entries:
        if name in pipeline_config["operators"]:
            yield _call(name, pipeline_config["operators"][name])
        else:
            yield from _calls(pipeline_config["pipeline_map"][name]["pipeline"], pipeline_config)


def _call(name: str, operator: Object) -> OpCall:
    type_name = operator["type_name"]
    metadata = operator.get("$metadata") or {}
    fields: Object = {
        **lookup_markers(type_name),
        **{key: metadata[key] for key in METADATA_LISTS if metadata.get(key)},
        **{key: operator[key] for key in SETTINGS if operator.get(key)},
    }
    if isinstance(fields.get("skip"), str):
        fields["skip"] = [fields["skip"]]
    if type_name.startswith("recall_"):
        # The DSL knows a Recall by this prefix. Its marker comes from generated tables that the
        # published package lacks, and without it Apple refuses two Recalls of the same field.
        fields.update(recall=True, additive_writes_row_set=True)
    params = {key: value for key, value in operator.items() if key not in NOT_PARAMS}
    return OpCall(type_name=type_name, name=name, params=params, **fields)


def _control_blocks(calls: list[OpCall]) -> Iterator[ControlBlock]:
    """Which branches exclude each other, and so may write the same field.

    The control operator of an elseif or an else reads the control field of each earlier branch.
    """
    branches: dict[str, ControlBranch] = {}
    for index, call in enumerate(calls):
        if call.for_branch_control and call.common_output:
            earlier = [
                branches[name]
                for name in call.common_input
                if name in branches and name not in call.skip
            ]
            own = ControlBranch("elseif" if earlier else "if", None, call.common_output[0], index)
            branches[own.ctrl_field] = own
            yield ControlBlock(index, [*earlier, own], closed=True)
