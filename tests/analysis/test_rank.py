import numpy as np
import pandas as pd
import polars as pl
import pytest

import tailbound as tb
from tailbound.analysis.leaderboard.rank import select

UNIT = tb.Bounded(0, 1)
_rng = np.random.default_rng(0)
WIDE = pd.DataFrame(
    (0.9 * _rng.random((200, 1)) + 0.05 * _rng.random((200, 3)) + [0, 0.045, 0.046]).round(4), columns=["a", "b", "c"]
)
LONG = WIDE.rename_axis("id").reset_index().melt("id", var_name="model", value_name="score")
KEYED = {"column": "score", "pair_on": "id"}


def assert_same(ranking, expected):
    assert ranking.ranks == expected.ranks
    for model, each in expected.intervals.items():
        found = ranking.intervals[model]
        assert (found.low, found.high, found.n) == pytest.approx((each.low, each.high, each.n))


def shuffled(model):
    return LONG[LONG.model == model].drop(columns="model").sample(frac=1, random_state=ord(model))


def test_every_layout_gives_one_ranking(tmp_path):
    expected = tb.rank(WIDE, UNIT)
    assert expected.ranks == {"a": (1, 1), "b": (2, 3), "c": (2, 3)}
    for model in "abc":
        for path in (tmp_path / "files" / f"{model}.csv", tmp_path / "folders" / model / "log.csv"):
            path.parent.mkdir(parents=True, exist_ok=True)
            shuffled(model).to_csv(path, index=False)
    (tmp_path / "files" / "README.md").write_text("Not a model.")
    assert_same(tb.rank(pl.DataFrame(WIDE.to_dict("list")), UNIT), expected)
    assert_same(
        tb.rank({model: WIDE[model].sample(frac=1, random_state=ord(model)) for model in "abc"}, UNIT), expected
    )
    assert_same(tb.rank(LONG.sample(frac=1, random_state=0), UNIT, by="model", pair_on="id"), expected)
    for source in (
        tmp_path / "files",
        tmp_path / "folders",
        str(tmp_path / "folders" / "*" / "log.csv"),
        [tmp_path / "files" / f"{model}.csv" for model in "cab"],
        {model: tmp_path / "folders" / model for model in "abc"},
        {model: shuffled(model) for model in "abc"},
    ):
        assert_same(tb.rank(source, UNIT, **KEYED), expected)
    assert select(tmp_path / "files", UNIT, **KEYED).excess_risk == tb.select_model(WIDE, UNIT).excess_risk


def test_names_that_are_not_text_are_kept():
    assert list(tb.rank(WIDE.set_axis([7, 13, 70], axis=1), {7: UNIT, 13: UNIT, 70: UNIT}).ranks) == [7, 13, 70]


def test_separate_rows_are_never_matched_by_position():
    with pytest.raises(tb.TailboundError, match=r"(?s)never by their order.*pair_on='id'"):
        tb.rank(LONG, UNIT, by="model")
    with pytest.raises(tb.TailboundError, match=r"(?s)two or more models.*by=..., pair_on='id'"):
        tb.rank(LONG, UNIT)


def test_repeated_samples_of_an_item_are_one_unit():
    result = tb.rank(pd.concat([LONG] * 5), UNIT, by="model", **KEYED)
    assert_same(result, tb.rank(WIDE, UNIT))
    assert "same 'id' are one item; 3,000 rows were read" in str(result)
    best = tb.rank(pd.concat([LONG, LONG.assign(score=0)]), UNIT, by="model", per_unit="max", **KEYED)
    assert_same(best, result)
    assert "mean of each item's max score" in best.statement()


def test_repeated_identifiers_are_refused_and_each_remedy_works():
    wide = pd.concat([WIDE.assign(question=[f"q{n}" for n in range(200)])] * 4).sample(frac=1, random_state=0)
    long = wide.assign(id=range(800)).melt(["id", "question"], var_name="model", value_name="score")
    for table, options in ((wide, {}), (long, {"by": "model", **KEYED})):
        with pytest.raises(tb.AssumptionViolated, match=r"(?s)'question' repeat.*unit='question'"):
            tb.rank(table, UNIT, **options)
        assert_same(tb.rank(tb.read(table, unit="question"), UNIT, **options), tb.rank(WIDE, UNIT))
        assert tb.rank(table, UNIT, independent=True, **options).n == 800


