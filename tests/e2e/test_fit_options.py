"""Weights, scaling, the cosine metric, sampling, and starting from a model."""

import json
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import blobs, kmeans, read_csv, save_csv, summary


def test_weights_from_a_column_or_a_file_are_the_same(points):
    weights = np.arange(len(points)) % 4
    joined = np.insert(points, 1, weights, axis=1)
    save_csv("t.csv", joined, "a,w,b,c,d,e")
    np.save("joined.npy", joined)
    save_csv("w.csv", weights, "weight")
    fit = "-k 8 --tol 0 --overwrite -o out"
    expected = summary("points.npy --weights w.csv", fit)
    centers, labels = np.load("out/centers.npy"), np.load("out/labels.npy")
    means = [np.average(points[labels == c], 0, weights[labels == c]) for c in range(8)]
    np.testing.assert_allclose(centers, means)
    for source in ("t.csv --weights w", "joined.npy --weights 2"):
        run = summary(source, fit)
        assert (run["d"], run["inertia"], run["weighted"]) == (5, expected["inertia"], True)
        np.testing.assert_array_equal(np.load("out/centers.npy"), centers)


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1, 2], "3 rows"), ([[1, 2]] * 3, "3 by 2"), ([1, -1, 1], "row 2"), ([0, 0, 0], "every")],
)
def test_bad_weights(weights, cause):
    np.save("points.npy", [1.0, 2, 4])
    np.save("w.npy", weights)
    assert cause in kmeans("points.npy -k 2 --weights w.npy", status=1).stderr


def test_a_row_without_weight_is_labelled_but_moves_nothing():
    Path("t.csv").write_text("x,w\n1000,0\n0,1\n10,1\n")
    kmeans("t.csv -k 2 --weights w -o out")
    assert np.load("out/centers.npy")[np.load("out/labels.npy"), 0].tolist() == [10, 0, 10]


def test_the_table_goes_by_weight():
    Path("t.csv").write_text("x,w\n0,1\n100,4\n2,3\n")
    table = kmeans("t.csv -k 2 --weights w --init first").stdout.splitlines()
    assert table[1].split() == ["0", "2", "50.0%", "0.866", "1.5"]


def test_the_table_and_the_warning_under_cosine():
    np.save("points.npy", [[2.0, 0], [0, 1], [4, 0]])
    assert "0.2546" in kmeans("points.npy -k 1 --metric cosine").stdout  # 1 - sqrt(5) / 3
    assert "only 2 distinct directions" in kmeans("points.npy -k 3 --metric cosine").stderr


def test_the_model_remembers_the_scaling():
    rows = blobs() * [1, 1e3, 1e-3, 5, 1] + 7
    np.save("points.npy", rows)
    kmeans("points.npy -k 8 --standardize --tol 0 -o out")
    centers, labels = np.load("out/centers.npy"), np.load("out/labels.npy")
    np.testing.assert_allclose(centers, [rows[labels == c].mean(axis=0) for c in range(8)])
    with h5py.File("out/model.h5") as model:
        np.testing.assert_allclose(model["offset"], rows.mean(axis=0))
        np.testing.assert_allclose(model["factor"], 1 / rows.std(axis=0))
        np.testing.assert_allclose(model["centers"], (centers - rows.mean(0)) / rows.std(0))
        np.testing.assert_array_equal(model["input_centers"], centers)


@pytest.mark.parametrize("option", ["fit-sample", "batch-size"])
def test_sampling_is_announced_and_all_rows_count(points, option):
    done = kmeans(f"points.npy -k 8 --{option} 300 -o out --json")
    run = json.loads(done.stdout)
    assert "sample" in done.stderr
    assert run[option.replace("-", "_")] == 300
    squares = ((points[:, None] - np.load("out/centers.npy")) ** 2).sum(axis=2)
    np.testing.assert_array_equal(np.load("out/labels.npy"), squares.argmin(axis=1))
    assert run["inertia"] == pytest.approx(squares.min(axis=1).sum(), rel=1e-12)


@pytest.mark.parametrize(
    ("options", "searches"),
    [
        ("", True),
        ("--search none", False),
        ("--init kmeans++", False),
        ("--init k-means++", False),
        ("--init two-level", False),
        ("--init first --search 2", True),
    ],
)
def test_search_is_the_default_unless_a_start_is_named(points, options, searches):
    kmeans("points.npy -k 8 -o out", options)
    assert any(row["phase"] == "search" for row in read_csv("out/trace.csv")) == searches


@pytest.mark.parametrize("columns", ["", "--columns c,a,b"])
def test_a_model_keeps_its_cluster_numbers_whatever_the_column_order(columns):
    rows = blobs(dim=3) * [1, 50, 2]
    save_csv("old.csv", rows, "a,b,c")
    save_csv("new.csv", np.c_[rows[::-1, ::-1], rows[:, 0]], "c,b,a,extra")
    kmeans("old.csv -k 8 --standardize --tol 0 -o old")
    assert summary("new.csv --init old -o new", columns)["k"] == 8
    np.testing.assert_array_equal(np.load("new/labels.npy")[::-1], np.load("old/labels.npy"))


def test_a_model_passes_on_its_metric_and_scaling(points):
    kmeans("points.npy -k 3 --metric cosine --standardize -o old")
    for options, space in [
        ("old", ("cosine", True)),
        ("old --metric euclidean", ("euclidean", True)),
        ("old/centers.npy", ("euclidean", False)),
    ]:
        run = summary("points.npy --init", options)
        assert (run["metric"], run["standardize"]) == space
