"""Whole labellings, beside what the CPU can multiply and read at all; see peak.c."""

import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from estimator import best_seconds
from runs import workload


def machine_peaks() -> list[float]:
    with TemporaryDirectory() as folder:
        program, source = Path(folder) / "peak", Path(__file__).with_suffix(".c")
        flags = ["-O3", "-march=native", "-fopenmp"]
        subprocess.run(["cc", *flags, source, "-o", program], check=True)
        return [float(word) for word in subprocess.check_output(program).split()]


def compare() -> None:
    from rondo import KMeans

    products, bandwidth = machine_peaks()
    print(f"peak: {products / 1e9:.0f} G products and {bandwidth / 1e9:.1f} GB a second")
    for name, k in ("text", 1024), ("text", 4096), ("fashion", 256), ("fashion", 2), ("text", 2):
        rows = np.load(workload(name))
        model = KMeans(k, init="first", max_iter=1).fit(rows)
        seconds = best_seconds(partial(model.predict, rows))
        multiplied, read = rows.size * k / seconds / products, rows.nbytes / seconds / bandwidth
        print(
            f"  labelling {name}, k = {k}: {multiplied:.0%} of the first, {read:.0%} of the second"
        )