def test_numbered_items_are_not_a_model_but_a_student_is():
    with pytest.raises(tb.TailboundError, match=r"(?s)named like an identifier.*pair_on='question'"):
        tb.rank(WIDE.assign(question=np.arange(200) * 3), UNIT)
    with pytest.raises(tb.AssumptionViolated, match=r"(?s)'tokens' is .* not a model.*column="):
        tb.rank(WIDE.assign(tokens=7), UNIT)
    assert "student" in tb.rank(WIDE.rename(columns={"a": "student"}), UNIT).ranks


def test_items_that_a_model_lacks_are_refused_or_counted():
    with pytest.raises(tb.TailboundError, match="unmatched='omit'"):
        tb.rank(LONG[2:], UNIT, by="model", **KEYED)
    result = tb.rank(LONG[2:], UNIT, by="model", unmatched="omit", **KEYED)
    assert_same(result, tb.rank(WIDE[2:], UNIT))
    assert result.remarks == ("Left out, as not scored by every model: 2 items.",)
    gaps = LONG.assign(score=LONG.score.mask(LONG.index < 3))
    assert tb.rank(gaps, UNIT, by="model", nan_policy="omit", **KEYED).omitted == 3
    assert "missing value: 3 rows" in str(
        tb.rank(pd.concat([LONG, gaps]), UNIT, by="model", nan_policy="omit", **KEYED)
    )


def test_a_file_sorted_by_subject_is_told_first_of_its_column():
    subjects = WIDE.iloc[np.argsort(WIDE.a.to_numpy() > 0.45, kind="stable")]
    with pytest.raises(tb.AssumptionViolated) as caught:
        tb.rank(named := subjects.assign(category=np.where(subjects.a > 0.45, "easy", "hard")), UNIT)
    assert caught.value.remedies[0].options == {"strata": "category"}
    assert tb.rank(named, UNIT, strata="category").intervals["a"].estimate == pytest.approx(WIDE.a.mean())
    assert_same(tb.rank(subjects, UNIT, independent=True), tb.rank(WIDE, UNIT))


def test_a_block_must_outlast_the_dependence():
    runs = WIDE.loc[WIDE.index.repeat(10)]
    with pytest.raises(tb.AssumptionViolated, match="least that would do") as caught:
        tb.rank(tb.read(runs, block=2), UNIT)
    result = tb.rank(tb.read(runs, block=100), UNIT)
    assert caught.value.least_block <= 100
    assert (result.n, result.row) == (20, "block")
    assert result.intervals["a"].estimate == pytest.approx(WIDE.a.mean())


def test_a_history_is_read_in_the_tables_layout():
    history = LONG.assign(score=LONG.score * 3)
    result = tb.rank(LONG[LONG.id < 20], tb.Fitted(low=0, history=history), by="model", **KEYED)
    assert result.intervals["b"].tail == tb.fit_tail(WIDE.b * 3, low=0)
    assert not result.guaranteed


def test_the_plot_shows_each_range_of_ranks():
    from matplotlib.figure import Figure

    ax = tb.plot(tb.rank(WIDE, UNIT), Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert [label.get_text() for label in ax.child_axes[0].get_yticklabels()] == ["rank 1", "rank 2-3", "rank 2-3"]
    assert "95%" in ax.get_title()


def test_models_that_a_long_table_numbers_are_found_by_number():
    steps = LONG.assign(model=LONG.model.map({"a": 100, "b": 200, "c": 300}))
    ranking = tb.rank(steps, dict.fromkeys([100, 200, 300], UNIT), by="model", **KEYED)
    assert ranking.beats(100, 300)
    assert not ranking.beats(300, 100)


def test_with_no_assumption_the_remedies_are_python():
    with pytest.raises(tb.AssumptionViolated, match=r"(?s)tail=Bounded\(low, high\).*tail=Fitted\(\)"):
        tb.rank(WIDE)


def test_a_monitor_takes_a_list_of_records():
    from_records, from_frame = (tb.RankMonitor(WIDE.columns, UNIT) for _ in range(2))
    from_records.update(WIDE.to_dict("records"))
    from_frame.update(WIDE)
    assert_same(from_records.ranking, from_frame.ranking)
