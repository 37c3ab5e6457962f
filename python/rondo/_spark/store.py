"""An executor's copies of partitions: one mapped file each, of rows, then keys, then weights."""

import mmap
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyspark import TaskContext

from rondo import _native
from rondo._rows import Array


class Partition(NamedTuple):
    rows: Array
    weights: Array | None
    keys: Array


@dataclass(frozen=True)
class Receipt:
    """Equal for the same rows in any order."""

    index: int
    shape: tuple[int, int]
    dtype: str
    weighted: bool
    digest: int
    survey: bytes = field(default=b"", compare=False)


def _task() -> TaskContext:
    context = TaskContext.get()
    assert context, "only a Spark task has files"
    return context


def task_partition() -> int:
    return _task().partitionId()


def task_engine() -> "_native.Engine":
    """With the cores that Spark grants the task."""
    return _native.engine(_task().cpus(), 0)


@dataclass(frozen=True)
class Store:
    """A private folder in the executor's own scratch folders, which Spark removes when it ends."""

    name: str

    def _folders(self) -> list[Path]:
        return [Path(root, self.name) for root in os.environ["SPARK_LOCAL_DIRS"].split(",")]

    def _folder(self, index: int) -> Path:
        folders = self._folders()
        return folders[index % len(folders)]

    def _path(self, receipt: Receipt) -> Path:
        return self._folder(receipt.index) / f"{receipt.index}-{receipt.digest:016x}"

    def write(self, blocks: Iterable[tuple[Array, Array | None]]) -> Receipt | None:
        """Keep this task's rows and weights, if there are any. The file appears whole."""
        folder = self._folder(task_partition())
        folder.mkdir(0o700, exist_ok=True)
        keys: list[Array] = []
        weights: list[Array] = []
        with tempfile.TemporaryDirectory(dir=folder) as drafts:
            draft = Path(drafts, "rows")
            with draft.open("wb") as file:
                for rows, block_weights in blocks:
                    keys.append(np.empty(len(rows), np.uint64))
                    _native.keys(rows, block_weights, keys[-1])
                    weights += [] if block_weights is None else [block_weights.copy()]
                    file.write(rows.data)
                file.write(bytes(-file.tell() % 8))
                file.writelines(part.data for part in keys + weights)
            if not keys:
                return None
            shape = (sum(map(len, keys)), rows.shape[1])
            digest = sum(int(part.sum()) for part in keys) % 2**64
            receipt = Receipt(task_partition(), shape, rows.dtype.name, bool(weights), digest)
            draft.replace(self._path(receipt))
        return receipt

    def read(self, receipt: Receipt) -> Partition:
        """Raises FileNotFoundError if this executor does not have it."""
        with self._path(receipt).open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        count, dim = receipt.shape
        rows = np.frombuffer(mapped, receipt.dtype, count * dim).reshape(count, dim)
        end = rows.nbytes + -rows.nbytes % 8
        keys = np.frombuffer(mapped, np.uint64, count, end)
        if not receipt.weighted:
            return Partition(rows, None, keys)
        return Partition(rows, np.frombuffer(mapped, np.float64, count, end + keys.nbytes), keys)

    @contextmanager
    def notes(self, size: int) -> Iterator[Array]:
        """What the last task on this partition left here, or zeros. The file is moved aside
        meanwhile, so no other attempt can use it, and a failure leaves nothing half changed."""
        if not size:
            yield np.empty(0, np.uint8)
            return
        path = self._folder(task_partition()) / f"{task_partition()}.notes"
        with tempfile.TemporaryDirectory(dir=path.parent) as drafts:
            own = Path(drafts, "notes")
            with suppress(FileNotFoundError):
                path.replace(own)
            with own.open("a+b") as file:
                os.posix_fallocate(file.fileno(), 0, size)
                mapped = mmap.mmap(file.fileno(), size)
            with suppress(OSError):  # it only saves page faults
                mapped.madvise(mmap.MADV_HUGEPAGE)
            yield np.frombuffer(mapped, np.uint8)
            own.replace(path)

    def remove(self) -> Path:
        """Returns a path that tells this executor from the others."""
        for folder in self._folders():
            shutil.rmtree(folder, ignore_errors=True)  # another task may be at it
        return self._folder(0)
