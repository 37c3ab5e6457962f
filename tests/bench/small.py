"""The whole command on 150 rows, beside a Python script that does the same with scikit-learn."""

import re
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
from runs import KMEANS
from sklearn.datasets import load_iris

# The least that does the job: it needs no pandas, and writes only the labels and centers.
SCRIPT = """import os, sys
import numpy as np
from sklearn.cluster import KMeans

model = KMeans(3, random_state=0).fit(np.loadtxt("iris.csv", delimiter=",", skiprows=1))
print(np.bincount(model.labels_), model.cluster_centers_, f"Inertia {model.inertia_};")
if "-o" in sys.argv:
    os.makedirs("theirs", exist_ok=True)
    np.save("theirs/labels.npy", model.labels_)
    np.save("theirs/centers.npy", model.cluster_centers_)
"""


def time_process(command: list[str], folder: str, repeats: int) -> tuple[float, float]:
    """The median seconds from start to exit, and the inertia that it printed."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        seconds.append(time.perf_counter() - start)
    return median(seconds), float(re.findall(r"Inertia (.*?);", done.stdout)[0])


def compare() -> None:
    with TemporaryDirectory() as folder:
        table = Path(folder, "iris.csv")
        np.savetxt(table, load_iris().data, "%g", ",", header="a,b,c,d", comments="")
        print("iris, 150 x 4 as CSV, k = 3")
        for title, options in ("printing", []), ("writing", ["-o", "ours", "--overwrite"]):
            ours, inertia = time_process([str(KMEANS), "iris.csv", "-k3", *options], folder, 51)
            theirs, to_beat = time_process([sys.executable, "-c", SCRIPT, *options], folder, 5)
            assert inertia <= to_beat * (1 + 1e-9)
            print(
                f"  {title:10}{ours * 1e3:7.1f} ms   scikit-learn{theirs * 1e3:7.0f} ms"
                f"{theirs / ours:7.0f}x"
            )
