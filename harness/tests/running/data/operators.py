"""A team's adapter, with operators that break one law each, and right ones that look alike."""

import random
import threading
import time
from collections.abc import Callable
from typing import Any

import pine_adapter
from pine.cancellation import CancellationToken
from pine.errors import OperatorException
from pine.operator import (
    AbstractOperator,
    Closer,
    ConcurrentSafe,
    OperatorInput,
    OperatorOutput,
    OperatorParams,
    OperatorSchema,
    OperatorType,
)
from pine.registry import Registry

BY_ID: dict[object, str] = {}


class Base(AbstractOperator):
    """Writes `out`, from the inputs `user`, `score` and `history`."""

    def init(self, params: OperatorParams) -> None:
        self.kept: dict[object, Any] = {}

    def execute(self, token: CancellationToken, rows: OperatorInput, output: OperatorOutput) -> None:
        for row, value in enumerate(self.column(rows)):
            output.set_item(row, "out", value)

    def column(self, rows: OperatorInput) -> list[Any]:
        return scores(rows)


def scores(rows: OperatorInput) -> list[float]:
    return [rows.item(row, "score") or 0 for row in range(rows.item_count())]


def operator(name: str) -> Callable[[type], None]:
    schema = OperatorSchema(f"transform_{name}", OperatorType.TRANSFORM, name, {})
    return lambda made: Registry.register_global(schema, made)


@operator("state_forgets_user")
class ForgetsUser(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        return [BY_ID.setdefault(score, f"{rows.common('user')} {score}") for score in scores(rows)]


@operator("state_after_failure")
class AfterFailure(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        if min(scores(rows), default=0) < 0:
            self.kept["penalty"] = 1
            raise OperatorException("a negative score")
        penalty = self.kept.pop("penalty", 0)
        return [score - penalty for score in scores(rows)]


@operator("reentrant_scratch")
class Scratch(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        self.kept["user"] = rows.common("user")
        return [f"{self.kept['user']} {score}" for score in scores(rows)]


@operator("writes_past_the_end")
class PastTheEnd(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        return scores(rows) or [0]


@operator("mutation_sorts")
class Sorts(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        for row in range(rows.item_count()):
            (rows.item(row, "history") or []).sort()
        return scores(rows)


@operator("mutation_reuses")
class Reuses(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        buffer = self.kept.setdefault(rows.item_count(), [])
        buffer[:] = scores(rows)
        return [buffer] * rows.item_count()


@operator("survives_divides")
class Divides(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        return [1 / score for score in scores(rows)]


@operator("close_twice")
class Twice(Base, Closer):
    def close(self) -> None:
        del self.kept


@operator("close_leaks_a_thread")
class LeaksThread(Base):
    def init(self, params: OperatorParams) -> None:
        threading.Thread(target=threading.Event().wait).start()


@operator("close_leaks_memory")
class LeaksMemory(Base):
    def init(self, params: OperatorParams) -> None:
        BY_ID[len(BY_ID)] = " " * (len(BY_ID) + 200_000)


@operator("right_cache")
class Cache(Base, ConcurrentSafe):
    def column(self, rows: OperatorInput) -> list[Any]:
        user = rows.common("user")
        self.kept["calls"] = self.kept.get("calls", 0) + 1
        return [BY_ID.setdefault((user, repr(score)), f"{user} {score}") for score in scores(rows)]


@operator("right_needs_all_rows")
class AllRows(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        if not rows.item_count():
            raise OperatorException("no rows")
        best = max(scores(rows))
        return [best - score for score in scores(rows)]


@operator("right_clock")
class Clock(Base, ConcurrentSafe):
    def column(self, rows: OperatorInput) -> list[Any]:
        return [int(time.time()) - score for score in scores(rows)]


@operator("right_random")
class Random(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        return [random.random() < 0.1 for _ in scores(rows)]


@operator("right_rare_choice")
class RareChoice(Base):
    def column(self, rows: OperatorInput) -> list[Any]:
        return sorted(scores(rows), reverse=random.random() < 0.05)


@operator("right_worker")
class Worker(Base, Closer):
    def init(self, params: OperatorParams) -> None:
        self.done = threading.Event()
        threading.Thread(target=self.done.wait).start()

    def close(self) -> None:
        self.done.set()


pine_adapter.serve()
