"""Choosing k, with scikit-learn's scores as the reference."""

import numpy as np
import pytest
from command import ROOT, blobs, kernels, kmeans, read_csv, result_bytes, summary, uniform
from sklearn.metrics import calinski_harabasz_score, silhouette_score
from sklearn.preprocessing import normalize, scale

SIPU = ROOT.parent / "shared/data/clustering/sipu"


def labels_of(k, options=""):
    kmeans("points.npy -o single --overwrite -k", k, options)
    return np.load("single/labels.npy")


@pytest.mark.parametrize("options", ["", "--standardize", "--metric cosine", "--max-iter 1"])
def test_scores_equal_scikit_learns(points, options):
    cosine = "cosine" in options
    space = normalize(points) if cosine else scale(points) if "stand" in options else points
    for score in summary("points.npy -k 2,7,30", options)["sweep"]["scores"]:
        labels = labels_of(score["k"], options)
        silhouette = silhouette_score(space, labels, metric="cosine" if cosine else "euclidean")
        assert score["silhouette"] == pytest.approx(silhouette, abs=1e-9)
        assert score["calinski_harabasz"] == pytest.approx(calinski_harabasz_score(space, labels))


@pytest.mark.parametrize(("rows", "tolerance"), [(600, 1e-8), (6000, 0.02)])
def test_weights_score_as_repeated_rows(rows, tolerance):
    points, weights = blobs(rows), np.arange(rows) % 4
    np.save("points.npy", points)
    np.save("w.npy", weights)
    repeated = np.repeat(points, weights, axis=0)
    for score in summary("points.npy -k 3,9 --weights w.npy")["sweep"]["scores"]:
        labels = np.repeat(labels_of(score["k"], "--weights w.npy"), weights)
        expected = silhouette_score(repeated, labels)
        assert score["silhouette"] == pytest.approx(expected, abs=tolerance)
        expected = calinski_harabasz_score(repeated, labels)
        assert score["calinski_harabasz"] == pytest.approx(expected)


def test_a_tiny_cluster_stays_in_the_sample():
    rows = np.random.default_rng(5).normal(size=(200_000, 2))
    rows[-3:] += 10_000
    np.save("points.npy", rows)
    sweep = summary("points.npy -k 2,3")["sweep"]
    assert (sweep["suggested"], sweep["silhouette_rows"]) == (2, 2048)
    assert 0.99 < sweep["scores"][0]["silhouette"] < 1


def test_the_suggested_fit_is_written_with_the_scores():
    shops = ROOT / "datasets/shops.csv"
    assert "Suggested: k = 5" in kmeans(shops, "-k 1..8 --standardize -o out").stdout
    scores = read_csv("out/sweep.csv")
    assert [(row["k"], row["suggested"]) for row in scores][3:5] == [("4", "0"), ("5", "1")]
    assert scores[0]["silhouette"] == ""
    swept = result_bytes("out")
    del swept["sweep.csv"]
    run = summary(shops, "-k 5 --standardize -o out --overwrite")
    assert result_bytes("out") == swept
    assert float(scores[4]["inertia"]) == run["inertia"]
    assert "largest k" in kmeans(shops, "-k 2..4 --standardize").stdout


def test_scores_are_the_same_bits_anywhere():
    np.save("points.npy", blobs(20_000, 12))
    fit = "points.npy -k 3,8,150 --max-iter 5 --search none --overwrite"
    kmeans(fit, "--threads 1 -o expected")
    for variant in ["--threads 3", *(f"--kernel {name}" for name in kernels())]:
        kmeans(fit, variant, "-o out")
        assert result_bytes("out") == result_bytes("expected"), variant


def test_more_clusters_than_distinct_points_are_not_suggested():
    np.save("points.npy", np.repeat([0.0, 1, 5], 10))
    sweep = summary("points.npy -k 2..6")["sweep"]
    assert (sweep["suggested"], sweep["weak"]) == (3, False)


@pytest.mark.parametrize(
    ("dim", "metric"),
    [(1, "euclidean"), (2, "euclidean"), (10, "euclidean"), (2, "cosine"), (3, "cosine")],
)
def test_noise_is_weak_evidence(dim, metric):
    np.save("points.npy", uniform(3000, dim) - 0.5)
    assert "is weak" in kmeans("points.npy -k 2..12 --quiet --metric", metric).stderr


@pytest.mark.skipif(not SIPU.exists(), reason=f"{SIPU} is absent")
@pytest.mark.parametrize("name", ["s1", "s2", "a1", "a2", "a3", "dim32", "unbalance"])
def test_the_true_k_of_well_separated_sets(name):
    true_k = len(np.loadtxt(SIPU / f"{name}.centroids.txt"))
    sweep = summary(SIPU / f"{name}.txt.gz", f"-k 2..{true_k + 10}")["sweep"]
    assert (sweep["suggested"], sweep["weak"]) == (true_k, False)
