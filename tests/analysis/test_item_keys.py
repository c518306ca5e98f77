"""Keys that do not name the items."""

import numpy as np
import pandas as pd
import pytest

import tailbound as tb

UNIT = tb.Bounded(0, 1)


def scores(column, values, alike=False):
    """Two models on 100 ids, for each of `values`; with `alike`, an id's rows have one score."""
    index = pd.MultiIndex.from_product([["a", "b"], values, range(100)], names=["model", column, "doc_id"])
    draws = np.random.default_rng(0).integers(0, 2, (2, 1 if alike else len(values), 100))
    return pd.DataFrame({"right": np.broadcast_to(draws, (2, len(values), 100)).ravel()}, index).reset_index()


def ranked(table, pair_on, **options):
    return tb.rank(table, UNIT, column="right", by="model", pair_on=pair_on, **options)


@pytest.mark.parametrize(("column", "values"), [("task", [1, 1, 2]), ("exam", ["law", "art"])])
def test_a_key_that_starts_again_is_refused_and_both_remedies_work(column, values):
    long = scores(column, values)
    with pytest.raises(tb.TailboundError, match=f"differ in '{column}'") as caught:
        ranked(long, "doc_id")
    assert ranked(long, caught.value.remedies[0].options["pair_on"]).n == 200
    assert ranked(tb.read(long, unit="doc_id"), "doc_id").n == 100
    wide = long.pivot_table("right", [column, "doc_id"], "model").reset_index()
    with pytest.raises(tb.TailboundError, match=f"differ in '{column}'"):
        tb.rank(wide, UNIT, column=["a", "b"], pair_on="doc_id")


def test_samples_that_differ_in_their_answers_are_one_item():
    long = scores("epoch", [1, 2, 3])
    long["finish"] = np.random.default_rng(1).choice(["stop", "length"], len(long))
    assert ranked(long, "doc_id").n == 100


def test_a_key_may_not_split_the_samples_of_an_item():
    with pytest.raises(tb.AssumptionViolated, match="'epoch' in the key"):
        ranked(scores("epoch", [1, 2, 3]), ["doc_id", "epoch"])
    alike = scores("draw", [1, 2, 3], alike=True)
    with pytest.raises(tb.AssumptionViolated, match="'doc_id'"):
        ranked(alike, ["doc_id", "draw"])
    with pytest.raises(tb.AssumptionViolated, match="'doc_id'"):
        tb.analyze(alike, tb.Mean("right", UNIT), by="model", baseline="a", pair_on=["doc_id", "draw"])


def test_a_paired_comparison_refuses_the_same_keys():
    def compared(table, pair_on):
        return tb.analyze(
            table, tb.Mean("right", UNIT, per_unit="mean"), by="model", baseline="a", pair_on=pair_on
        ).get()

    tasks = scores("task", ["law", "art"])
    with pytest.raises(tb.TailboundError, match="differ in 'task'"):
        compared(tasks, "doc_id")
    assert compared(tasks, ["task", "doc_id"]).n_a == 200
    assert compared(tb.read(tasks, unit="doc_id"), "doc_id").n_a == 100
    with pytest.raises(tb.AssumptionViolated, match="'epoch' in the key"):
        compared(scores("epoch", [1, 2]), ["doc_id", "epoch"])
