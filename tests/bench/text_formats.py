"""Reading every text format and writing assignments, from 150 rows to 10 million, beside Polars."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import polars as pl
from runs import kmeans

SHAPES = [(150, 4), (100_000, 4), (10_000_000, 4), (20_000, 384)]
FEWEST_TO_WRITE = 100_000  # writing is timed as a difference, which is noise for fewer rows
FIT = ("-k", 1, "--init", "first", "--max-iter", 1)


def joined(frame: pl.DataFrame, separator: str, pairs: bool = False) -> pl.Expr:
    cells = [pl.format(f"{j + 1}:{{}}" if pairs else "{}", c) for j, c in enumerate(frame.columns)]
    return pl.concat_str(cells, separator=separator)


def with_ids(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.select(pl.format("row-{}", pl.int_range(pl.len())).alias("id"), pl.all())


def write_lines(frame: pl.DataFrame, line: pl.Expr, path: Path) -> None:
    frame.select(line).write_csv(path, include_header=False, quote_style="never")


def write_arff(frame: pl.DataFrame, path: Path) -> None:
    attributes = "".join(f"@attribute {name} real\n" for name in frame.columns)
    with path.open("wb") as file:
        file.write(f"@relation rows\n{attributes}@data\n".encode())
        file.flush()
        frame.write_csv(file, include_header=False)


def read_cell_vectors(path: Path) -> pl.DataFrame:
    return pl.read_csv(path).select(pl.col("v").str.json_decode(pl.List(pl.Float64)))


Writer = Callable[[pl.DataFrame, Path], object]
Reader = Callable[[Path], pl.DataFrame]

# How to write each, and how Polars reads it, if it does.
FORMATS: dict[str, tuple[Writer, Reader | None]] = {
    "csv": (lambda f, p: f.write_csv(p), pl.read_csv),
    "csv, 4 decimals": (lambda f, p: f.write_csv(p, float_precision=4), pl.read_csv),
    "csv, integers": (
        lambda f, p: f.select((pl.all() * 100).round().cast(int)).write_csv(p),
        pl.read_csv,
    ),
    "csv, with ids": (lambda f, p: with_ids(f).write_csv(p), pl.read_csv),
    "tsv": (lambda f, p: f.write_csv(p, separator="\t"), lambda p: pl.read_csv(p, separator="\t")),
    "spaces": (lambda f, p: write_lines(f, joined(f, "  "), p), None),
    "vector in a cell": (
        lambda f, p: f.select(v=pl.format("[{}]", joined(f, ", "))).write_csv(p),
        read_cell_vectors,
    ),
    "jsonl, fields": (lambda f, p: f.write_ndjson(p), pl.read_ndjson),
    "jsonl, vector": (
        lambda f, p: f.select(v=pl.concat_list(f.columns)).write_ndjson(p),
        pl.read_ndjson,
    ),
    "arff": (write_arff, None),
    "svmlight": (lambda f, p: write_lines(f, pl.format("1 {}", joined(f, " ", True)), p), None),
}


def best_of_two(work: Callable[..., Any], *arguments: object) -> tuple[float, Any]:
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        result = work(*arguments)
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def rondo_seconds(phase: str, path: Path, *options: object) -> tuple[float, float]:
    """The best of two, and the inertia."""
    reports = [kmeans(path, *FIT, *options)[0] for _ in range(2)]
    return min(report["seconds"][phase] for report in reports), reports[0]["inertia"]


def show(name: str, size: int, ours: float, theirs: float | None) -> None:
    beside = f"   Polars {theirs:8.4f} s{theirs / ours:7.2f}x" if theirs else ""
    print(f"  {name:22}{ours:8.4f} s{size / ours / 1e6:7.0f} MB/s{beside}", flush=True)


def time_reading(frame: pl.DataFrame, path: Path) -> None:
    expected = frame.to_numpy().var(axis=0).sum() * len(frame)
    for name, (write, read) in FORMATS.items():
        write(frame, path)
        ours, inertia = rondo_seconds("load", path)
        rounded = "decimals" in name or "integers" in name
        inertia /= 100**2 if "integers" in name else 1
        assert np.isclose(inertia, expected, rtol=1e-3 if rounded else 1e-10), name
        theirs, table = best_of_two(read, path) if read else (None, frame)
        assert len(table) == len(frame)
        show(name, path.stat().st_size, ours, theirs)


def polars_writes(write: Callable[..., object], frame: pl.DataFrame, path: Path) -> None:
    """To the disk, as Rondo does."""
    with path.open("wb") as file:
        write(frame, file)
        file.flush()
        os.fsync(file.fileno())


def time_writing(frame: pl.DataFrame, folder: Path) -> None:
    """Both sync the file. Rondo's time includes finding the distances; Polars' does not."""
    path, out, copy = folder / "rows.csv", folder / "out", folder / "copy"
    with_ids(frame).write_csv(path)
    options = ("-o", out, "--overwrite", "--assignments")
    without = rondo_seconds("write", path, *options, "none")[0]
    for name, read, write in (
        ("csv", pl.read_csv, pl.DataFrame.write_csv),
        ("jsonl", pl.read_ndjson, pl.DataFrame.write_ndjson),
    ):
        ours = rondo_seconds("write", path, *options, name)[0] - without
        table = read(out / f"assignments.{name}")
        assert table["id"][-1] == f"row-{len(frame) - 1}"
        theirs = best_of_two(polars_writes, write, table, copy)[0]
        show(f"writing {name}", copy.stat().st_size, max(ours, 1e-5), theirs)


def compare() -> None:
    """In a process of its own, as its tables would count toward the peaks of later children."""
    subprocess.run([sys.executable, __file__, json.dumps(SHAPES)], check=True)


if __name__ == "__main__":
    for rows, dim in json.loads(sys.argv[1]):
        print(f"{rows} x {dim}")
        values = np.random.default_rng(1).normal(size=(rows, dim))
        rows_as_frame = pl.DataFrame(values, [f"x{j}" for j in range(dim)])
        with TemporaryDirectory() as scratch:
            time_reading(rows_as_frame, Path(scratch) / "rows")
            if rows >= FEWEST_TO_WRITE:
                time_writing(rows_as_frame, Path(scratch))
