"""Units, blocks, groups and pairs, against pandas."""

import itertools

import numpy as np
import pandas as pd
import pytest

import tailbound as tb
from tailbound import AssumptionViolated, TailboundError
from tailbound.tables import table
from tailbound.tables.pairs import read_pairs
from tailbound.tables.scan import Column, Scan
from tailbound.tables.shared_units import Apart


@pytest.fixture
def orders(write, small_pieces):
    rng = np.random.default_rng(0)
    users = rng.integers(400, size=1500)
    frame = pd.DataFrame({"user": users, "variant": np.array(["A", "B"])[users % 2], "usd": rng.exponential(size=1500)})
    write(frame.to_csv(index=False))
    return frame


@pytest.mark.parametrize("per_unit", ["sum", "mean", "min", "max"])
def test_units_come_in_order_of_first_rows(orders, read, per_unit):
    groups = read("data.csv", by="variant", unit="user", per_unit=per_unit)
    for label, rows in orders.groupby("variant"):
        assert groups[label] == pytest.approx(rows.groupby("user", sort=False)["usd"].agg(per_unit).tolist())


def test_units_that_spill_to_disk_repeat_to_the_bit(read, monkeypatch):
    monkeypatch.setattr("tailbound.tables.memory.QUERY_BYTES", 60_000_000)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"u": rng.integers(600_000, size=1_200_000), "x": rng.normal(size=1_200_000)})
    first = read(frame, unit="u", per_unit="sum")
    np.testing.assert_allclose(first, frame.groupby("u", sort=False)["x"].sum(), atol=1e-12)
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", 77_777)
    assert read(frame, unit="u", per_unit="sum") == first


def test_a_units_own_rows_are_kept_on_request():
    source = table.read({"u": [1, 2, 1, 3, 1], "x": [5, 6, 7, 8, 9]}, unit="u")
    (batch,) = Scan(source, [Column("x", "all")], by_arrival=True).batches()
    assert (batch.values.tolist(), batch.rows[0].sizes.tolist()) == ([[7, 6, 8]], [3, 1, 1])
    assert batch.rows[0].values.tolist() == [5, 7, 9, 6, 8]


@pytest.mark.parametrize("k", [1, 2, 5])
def test_pass_at_k_is_the_share_of_subsets_with_a_success(read, k):
    tries = [[0] * 5, [1, 0, 0, 0, 0], [0, 1, 1, 0, 0, 0, 1], [1] * 6]
    source = {"u": np.repeat(range(4), list(map(len, tries))), "x": np.concatenate(tries)}
    expected = [np.mean(list(map(any, itertools.combinations(each, k)))) for each in tries]
    assert read(source, "x", unit="u", per_unit=f"pass@{k}") == pytest.approx(expected)


@pytest.mark.parametrize(("x", "message"), [([1, 0, 1], "needs 2 tries.*'b' has 1"), ([1, 0.5, 1], "0 or 1.*'a'")])
def test_pass_at_k_refuses_too_few_tries_and_partial_credit(read, x, message):
    with pytest.raises(TailboundError, match=message):
        read({"u": list("aab"), "x": x}, "x", unit="u", per_unit="pass@2")


def test_identifiers_that_begin_as_numbers_may_go_on_as_text(write, read, small_pieces):
    name = write("u,x\n" + "7,1\n" * 3000 + "007,5\nann,2\n7,1\n")
    assert read(name, "x", unit="u", per_unit="sum") == [3001, 5, 2]
    assert read.scan.report.rows_read == 3003
    keys = np.concatenate([batch.keys[0] for batch in Scan(table.read(name), [Column("x")], keys=["u"]).batches()])
    assert (keys == keys[0]).sum() == 3001


def test_a_unit_may_take_several_columns(read):
    source = {"task": ["a", "b", "a"], "id": [1, 1, 1], "x": [1, 2, 4]}
    assert read(source, "x", unit=["task", "id"], per_unit="sum") == [5, 2]


