"""What executors run on stored partitions. Bad input is a reply, since a retry cannot mend it."""

import gc
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from rondo import _native
from rondo._spark.store import Partition, Receipt, Store, task_engine, task_partition


class Refusal(NamedTuple):
    partition: int
    cause: str

    def error(self) -> ValueError:
        return ValueError(f"partition {self.partition}: {self.cause}")


class Reply(NamedTuple):
    """Of any number of partitions."""

    value: Any = None
    digests: tuple[tuple[int, int], ...] = ()
    """The index and digest of each partition that has answered."""
    refusal: Refusal | None = None


@cache
def _freeze_imports() -> None:
    """Spark's worker collects garbage after each task, and would walk every module each time."""
    gc.freeze()


def visit(
    store: Store, work: Callable[[Partition], object], receipts: Iterable[Receipt | Refusal]
) -> Reply:
    """A partition has one receipt, or none if it is empty."""
    _freeze_imports()
    for receipt in receipts:
        if isinstance(receipt, Refusal):
            return Reply(refusal=receipt)
        try:
            partition = store.read(receipt)
        except FileNotFoundError:
            break
        digests = ((receipt.index, receipt.digest),)
        try:
            return Reply(work(partition), digests)
        except ValueError as error:
            return Reply(None, digests, Refusal(task_partition(), str(error)))
    return Reply()


def combine(merge: Callable[[Any, Any], object], first: Reply, second: Reply) -> Reply:
    values = [reply.value for reply in (first, second) if reply.value is not None]
    return Reply(
        merge(*values) if len(values) == 2 else next(iter(values), None),
        first.digests + second.digests,
        min(filter(None, (first.refusal, second.refusal)), default=None),
    )


def answer(store: Store, k: int | None, request: bytes, partition: Partition) -> bytes:
    """`k` is the number of centers, if there are rounds to keep notes for."""
    with store.notes(_native.notes_size(partition.rows, k) if k else 0) as notes:
        return _native.answer(task_engine(), partition, request, notes)


def merge_messages(first: bytes, second: bytes) -> bytes:
    return _native.merge(_native.engine(1, 0), first, second)
