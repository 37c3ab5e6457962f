"""The share of each step's CPU time in which only one thread can work; see serial.c.

A step is the difference between a command that has it and one that stops just before it. Splits
that are too few or uneven for many threads do not show here.
"""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from rounds import MAIN
from runs import KMEANS, workload

LABEL_ONLY = ("--init", "first", "--max-iter", 0)


def cpu_seconds(meter: Path, *arguments: object) -> np.ndarray:
    """Serial and in all: the least of three runs, unless a run is long."""
    command = [str(part) for part in (KMEANS, *arguments, "--threads", 2, "--quiet")]
    environment = os.environ | {"LD_PRELOAD": str(meter), "OMP_WAIT_POLICY": "passive"}
    runs: list[list[float]] = []
    while len(runs) < 3 and sum(whole for _, whole in runs) < 2:
        done = subprocess.run(command, env=environment, capture_output=True, check=True)
        runs.append([float(word) for word in done.stderr.split()[-2:]])
    return np.min(runs, axis=0)


def time_steps(meter: Path, path: Path, k: int) -> dict[str, np.ndarray]:
    few, table = meter.with_name("few.npy"), meter.with_name("rows.csv")
    rows = np.load(path, mmap_mode="r")
    np.save(few, rows[:2])
    pl.from_numpy(rows).write_csv(table, float_precision=4)
    started, prepared, parsed = (
        cpu_seconds(meter, source, "-k", 1, *LABEL_ONLY) for source in (few, path, table)
    )
    labelled = cpu_seconds(meter, path, "-k", k, *LABEL_ONLY)
    seeded = cpu_seconds(meter, path, "-k", k, "--max-iter", 0)
    refined = cpu_seconds(meter, path, "-k", k, "--init", "first", "--max-iter", 20, "--tol", 0)
    return {
        "load and prepare .npy": prepared - started,
        "load and prepare CSV": parsed - started,
        "seeding and search": seeded - labelled,
        "a round": (refined - labelled) / 20,
    }


def compare() -> None:
    with TemporaryDirectory() as folder:
        meter, source = Path(folder) / "serial.so", Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", meter], check=True)
        for name, k in MAIN:
            print(f"{name}, k = {k}")
            for step, (serial, whole) in time_steps(meter, workload(name), k).items():
                figures = f"{serial * 1e3:8.2f} of {whole * 1e3:8.1f} ms{serial / whole:9.2%}"
                print(f"  {step:24}{figures}", flush=True)
