import html
import itertools
import json

import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.inference.fixed.mean_above import MeanAbove
from tailbound.learning.paired_tests import PairedTests, least_promising_z
from tailbound.learning.ranking import with_implied
from tailbound.learning.scores import Scores
from tests.laws import at_most

UNIT = tb.Bounded(0, 1)


def ranked(scores, tail=UNIT, delta=0.05, **options):
    return tb.rank(np.asarray(scores, dtype=float), tail, delta, **{"goal": "max", "independent": True, **options})


def false_wins(ranking, means):
    return any(means[a] <= means[b] for a, beaten in ranking.better_than.items() for b in beaten)


def holm_on_sign_tests(scores, delta):
    """On 0/1 scores, Gaffke's test of a difference is the exact sign test."""
    models = scores.shape[1]
    wins = (scores[:, :, None] > scores[:, None, :]).sum(axis=0)
    p = stats.binom.sf(wins - 1, wins + wins.T, 0.5)
    shown = np.zeros((models, models), dtype=bool)
    while (more := with_implied(shown | (p <= delta / (models * (models - 1) - shown.sum())))).sum() > shown.sum():
        shown = more
    return shown


@pytest.mark.parametrize("seed", range(8))
def test_is_holms_method_on_exact_sign_tests(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random((300, 14)) < np.linspace(0.3, 0.8, 14)
    result = ranked(scores)
    expected = holm_on_sign_tests(scores, 0.9 * 0.05)
    assert [[result.beats(a, b) for b in range(14)] for a in range(14)] == expected.tolist()
    assert result.ranks == {a: (1 + expected[:, a].sum(), 14 - expected[a].sum()) for a in range(14)}
    assert ranked(1 - scores, goal="min").ranks == result.ranks


def test_delta_is_divided_and_the_step_down_returns_some():
    # Six wins and no loss have p = 1/64.
    pair = np.column_stack([np.arange(100) < 56, np.arange(100) < 50])
    assert ranked(pair, delta=2 / 64 / 0.9 * 1.01).beats(0, 1)
    assert not ranked(pair, delta=2 / 64 / 0.9 * 0.99).beats(0, 1)
    with_a_weak_one = np.column_stack([pair, np.zeros(100)])
    assert ranked(with_a_weak_one, delta=4 / 64 / 0.9 * 1.01).beats(0, 1)
    assert not ranked(with_a_weak_one, delta=4 / 64 / 0.9 * 0.99).beats(0, 1)
    own = tb.mean_interval(pair[:, 0], UNIT, 0.05 / 10 / 2, independent=True)
    assert (ranked(pair).intervals[0].low, ranked(pair).intervals[0].high) == pytest.approx((own.low, own.high))


def test_all_holds_at_once_with_ties_and_rare_values():
    # A paired t-test calls the constant model better than its equals whenever they show no ones, which is often.
    rng, runs, wrong, wrong_by_t = np.random.default_rng(0), 120, 0, 0
    means = [0.03, 0.03, 0.03, 0.0301]
    for _ in range(runs):
        scores = np.column_stack([np.full(60, 0.03), rng.random((60, 3)) < means[1:]])
        result = ranked(scores, delta=0.1)
        missed = any(not each.low <= means[model] <= each.high for model, each in result.intervals.items())
        wrong += missed or false_wins(result, means)
        wrong_by_t += not scores[:, 1:].any(axis=0).all()
    assert wrong <= at_most(runs, 0.1) < wrong_by_t


def test_few_exact_tests_are_run(monkeypatch):
    calls, rejects = [], PairedTests.rejects
    monkeypatch.setattr(PairedTests, "rejects", lambda *arguments: calls.append(1) or rejects(*arguments))
    difficulty = np.random.default_rng(0).random((2000, 1))
    assert ranked(difficulty < np.linspace(0.3, 0.7, 30)).separated > 400
    assert len(calls) < 80


@pytest.mark.parametrize("tail", [UNIT, tb.SubGaussian(0.5), tb.SubWeibull(gamma=1, sigma=0.5).within(low=0)])
def test_the_shortcuts_decide_as_the_full_test_would(tail):
    rng = np.random.default_rng(0)
    values = rng.beta(0.5, 2, (12, 700)) * np.linspace(0.6, 1, 12)[:, None]
    tests = PairedTests(Scores.of(list(range(12)), values, "raise"), dict.fromkeys(range(12), tail), "max", -8.0)
    for b, a in itertools.combinations(range(12), 2):
        exact = MeanAbove(tb.summarize(values[a] - values[b]).bins, tail.minus(tail), -8.0).log_p(0.0)
        assert not tests.rejects(a, b, exact - 0.02)
        assert tests.rejects(a, b, exact + 0.02)
        assert exact > -3 or tests.z_scores([a], [b]).item() > least_promising_z(exact)


def test_each_model_has_its_own_assumption():
    rng = np.random.default_rng(0)
    losses = np.column_stack([rng.random(200), 0.3 + rng.random(200), 0.3 + rng.random(200)])
    tails = {0: UNIT, 1: tb.Bounded(0, 2), 2: tb.Bounded(-1000, 2)}
    result = ranked(losses, tails, goal="min")
    assert (result.beats(0, 1), result.beats(0, 2)) == (True, False)
    assert ranked(-losses, [tail.scaled(-1) for tail in tails.values()]).ranks == result.ranks
    assert "for model 2, every value lies between -1000 and 2" in str(result)
    with pytest.raises(tb.TailboundError, match="no assumption for 2"):
        ranked(losses, {0: UNIT, 1: UNIT})


def test_one_model_that_cannot_be_fitted_may_stand_anywhere():
    rng = np.random.default_rng(0)
    losses = np.column_stack([rng.exponential([1, 3], (3000, 2)), np.zeros(3000)])
    result = ranked(losses, tb.Fitted(low=0), goal="min")
    assert result.ranks == {0: (1, 2), 1: (2, 3), 2: (1, 3)}
    assert (list(result.unfitted), result.intervals[2].high) == ([2], np.inf)
    assert result.intervals[0].tail != result.intervals[1].tail
    for text in (str(result), result.to_markdown(), result.to_html(), result.statement()):
        assert "estimated, not guaranteed" in text
        assert "No assumption could be fitted for 2" in text
    assert ranked(losses, tb.Fitted(low=0, high=50), goal="min").ranks == {2: (1, 1), 0: (2, 2), 1: (3, 3)}
    with pytest.raises(tb.TailboundError, match="No model's assumption could be fitted"):
        ranked(losses[:5], tb.Fitted(low=0))
    with pytest.raises(tb.AssumptionViolated, match="model 0: row"):
        ranked(losses, tb.Fitted(low=1))


def test_a_history_is_fitted_in_place_of_the_rows():
    rng = np.random.default_rng(0)
    history, losses = rng.exponential([1, 2], (2000, 2)), rng.exponential([1, 2], (20, 2))
    result = ranked(losses, tb.Fitted(low=0, history=history))
    assert result.intervals[1].tail == tb.Fitted(low=0).tail_for(tb.summarize(history[:, 1]))


def test_dependent_rows_are_refused_in_a_score_or_in_a_lead():
    rng = np.random.default_rng(0)
    noise, wave = rng.random((2000, 2)), np.sin(np.arange(2000) / 40)[:, None]
    with pytest.raises(tb.AssumptionViolated, match="independent=True"):
        ranked(0.5 * noise + 0.2 * (1 + wave), independent=False)
    shared = 0.1 + 0.8 * rng.random((2000, 1))
    with pytest.raises(tb.AssumptionViolated, match="minus"):
        ranked(shared + 0.01 * noise + [0.005, 0] * wave, independent=False)


def test_every_rendering_keeps_names_as_text():
    difficulty = np.random.default_rng(0).random(300)
    names = ["<b>$x$", "a|b"]
    result = tb.rank({names[0]: difficulty < 0.5, names[1]: difficulty < 0.8}, UNIT, goal="max")
    assert str(result).splitlines()[3].split()[:2] == ["1", "a|b"]
    assert "items like these" in result.statement()
    assert r"| 1 | a\|b |" in result.to_markdown()
    assert html.escape(names[0]) in result.to_html()
    assert names[0] not in result._repr_html_()
    assert result.to_pandas()["model"].tolist() == result.to_polars()["model"].to_list() == names[::-1]
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["ranks"] == {"a|b": [1, 1], "<b>$x$": [2, 2]}
    with pytest.raises(tb.TailboundError, match="no model 'c'"):
        result.beats("c", "a|b")


def test_a_circle_of_wins_is_left_out():
    wins = np.zeros((4, 4), dtype=bool)
    wins[[0, 1, 2, 2], [1, 2, 0, 3]] = True
    assert np.argwhere(with_implied(wins)).tolist() == [[0, 3], [1, 3], [2, 3]]
