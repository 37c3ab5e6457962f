"""Twenty rounds and a labelling over a grid of shapes, through Python and the command.

Each tool takes all cases in one process of its own: `sweep.py TOOL`.
"""

import json
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import numpy as np
from estimator import best_seconds
from peers import ROUNDS, Rows, super_kmeans
from rounds import TWENTY_ROUNDS
from runs import CACHE, rondo, workload


class Case(NamedTuple):
    rows: int
    dim: int
    k: int
    dtype: str = "float32"
    variant: str = ""  # "weights" or "cosine"

    @property
    def name(self) -> str:
        return f"{self.rows}x{self.dim}-{self.dtype}"


WIDTHS = {1: 10**6, 3: 10**6, 8: 500_000, 16: 400_000, 50: 200_000, 100: 100_000}
WIDTHS |= {768: 30_000, 1536: 15_000, 3072: 8_000}
CASES = [
    *(Case(rows, dim, k) for dim, rows in WIDTHS.items() for k in (2, 16, 200)),
    *(Case(150, 4, 3), Case(150, 100, 8), Case(3_000, 16, 30), Case(3_000, 768, 30)),
    *(Case(50_000, 3, 4096), Case(40_000, 50, 2048), Case(33_000, 8, 16_384)),
    *(Case(10**7, 16, 16), Case(10**6, 100, 30)),
    *(Case(200_000, 50, 50, dtype) for dtype in ("float64", "float16", "uint8")),
    *(Case(200_000, 50, 50, variant=variant) for variant in ("weights", "cosine")),
    *(Case(30_000, 768, 50, variant=variant) for variant in ("weights", "cosine")),
    Case(10**6, 3, 50, variant="weights"),
]
PEERS = ("scikit-learn", "elkan", "intelex", "faiss", "superkmeans")
Calls = tuple[Callable[[], object], Callable[[], object] | None]  # fit, then predict


def weights_of(case: Case) -> Rows | None:
    weights = np.random.default_rng(0).uniform(0.5, 2, case.rows)
    return weights if case.variant == "weights" else None


def estimator_calls(kind: Any, case: Case, rows: Rows, **options: Any) -> Calls:
    model = kind(case.k, init=rows[: case.k], n_init=1, max_iter=ROUNDS, tol=0, **options)
    return partial(model.fit, rows, sample_weight=weights_of(case)), partial(model.predict, rows)


def faiss_calls(case: Case, rows: Rows) -> Calls:
    import faiss

    options = {"max_points_per_centroid": case.rows, "min_points_per_centroid": 1}
    model = faiss.Kmeans(case.dim, case.k, niter=ROUNDS, **options)
    model.cp.spherical = case.variant == "cosine"
    weights = weights_of(case)

    def fit() -> object:
        floats = np.ascontiguousarray(rows, np.float32)
        model.train(floats, weights, floats[: case.k])
        return model.assign(floats)

    return fit, partial(model.assign, rows)


def calls_of(tool: str, case: Case, rows: Rows) -> Calls | None:
    """None where the tool does not do the job. The peers get cosine as rows of length 1."""
    if tool == "rondo":
        from rondo import KMeans

        metric = "cosine" if case.variant == "cosine" else "euclidean"
        return estimator_calls(KMeans, case, rows, metric=metric)
    if case.variant == "cosine":
        rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    if tool == "faiss":
        return faiss_calls(case, rows)
    if tool in ("superkmeans", "intelex") and case.variant == "weights":
        return None
    if tool == "superkmeans":
        return partial(super_kmeans("rounds"), rows, case.k), None
    if tool == "elkan" and case.rows * case.k > 10**8:
        return None  # it keeps a bound for every row and center
    module = __import__("sklearnex.cluster" if tool == "intelex" else "sklearn.cluster")
    algorithm = "elkan" if tool == "elkan" else "lloyd"
    return estimator_calls(module.cluster.KMeans, case, rows, algorithm=algorithm)


def time_tool(tool: str) -> None:
    times = []
    for case in CASES:
        calls = calls_of(tool, case, np.load(CACHE / "workloads" / f"{case.name}.npy"))
        times.append([call and best_seconds(call, patience=0.5) for call in calls or (None, None)])
    print("\n" + json.dumps(times))


def times_of(tool: str) -> Any:
    command = [sys.executable, "-W", "ignore", __file__, tool]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def command_seconds(case: Case) -> float:
    options: list[object] = ["--metric", "cosine"] if case.variant == "cosine" else []
    path = workload(case.name)
    if (weights := weights_of(case)) is not None:
        options = ["--weights", path.with_name("weights.npy")]
        np.save(Path(str(options[1])), weights)
    return rondo(path, case.k, *TWENTY_ROUNDS, *options).seconds


def show(title: str, ours: list[float], peers: dict[str, list[float | None]]) -> None:
    lines = []
    for i, case in enumerate(CASES):
        seconds, tool = min((times[i] or np.inf, tool) for tool, times in peers.items())
        shape = f"{case.name} k = {case.k} {case.variant}"
        lines.append((seconds / ours[i], f"{shape:38}{ours[i] * 1e3:10.2f} ms   {tool}"))
    leads = [lead for lead, _ in lines]
    print(f"{title}: geometric mean {geometric_mean(leads):.2f}x, least {min(leads):.2f}x")
    print(*(f"  {lead:6.2f}x  {line}" for lead, line in sorted(lines)), sep="\n", flush=True)


def compare() -> None:
    command = [command_seconds(case) for case in CASES]
    ours, peers = times_of("rondo"), {tool: times_of(tool) for tool in PEERS}
    fits, labellings = ({n: [row[i] for row in rows] for n, rows in peers.items()} for i in (0, 1))
    show("fit, by the command", command, fits)
    show("fit, in Python", [row[0] for row in ours], fits)
    show("predict, in Python", [row[1] for row in ours], labellings)


if __name__ == "__main__":
    time_tool(sys.argv[1])
