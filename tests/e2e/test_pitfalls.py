"""Inputs on which other k-means tools have gone wrong, where the test needs a whole process."""

import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from command import PATIENCE, blobs, command, kmeans, summary, uniform

MB = 10**6

# A child's peak starts at its parent's size, so a small process stands between pytest and it.
MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""


def peak_memory(*arguments):
    measure = [sys.executable, "-c", MEASURE, *command(*arguments, "--quiet")]
    return int(subprocess.check_output(measure, timeout=PATIENCE))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_value_that_is_not_finite_is_located(value):
    rows = blobs(1000, 4)
    rows[16, 1] = value
    np.save("bad.npy", rows)
    np.savetxt("bad.csv", rows, delimiter=",")
    for name, place in [("bad.npy", "row 17"), ("bad.csv", "line 17")]:
        message = kmeans(name, "-k 3 --quiet", status=1).stderr
        assert f"{name}, {place}" in message
        assert "column 2" in message


def test_fewer_distinct_points_than_clusters_is_a_warning():
    np.save("nine.npy", np.repeat(np.arange(9.0), 2)[:, None])
    done = kmeans("nine.npy -k 10 --json --quiet")
    run = json.loads(done.stdout)
    assert (run["inertia"], sorted(run["sizes"])) == (0, [0] + [2] * 9)
    assert "only 9 distinct points" in done.stderr


def test_more_values_than_an_int32_counts():
    rows = np.lib.format.open_memmap("holes.npy", "w+", np.uint8, (2_200_000, 1024))
    rows[-1000:] = 1
    rows.flush()
    run = summary("holes.npy -k 2")
    assert (run["inertia"], sorted(run["sizes"])) == (0, [1000, 2_199_000])


def test_memory_does_not_grow_as_rows_times_clusters():
    np.save("points.npy", uniform(250_000, 2))
    assert peak_memory("points.npy -k 6000 --max-iter 3 -o out") < 200 * MB


def test_threads_share_a_large_table_of_centers():
    rng = np.random.default_rng(3)
    rows = np.lib.format.open_memmap("wide.npy", "w+", np.float32, (2000, 50_000))
    rows[np.arange(2000)[:, None], rng.integers(50_000, size=(2000, 20))] = rng.random((2000, 20))
    rows.flush()
    table = 500 * 50_000 * 8
    fit = "wide.npy -k 500 --init first --max-iter 2 --threads"
    alone, many = peak_memory(fit, 1), peak_memory(fit, 16)
    assert alone < 1.6 * rows.nbytes + 8 * table
    assert many < alone + 2 * table


def test_the_input_is_neither_copied_nor_changed():
    def digest():
        return hashlib.sha1(Path("points.npy").read_bytes()).digest()

    np.save("points.npy", uniform(500_000, 256))
    before = digest()
    assert peak_memory("points.npy -k 100 --max-iter 5 -o out") < 1.6 * 512 * MB
    assert digest() == before
