"""Labelling new rows with a saved model."""

import gzip
import os
import select
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from command import MB, PATIENCE, blobs, kmeans, peak_memory, read_csv, save_csv, uniform


@pytest.fixture
def model():
    """The rows of t.csv, whose fit is in `out`."""
    rows = blobs(dim=3)
    save_csv("t.csv", rows, "a,b,c")
    kmeans("t.csv -k 8 -o out")
    return rows


def nearest(rows):
    centers = np.load("out/centers.npy")
    return np.argmin([((rows - center) ** 2).sum(axis=1) for center in centers], axis=0)


@pytest.mark.parametrize(
    "options", ["", "--standardize", "--metric cosine", "--metric cosine --standardize"]
)
def test_the_fitted_rows_get_the_fitted_assignments(options):
    rows = blobs(dim=3) * [1, 100, 3]
    save_csv("t.csv", rows, "a,b,c")
    save_csv("shuffled.csv", np.c_[rows[:, ::-1], rows[:, 0]], "c,b,a,extra")
    kmeans("t.csv -k 8 -o out", options)
    expected = Path("out/assignments.csv").read_text()
    assert kmeans("assign out t.csv").stdout == expected
    assert kmeans("assign out/model.h5 shuffled.csv -o -").stdout == expected
    kmeans("assign out t.csv -o labels.npy")
    assert Path("labels.npy").read_bytes() == Path("out/labels.npy").read_bytes()


def test_columns_without_names_go_by_position(points):
    kmeans("points.npy -k 8 --columns 4,2 --assignments csv -o out")
    np.save("features.npy", points[:, [3, 1]])
    np.save("other.npy", points[:, :4])
    expected = Path("out/assignments.csv").read_text()
    for source in ("points.npy", "features.npy", "other.npy --columns 4,2"):
        assert kmeans("assign out", source).stdout == expected
    assert "has 2 columns" in kmeans("assign out other.npy", status=1).stderr


def test_a_missing_column_is_named(model):
    save_csv("new.csv", model, "a,b,z")
    done = kmeans("assign out new.csv", status=1)
    assert ("'c'" in done.stderr, done.stdout) == (True, "")


def test_the_output_is_whole_and_replaces_only_on_request(model):
    Path("labels.csv").write_text("mine")
    Path("bad.csv").write_text("a,b,c\n1,2,3\n4,5,NA\n")
    before = sorted(os.listdir())
    assert "--overwrite" in kmeans("assign out t.csv -o labels.csv", status=1).stderr
    kmeans("assign out t.csv bad.csv -o labels.csv --overwrite", status=1)
    kmeans("assign out t.csv bad.csv -o fresh.npy", status=1)
    for source in ("t.csv", "out/model.h5"):
        assert "input" in kmeans("assign out t.csv --overwrite -o", source, status=2).stderr
    assert (Path("labels.csv").read_text(), sorted(os.listdir())) == ("mine", before)
    kmeans("assign out t.csv -o labels.csv --overwrite")
    assert len(read_csv("labels.csv")) == len(model)


def test_a_damaged_model_is_refused(model):
    assert "no model.h5" in kmeans("assign . t.csv", status=1).stderr
    with h5py.File("out/model.h5", "r+") as file:
        file["positions"][0] = 99
    assert "damaged" in kmeans("assign out t.csv", status=1).stderr


@pytest.mark.parametrize("wrapping", ["plain", "gzip", "utf-16"])
def test_ids_and_line_numbers_hold_across_batches(model, wrapping):
    def save(text):
        data = text.encode("utf-16" if wrapping == "utf-16" else "utf-8")
        Path("new.csv").write_bytes(gzip.compress(data, 1) if wrapping == "gzip" else data)

    rows = blobs(150_000, 3)
    ids = [f"é{i}\n,\U0001f600" for i in range(len(rows))]
    lines = [f'"{name}",{a},{b},{c}\r\n\r\n' for name, (a, b, c) in zip(ids, rows, strict=True)]
    save("id,a,b,c\r\n" + "".join(lines))
    kmeans("assign out new.csv -o labels.csv")
    written = read_csv("labels.csv")
    assert [row["id"] for row in written] == ids
    assert [int(row["cluster"]) for row in written] == nearest(rows).tolist()
    save("id,a,b,c\r\n" + "".join(lines) + "z,1,oops,3")
    message = kmeans("assign out new.csv -o bad.csv", status=1).stderr
    assert f"line {3 * len(rows) + 2}, column 3" in message


@pytest.mark.parametrize("order", ["C", "F"])
def test_arrays_in_batches(model, order):
    rows = np.array(blobs(400_000, 3), order=order)
    np.save("new.npy", rows)
    for source in ("new.npy", "-"):
        with open("new.npy") as file:
            kmeans("assign out", source, "-o labels.npy --overwrite", stdin=file)
        np.testing.assert_array_equal(np.load("labels.npy"), nearest(rows))
    Path("cut.gz").write_bytes(gzip.compress(Path("new.npy").read_bytes()[:-8], 1))
    assert "holds 399999" in kmeans("assign out cut.gz -o bad.npy", status=1).stderr
    rows[350_000, 1] = np.nan
    np.save("new.npy", rows)
    assert "row 350001" in kmeans("assign out new.npy -o bad.npy", status=1).stderr


def test_memory_does_not_grow_with_the_input():
    rows = uniform(10_000, 50)
    save_csv("part.csv", rows)
    kmeans("part.csv -k 4 --max-iter 1 --search none -o out")
    text = Path("part.csv").read_bytes()
    Path("big.csv").write_bytes(text * 20)
    Path("big.gz").write_bytes(gzip.compress(text, 1) * 20)
    np.save("big.npy", np.tile(rows, (100, 1)))
    os.mkdir("shards")
    for number in range(20):
        shutil.copy("part.csv", f"shards/{number}.csv")
    small = peak_memory("assign out part.csv -o labels.csv")
    for source in ("big.csv", "big.gz", "big.npy", "shards", "-"):
        with open("big.csv") as file:
            peak = peak_memory("assign out", source, "-o labels.csv --overwrite", stdin=file)
        assert peak < small + 30 * MB, source


def test_labels_flow_while_the_pipe_is_open(model, start):
    process = start("assign out -", stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def exchange(lines):
        process.stdin.write(b"".join(lines))
        answer = b""
        while answer.count(b"\n") < len(lines):
            assert select.select([process.stdout], [], [], PATIENCE)[0]
            chunk = os.read(process.stdout.fileno(), 1 << 16)
            assert chunk
            answer += chunk
        return answer.splitlines(keepends=True)

    rows = Path("t.csv").read_bytes().splitlines(keepends=True)
    expected = Path("out/assignments.csv").read_bytes().splitlines(keepends=True)
    for part in (slice(0, 300), slice(300, 301), slice(301, 302)):
        assert exchange(rows[part]) == expected[part]
    process.stdin.close()
    assert process.wait(PATIENCE) == 0


def test_a_file_in_an_input_folder_is_never_replaced(model):
    os.mkdir("parts")
    shutil.copy("t.csv", "parts")
    assert "is an input" in kmeans("assign out parts -o parts/t.csv --overwrite", status=2).stderr


def test_private_labels_stay_private(model):
    Path("labels.csv").touch(mode=0o600)
    kmeans("assign out t.csv -o labels.csv --overwrite")
    assert os.stat("labels.csv").st_mode & 0o777 == 0o600