def test_blocks_run_across_pieces_within_each_group(orders, read):
    groups = read("data.csv", "usd", by="variant", block=70)
    for label, values in orders.groupby("variant")["usd"]:
        runs = values.to_numpy()[: len(values) // 70 * 70].reshape(-1, 70)
        assert groups[label] == pytest.approx(runs.mean(axis=1).tolist())
    assert read.scan.report.rows_in_no_block == (orders["variant"].value_counts() % 70).sum()


def test_a_missing_value_takes_no_place_in_a_block(read):
    assert read({"x": [1, None, 3, 5, 7, 9]}, block=2, omit=True) == [2, 6]


def test_a_block_longer_than_a_group_is_refused(write, read):
    with pytest.raises(TailboundError, match=r"(?s)group 'b' has too few rows.*block="):
        read(write("g,x\na,1\na,2\nb,3\n"), by="g", block=2)


def test_the_support_is_that_of_the_units_value(write, read):
    name = write("u,x\nann,0.1\nann,0.1\nann,0.1\nbo,-1\nbo,1\n")
    assert read(name, unit="u", per_unit="sum", support=(0, 0.3)) == [0.3, 0]
    with pytest.raises(AssumptionViolated, match=r"sum for the unit 'ann' is 0\.3"):
        read(name, unit="u", per_unit="sum", support=(0, 0.2))


def test_a_late_bad_row_is_named_while_units_are_pooled(write, read, small_pieces):
    with pytest.raises(TailboundError, match="row 3002: 'x' is empty"):
        read(write("u,x\n" + "a,1\n" * 3000 + "b,\n"), unit="u", per_unit="sum")


def test_a_unit_in_two_arms_is_refused_or_left_out(read):
    source = {"u": ["ann", "bo", "bo", "cy", "cy"], "g": list("AABBB"), "day": [1, 1, 1, 1, 2], "x": [1, 2, 3, 4, 5]}
    options = {"by": ["g", "day"], "unit": "u", "per_unit": "sum"}
    assert read(source, **options) == {"A/1": [1, 2], "B/1": [3, 4], "B/2": [5]}
    with pytest.raises(TailboundError, match="unit 'bo' is in more than one group"):
        read(source, **options, apart=Apart(("g",)))
    assert read(source, **options, apart=Apart(("g",), policy="omit")) == {"A/1": [1], "B/1": [4], "B/2": [5]}
    assert read.scan.report.shared_units == 1
    with pytest.raises(TailboundError, match="Every unit of the group 'A, 1'"):
        read(source, **options, apart=Apart(("g",), policy="omit"), where="u <> 'ann'")


def test_complete_rows_are_chosen_before_units_are_pooled():
    source = table.read({"u": [1, 1], "a": [1, 2], "b": [10, None]}, unit="u")
    columns = [Column(name, "sum", "omit") for name in "ab"]
    for complete_rows, values in ((False, [[3], [10]]), (True, [[1], [10]])):
        (batch,) = Scan(source, columns, complete_rows=complete_rows).batches()
        assert batch.values.tolist() == values


@pytest.mark.parametrize("by", ["a", ["b", "c"]])
@pytest.mark.parametrize("piece", [4000, 1 << 20])
def test_too_many_groups_are_refused(read, monkeypatch, by, piece):
    monkeypatch.setattr("tailbound.tables.part.PIECE_CELLS", piece)
    every = np.arange(40_000)
    with pytest.raises(TailboundError, match="over 10,000 groups"):
        read({"a": every, "b": every // 200, "c": every % 200, "x": np.ones(40_000)}, "x", by=by)


def pairs(rows, per_unit=None, unit=None, block=None, **options):
    source = table.read(pd.DataFrame(rows, columns=["model", "id", "doc", "x"]), unit=unit, block=block)
    return read_pairs(source, [Column("x", per_unit)], by="model", pair_on="id", **options)


ROWS = [("a", 7, "p", 1), ("a", 5, "q", 2), ("a", 6, "p", 3), ("b", 6, "p", 30), ("b", 7, "p", 10), ("b", 5, "q", 20)]


def test_pairs_are_matched_by_key_and_then_pooled():
    assert pairs(ROWS)[()].groups == [("a",), ("b",)]
    assert pairs(ROWS)[()].values.tolist() == [[[1, 2, 3], [10, 20, 30]]]
    assert pairs(ROWS, "sum", unit="doc")[()].values.tolist() == [[[4, 2], [40, 20]]]
    assert pairs(ROWS, block=2)[()].values.tolist() == [[[1.5], [15]]]
    first, second, third = pairs(ROWS, keys=["doc"])[()].keys[0]
    assert first == third != second
    assert pairs(ROWS, "sum", unit="doc", keys=["doc"])[()].keys[0].tolist() == [first, second]
    within = pairs(ROWS, within="doc")
    assert {label: each.values.tolist() for label, each in within.items()} == {
        ("p",): [[[1, 3], [10, 30]]],
        ("q",): [[[2], [20]]],
    }


def test_a_key_that_a_group_lacks_is_refused_or_counted():
    with pytest.raises(TailboundError, match=r"(?s)group 'b' has no row with id = '5'.*unmatched='omit'"):
        pairs(ROWS[:-1])
    found = pairs(ROWS[:-1], unmatched="omit")[()]
    assert (found.values.tolist(), found.unmatched) == ([[[1, 3], [10, 30]]], 1)


def test_a_key_that_repeats_needs_per_unit():
    rows = [*ROWS, ("b", 5, "q", 40)]
    with pytest.raises(TailboundError, match=r"(?s)id = '5' is in 2 rows of the group 'b'.*per_unit='mean'"):
        pairs(rows)
    assert pairs(rows, "mean")[()].values.tolist() == [[[1, 2, 3], [10, 30, 30]]]


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr("tailbound.tables.pairs.MOST_VALUES", 5)
    with pytest.raises(TailboundError, match="may have 5 values"):
        pairs(ROWS)


def test_totals_of_independent_users_in_a_shuffled_log_pass_the_check_on_order():
    rng = np.random.default_rng(0)
    users = rng.permutation(np.repeat(np.arange(2000), rng.geometric(0.2, 2000)))
    table = tb.read({"user": users, "x": np.ones(len(users))}, unit="user")
    metric = tb.Mean("x", tb.Bounded(0, 100), per_unit="sum")
    assert tb.analyze(table, metric).get().estimate == pytest.approx(len(users) / 2000)


def test_a_trend_over_users_is_still_refused():
    users = np.repeat(np.arange(2000), 3)
    table = tb.read({"user": users, "x": (users / 2000 + np.random.default_rng(0).random(6000)) / 2}, unit="user")
    with pytest.raises(TailboundError, match="are alike"):
        tb.analyze(table, tb.Mean("x", tb.Bounded(0, 1), per_unit="mean"))


def test_too_many_pairs_are_refused_before_the_rest_is_read(write, small_pieces, monkeypatch):
    monkeypatch.setattr("tailbound.tables.pairs.MOST_VALUES", 100)
    name = write("g,id,x\n" + "".join(f"{i % 2},{i // 2},1\n" for i in range(20_000)) + "0,0,never read\n")
    with pytest.raises(TailboundError, match="may have 100 values"):
        read_pairs(tb.read(name), [Column("x")], by="g", pair_on="id")
