import numpy as np
import pandas as pd
import pytest

import tailbound as tb
from tailbound.io.samples import read_samples
from tailbound.io.scan import Request, Scan


@pytest.fixture
def orders(write, small_pieces):
    rng = np.random.default_rng(0)
    users = rng.integers(400, size=3000)
    frame = pd.DataFrame({"user": users, "variant": np.array(["A", "B"])[users % 2], "usd": rng.exponential(size=3000)})
    write(frame.to_csv(index=False))
    return frame


def test_a_streamed_file_gives_the_interval_of_its_arrays(write, monkeypatch):
    monkeypatch.setattr("tailbound.io.text.BLOCK_BYTES", 1 << 18)
    rng = np.random.default_rng(1)
    labels = rng.choice(["common", "rare", "rarer"], p=[0.9, 0.09, 0.01], size=120_000)
    frame = pd.DataFrame({"g": labels, "x": rng.exponential(size=len(labels))})
    groups = read_samples(Scan(Request(files=[write(frame.to_csv(index=False))], by="g")))
    tail = tb.SubWeibull(gamma=1, sigma=1)
    for label, values in frame.groupby("g")["x"]:
        (sample,) = groups[label]
        streamed, whole = tb.mean_interval(sample.summary, tail), tb.mean_interval(values, tail)
        assert (streamed.n, streamed.low, streamed.high) == pytest.approx((len(values), whole.low, whole.high), 1e-9)
        assert sample.leading.tolist() == values.tolist()[:50_000]


@pytest.mark.parametrize("per_unit", ["sum", "mean"])
def test_units_match_pandas_in_order_of_first_appearance(orders, read, per_unit):
    groups = read("data.csv", by="variant", unit="user", per_unit=per_unit)
    for label, rows in orders.groupby("variant"):
        assert groups[label] == pytest.approx(rows.groupby("user", sort=False)["usd"].agg(per_unit).tolist())


def test_many_rows_of_few_units_are_pooled_as_they_come(write, read, monkeypatch):
    monkeypatch.setattr("tailbound.io.text.BLOCK_BYTES", 1 << 16)
    assert read(write("u,x\n" + "a,1\nb,2\n" * 100_000), unit="u", per_unit="sum") == [100_000, 200_000]


@pytest.mark.parametrize("thin", [False, True])
def test_blocks_run_across_pieces_within_each_group(orders, read, thin):
    groups = read("data.csv", column="usd", by="variant", block=70, thin=thin)
    for label, values in orders.groupby("variant")["usd"]:
        runs = values.to_numpy()[: len(values) // 70 * 70].reshape(-1, 70)
        assert groups[label] == pytest.approx((runs[:, 0] if thin else runs.mean(axis=1)).tolist())
    assert read.scan.rows_in_no_block == (orders["variant"].value_counts() % 70).sum()


def test_a_block_longer_than_a_group_is_refused(write, read):
    with pytest.raises(tb.TailboundError, match=r"group 'b' has too few rows.*--block"):
        read(write("g,x\na,1\na,2\nb,3\n"), by="g", block=2)


def test_the_support_is_that_of_the_units_value(write, read):
    name = write("u,x\nann,0.1\nann,0.1\nann,0.1\nbo,-1\nbo,1\n")
    assert read(name, unit="u", per_unit="sum", support=(0, 0.3)) == [0.3, 0]
    with pytest.raises(tb.AssumptionViolated, match=r"sum for the unit 'ann' is 0\.3"):
        read(name, unit="u", per_unit="sum", support=(0, 0.2))


def test_a_unit_in_two_groups_can_be_refused(write, read):
    name = write("u,g,x\nann,A,1\nbo,A,2\nbo,B,3\n")
    assert read(name, by="g", unit="u") == {"A": [1, 2], "B": [3]}
    with pytest.raises(tb.TailboundError, match="unit 'bo' is in more than one group"):
        read(name, by="g", unit="u", disjoint_units=True)


@pytest.mark.parametrize("block_bytes", [2048, 1 << 20])
def test_too_many_groups_are_refused(write, read, monkeypatch, block_bytes):
    monkeypatch.setattr("tailbound.io.text.BLOCK_BYTES", block_bytes)
    with pytest.raises(tb.TailboundError, match="over 10,000 groups"):
        read(write("g,x\n" + "".join(f"u{i},1\n" for i in range(40_000))), by="g")


def test_too_many_values_are_refused(orders, read, monkeypatch):
    monkeypatch.setattr("tailbound.io.samples.MOST_VALUES", 1000)
    with pytest.raises(tb.TailboundError, match="at most 1,000"):
        read("data.csv", column="usd")
