"""The default fit: its time beside scikit-learn's default, and the clusters that it finds."""

import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from restarts import best_of_ten
from rounds import MAIN
from runs import ROOT, kmeans, peer, rondo, show, workload

SIPU = ROOT.parent / "shared" / "data" / "clustering" / "sipu"
SEEDS = 20


def compare() -> None:
    leads = []
    for name, k in MAIN:
        path, bar = workload(name), best_of_ten(name, k)
        ours, theirs = rondo(path, k), peer("scikit-learn", "0", path, k)
        assert theirs
        print(f"{name}, k = {k}: inertia {ours.inertia / bar - 1:+.3%} on the best of ten restarts")
        show(ours, ours, path.stat().st_size)
        show(theirs, ours, path.stat().st_size)
        leads.append(theirs.seconds / ours.seconds)
    print(f"geometric mean {geometric_mean(leads):.1f}x, least {min(leads):.1f}x")


def beside_bkmeans() -> None:
    """Only where bkmeans ends within a minute or so."""
    for name, k in [("fashion", 10), ("far-groups", 16)]:
        path = workload(name)
        ours = rondo(path, k)
        print(f"{name}, k = {k}")
        for run in filter(None, (ours, peer("bkmeans", "0", path, k))):
            show(run, ours, path.stat().st_size)


def centroid_index(found: np.ndarray, truth: np.ndarray) -> int:
    """How many centers are misplaced: those of one set that none of the other is nearest to."""
    distances = ((found[:, None] - truth[None]) ** 2).sum(axis=2)
    return max(len(truth) - len(set(distances.argmin(axis))) for axis in (0, 1))


def true_clusters() -> None:
    from bkmeans import BKMeans

    if not SIPU.exists():
        print(f"skipped: the sets of Fränti and Sieranoja are not in {SIPU}")
        return
    print(f"{'':10}{'found':>8}{'ms':>8}{'bkmeans found':>16}{'ms':>8}{'inertia ratio':>16}")
    for file in sorted(SIPU.glob("*.centroids.txt")):
        name, truth = file.name.split(".")[0], np.loadtxt(file)
        path = SIPU / f"{name}.txt.gz"
        ours, theirs = [], []
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(SEEDS):
                options = ("-k", len(truth), "--seed", seed, "-o", folder, "--overwrite")
                report = kmeans(path, *options)[0]
                found = centroid_index(np.load(Path(folder) / "centers.npy"), truth) == 0
                ours.append((found, report["seconds"]["fit"], report["inertia"]))
        rows = np.loadtxt(path)
        for seed in range(SEEDS if len(rows) < 50_000 else 3):
            start = time.perf_counter()
            model = BKMeans(n_clusters=len(truth), random_state=seed).fit(rows)
            seconds = time.perf_counter() - start
            found = centroid_index(model.cluster_centers_, truth) == 0
            theirs.append((found, seconds, model.inertia_))
        a, b = np.mean(ours, axis=0), np.mean(theirs, axis=0)
        print(
            f"{name:10}{a[0]:8.0%}{a[1] * 1e3:8.1f}{b[0]:16.0%}{b[1] * 1e3:8.1f}"
            f"{a[2] / b[2]:16.5f}",
            flush=True,
        )
