import numpy as np
import pandas as pd
import pytest

from tailbound import TailboundError

VALUES = np.random.default_rng(0).exponential(20, 1500).round(2).tolist()
WRITERS = {
    "csv": lambda frame, name: frame.to_csv(name, index=False),
    "jsonl": lambda frame, name: frame.to_json(name, orient="records", lines=True),
    "parquet": lambda frame, name: frame.to_parquet(name, row_group_size=100),
}


@pytest.fixture(params=[*WRITERS, "frame"])
def saved(request, write, small_pieces):
    def saved(rows):
        frame = pd.DataFrame(rows, columns=["op", "ms"])
        if request.param == "frame":
            return frame
        WRITERS[request.param](frame, f"data.{request.param}")
        return f"data.{request.param}"

    return saved


def rows(count, start=0):
    return [(f"op{index % 7}", value) for index, value in enumerate(VALUES[start : start + count])]


TOTAL = sum(VALUES)
SUMMARIES = {
    "labelled": [*rows(1500), ("Total", TOTAL)],
    "unlabelled": [*rows(1500), ("op1", TOTAL)],
    "sum and mean with no label": [*rows(1500), (None, TOTAL), (None, TOTAL / 1500)],
    "mean with no label": [*rows(20), (None, np.mean(VALUES[:20]))],
    "negative values": [("a", -5), *rows(20), (None, sum(VALUES[:20]) - 5)],
    "lower case": [*rows(1500), ("sum", round(TOTAL))],
    "margin": [*rows(4), ("All", 7)],
    "statistics": [*rows(4), ("Median", 25), ("Max", 41), ("Std dev", 13.3)],
    "suffixes": [*rows(30), ("op_mean", 20), ("op_median", 15), ("op_cv", 0.03)],
    "aggregated": [*rows(12), ("Aggregated", 31)],
    "capitals": [*rows(20), ("TOTAL", sum(VALUES[:20])), *rows(20, 20)],
    "subtotal": [*rows(20), ("Total East", sum(VALUES[:20])), *rows(20, 20)],
    "subtotal of many pieces": [*rows(800), ("East total", sum(VALUES[:800])), *rows(700, 800)],
}


@pytest.mark.parametrize("kind", SUMMARIES)
def test_a_summary_row_is_refused_in_every_format_unless_it_is_data(saved, read, kind):
    source = saved(SUMMARIES[kind])
    with pytest.raises(TailboundError, match=r"(?s)row \d+: .*sum up the others.*summary_rows='data'"):
        read(source, "ms")
    assert len(read(source, "ms", summary_rows="data")) == len(SUMMARIES[kind])


@pytest.mark.parametrize("place", [0, 127, 255, 599, 600])
def test_an_operation_named_sum_is_data_wherever_it_is(saved, read, place):
    table = rows(600)
    table.insert(place, ("sum", 3.5))
    assert len(read(saved(table), "ms")) == 601


def test_a_total_is_found_through_an_expression(saved, read):
    with pytest.raises(TailboundError, match="sum of the rows above"):
        read(saved(SUMMARIES["unlabelled"]), "ms > 60")


def test_totals_that_are_a_group_of_their_own_are_read(read):
    table = {"step": ["parse", "run", "total"] * 5, "ms": [1, 2, 3, 2, 2, 4, 1, 5, 6, 3, 3, 6, 1, 1, 2]}
    assert read(table, by="step")["total"] == [3, 4, 6, 6, 2]
    with pytest.raises(TailboundError, match="labelled 'total'"):
        read(table)


@pytest.mark.parametrize("draw", ["integers", "poisson", "pareto", "signed"])
def test_small_random_tables_are_not_taken_for_totals(read, draw):
    rng = np.random.default_rng(0)
    draws = {
        "integers": lambda size: rng.integers(0, 30, size),
        "poisson": lambda size: rng.poisson(0.5, size),
        "pareto": lambda size: rng.pareto(2, size).round(1),
        "signed": lambda size: rng.integers(-10, 10, size),
    }
    for size in rng.integers(2, 30, 100):
        assert len(read({"x": draws[draw](size)})) == size
