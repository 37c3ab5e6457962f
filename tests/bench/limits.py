"""Limits on the sizes of clusters, from the first k rows."""

from math import ceil, floor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from runs import peer, rondo, show, workload

# A workload, how many of its rows and columns, and k.
Shapes = list[tuple[str, int, int, int]]

SMALL: Shapes = [("plane", 5000, 2, 20), ("blobs16", 4000, 16, 40), ("blobs100", 5000, 32, 10)]
LARGE: Shapes = [("plane", 1_000_000, 2, 100), ("blobs16", 1_000_000, 16, 256)]
BANDS = (0.1, 0.0)  # how far a size may be from the mean, as a share of it


def time_shape(path: Path, rows: int, k: int, beside_peer: bool) -> None:
    for band in BANDS:
        least, most = floor(rows / k * (1 - band)), ceil(rows / k * (1 + band))
        print(f" sizes {least} to {most}")
        ours = rondo(path, k, "--init", "first", "--min-size", least, "--max-size", most)
        show(ours, ours, path.stat().st_size)
        if beside_peer and (run := peer("constrained", f"{least}..{most}", path, k)):
            show(run, ours, path.stat().st_size)


def compare() -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        for shape in SMALL + LARGE:
            name, rows, dim, k = shape
            np.save(path, np.load(workload(name), mmap_mode="r")[:rows, :dim])
            print(f"{name}, {rows} x {dim}, k = {k}")
            time_shape(path, rows, k, shape in SMALL)
