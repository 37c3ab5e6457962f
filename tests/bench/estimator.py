"""rondo.KMeans beside the command, scikit-learn and faiss, in one process."""

import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from runs import KMEANS, rondo, workload

sys.path.insert(0, str(KMEANS.parents[1] / "python"))

SHAPES = [("plane", 20), ("patches", 256), ("fashion", 10), ("fashion", 256), ("text", 1024)]


def best_seconds(call: Callable[[], object], repeats: int = 1, patience: float = 2) -> float:
    """For one call: the best of five runs, or of as many as start within `patience` seconds."""
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < patience:
        start = time.perf_counter()
        for _ in range(repeats):
            call()
        runs.append(time.perf_counter() - start)
    return min(runs) / repeats


def show(title: str, ours: float, peers: dict[str, float]) -> None:
    ratios = "".join(f"   {name} {seconds / ours:6.2f}x" for name, seconds in peers.items())
    print(f"  {title:12}{ours * 1e3:11.4f} ms{ratios}", flush=True)


def time_small_fit() -> None:
    from rondo import KMeans
    from sklearn import cluster, datasets

    rows = datasets.load_iris().data
    for k in (3, 8):
        print(f"iris, 150 x 4, k = {k}")
        ours, theirs = (kind(k, random_state=0).fit(rows) for kind in (KMeans, cluster.KMeans))
        assert ours.inertia_ <= theirs.inertia_ * (1 + 1e-9)
        peers = {"scikit-learn": best_seconds(partial(theirs.fit, rows), 100)}
        show("fit", best_seconds(partial(ours.fit, rows), 100), peers)


def time_shape(name: str, k: int) -> None:
    import faiss
    from rondo import KMeans
    from sklearn import cluster

    path = workload(name)
    rows = np.asarray(np.load(path, mmap_mode="r"))
    print(f"{name}, {len(rows)} x {rows.shape[1]}, k = {k}")
    ours = KMeans(k, init="first", max_iter=20, tol=0)
    command = rondo(path, k, "--init", "first", "--max-iter", 20, "--tol", 0)
    show("fit", best_seconds(partial(ours.fit, rows)), {"command": command.seconds})
    assert ours.inertia_ == command.inertia

    theirs = cluster.KMeans(k, init=rows[:k], max_iter=1).fit(rows[: 2 * k])
    theirs.cluster_centers_ = ours.cluster_centers_.copy()
    index = faiss.IndexFlatL2(rows.shape[1])
    index.add(theirs.cluster_centers_)
    peers = {"scikit-learn": theirs.predict, "faiss": partial(index.search, k=1)}
    assert np.array_equal(ours.predict(rows), ours.labels_)
    for labels in theirs.predict(rows), index.search(rows, 1)[1].ravel():
        assert np.mean(labels == ours.labels_) > 0.999  # the peers round to float32
    for title, batch, repeats in ("predict all", rows, 1), ("predict one", rows[-1:], 1000):
        seconds = best_seconds(partial(ours.predict, batch), repeats)
        show(
            title, seconds, {n: best_seconds(partial(f, batch), repeats) for n, f in peers.items()}
        )


def compare() -> None:
    time_small_fit()
    for shape in SHAPES:
        time_shape(*shape)
