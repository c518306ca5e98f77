import os
import subprocess
import sys
from pathlib import Path

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import tailbound as tb
from tailbound.tables.collections import summarize
from tailbound.tables.scan import Batch, Column, Scan
from tailbound.tables.table import read as read_table

TAIL = tb.SubWeibull(gamma=1, sigma=1)
LOCAL = {
    "host": "127.0.0.1",
    "dashboard_address": "127.0.0.1:0",
    "scheduler_kwargs": {"dashboard": False},
    "silence_logs": 50,
}
RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"g": RNG.choice(["a", "b", "c"], 40_000), "x": RNG.exponential(size=40_000)})


def assert_same_interval(summary, values):
    ours, expected = tb.mean_interval(summary, TAIL), tb.mean_interval(values, TAIL)
    assert (ours.n, ours.low, ours.high) == pytest.approx((expected.n, expected.low, expected.high), rel=1e-9)


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, **LOCAL) as cluster:
        yield cluster


def dying_once(function, mark):
    """`function`, except that the first worker to call it dies on the spot."""

    def call(*arguments):
        try:
            Path(mark).touch(exist_ok=False)
        except FileExistsError:
            return function(*arguments)
        os._exit(1)

    return call


@pytest.mark.parametrize(
    "collection",
    [
        lambda: da.from_array(FRAME["x"].to_numpy(), chunks=1000),
        lambda: da.from_array(FRAME[["x"]].to_numpy(), chunks=9000),
        lambda: dd.from_pandas(FRAME, npartitions=5)["x"],
        lambda: dd.from_pandas(FRAME, npartitions=1)[["x"]],
    ],
)
def test_a_collection_gives_the_interval_of_its_values(collection):
    assert_same_interval(summarize(collection()), FRAME["x"])


@pytest.mark.parametrize(
    "group",
    [
        lambda frame: frame.groupby("g"),
        lambda frame: frame.groupby("g")["x"],
        lambda frame: frame["x"].groupby(frame["g"]),
        lambda frame: frame.astype({"g": pd.CategoricalDtype(list("abcd"))}).groupby("g", observed=False)["x"],
        lambda frame: dd.concat([frame, frame[frame["x"] < 0]]).groupby("g")["x"],
    ],
)
def test_a_grouped_collection_gives_a_summary_for_each_label(group):
    summaries = summarize(group(dd.from_pandas(FRAME, npartitions=5)))
    assert sorted(summaries) == ["a", "b", "c"]
    for label, values in FRAME.groupby("g")["x"]:
        assert_same_interval(summaries[label], values)


def test_missing_values_are_dropped_only_on_request():
    frame = dd.from_pandas(pd.DataFrame({"g": list("aabb"), "x": [1, 2, 3, None]}), npartitions=2)
    with pytest.raises(tb.TailboundError, match="partition 1 of x: row 1"):
        summarize(frame["x"])
    with pytest.raises(tb.TailboundError, match="group 'b'"):
        summarize(frame.groupby("g"))
    assert summarize(frame["x"], nan_policy="omit").omitted == 1
    assert summarize(frame.groupby("g"), nan_policy="omit")["b"].omitted == 1


def test_rows_with_no_label_are_not_lost_in_silence():
    frame = dd.from_pandas(pd.DataFrame({"g": [1, 1, None], "x": [1, 2, 3]}), npartitions=2)
    with pytest.raises(tb.TailboundError, match="group is missing in 1 of the rows"):
        summarize(frame.groupby("g"))
    assert sum(summarize(frame.groupby("g", dropna=False)).values()).n == 3


@pytest.mark.parametrize(
    "collection",
    [
        lambda frame: frame,
        lambda frame: frame["g"],
        lambda frame: frame.assign(y=1).groupby("g"),
        lambda frame: frame.groupby("x")["g"],
        lambda frame: frame["x"].sum(),
        lambda frame: da.ones((4, 3)),
    ],
)
def test_what_is_not_one_column_of_numbers_is_refused(collection):
    with pytest.raises(tb.TailboundError):
        summarize(collection(dd.from_pandas(FRAME[:10], npartitions=2)))


def test_data_in_memory_import_no_dask_and_no_file_library():
    code = "import sys, tailbound as tb; tb.summarize([1]); print({'dask', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_worker_that_dies_does_not_change_the_interval(cluster, tmp_path):
    values = da.from_array(FRAME["x"].to_numpy(), chunks=2000)
    fatal = values[30_000:].map_blocks(dying_once(np.copy, tmp_path / "died"), meta=np.zeros(0))
    with Client(cluster):
        summary = summarize(da.concatenate([values[:30_000], fatal]))
    assert (tmp_path / "died").exists()
    assert_same_interval(summary, FRAME["x"])


@pytest.mark.parametrize("name", ["data.csv", "data.parquet"])
def test_files_are_read_on_a_cluster_whose_worker_dies(cluster, write, monkeypatch, tmp_path, name):
    monkeypatch.setattr("tailbound.tables.formats.text.BLOCK_BYTES", 1 << 16)
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", 8000)
    FRAME.to_csv("data.csv", index=False)
    FRAME.to_parquet("data.parquet", row_group_size=4000)
    scan = Scan(read_table(name, scheduler=cluster.scheduler_address), [Column("x")], by="g")
    results = list(scan.map(dying_once(Batch.split, tmp_path / "died")))
    assert (tmp_path / "died").exists()
    for label, values in FRAME.groupby("g")["x"]:
        assert np.concatenate([groups[label,][0] for groups in results]).tolist() == values.tolist()


def test_a_cluster_gives_the_units_and_the_errors_of_home(cluster, write, read):
    options = {"unit": "g", "per_unit": "sum", "where": "x > 1"}
    assert read(FRAME, "x", scheduler=cluster.scheduler_address, **options) == read(FRAME, "x", **options)
    with pytest.raises(tb.TailboundError, match=r"(?s)row 3: 'x' is '12 ms'.*where="):
        read(write("x\n1\n12 ms\n"), scheduler=cluster.scheduler_address)


def test_a_scheduler_with_no_workers_says_so(read, monkeypatch):
    monkeypatch.setattr("tailbound.tables.workers.WAIT_SECONDS", 1)
    with LocalCluster(n_workers=0, **LOCAL) as idle, pytest.raises(tb.TailboundError, match="has no workers"):
        read(FRAME, "x", scheduler=idle.scheduler_address)
