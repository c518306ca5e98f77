import numpy as np
import pytest
from scipy import stats

import tailbound as tb
from tailbound.guards.similarity import rows_alike_within
from tailbound.guards.split import check_split, checked_shares


def keyed(rng, keys, rows, share):
    """Shuffled rows in which the key explains this share of the variance."""
    values = rng.normal(size=(keys, 1)) * share**0.5 + rng.normal(size=(keys, rows)) * (1 - share) ** 0.5
    order = rng.permutation(keys * rows)
    return np.arange(1, keys + 1, dtype=np.uint64).repeat(rows)[order], values.ravel()[order]


@pytest.mark.parametrize(("keys", "rows", "share"), [(100, 50, 0.05), (5, 5, 0.95), (30_000, 2, 0.2), (8, 9000, 0.1)])
def test_rows_that_share_a_key_and_an_effect_are_alike(keys, rows, share):
    found = rows_alike_within(*keyed(np.random.default_rng(0), keys, rows, share))
    assert (found.keys, found.rows) == (keys, keys * rows)
    assert share / 3 < found.correlation < 2 * share


def test_keys_that_explain_nothing_pass():
    # At a true rate of one in a thousand, more than 4 of 600 has a chance of 4 in 10,000.
    rng = np.random.default_rng(1)
    samples = [keyed(rng, 30, 4, 0) for _ in range(300)]
    assert sum(bool(rows_alike_within(keys, y)) for keys, x in samples for y in (x, 1.0 * (x > 2))) <= 4


def test_null_keys_missing_values_and_unique_keys_show_nothing():
    keys, values = np.append(np.zeros(50), np.arange(1, 51)).astype(np.uint64), np.arange(100.0)
    assert rows_alike_within(keys, values) is None
    assert rows_alike_within(keys + np.uint64(1), values)
    assert rows_alike_within(keys + np.uint64(1), np.full(100, np.nan)) is None


def refused(counts, shares, false_alarm):
    try:
        check_split(counts, shares, false_alarm)
    except tb.AssumptionViolated:
        return True
    return False


@pytest.mark.parametrize("share", [0.5, 0.1])
def test_two_arms_are_refused_with_nearly_the_stated_chance(share):
    counts = [k for k in range(2001) if refused({"a": k, "b": 2000 - k}, {"a": share, "b": 1 - share}, 0.01)]
    assert 0.007 < stats.binom.pmf(counts, 2000, share).sum() <= 0.01


def test_three_arms_share_the_chance():
    splits = [(i, j, 60 - i - j) for i in range(61) for j in range(61 - i)]
    counts = [each for each in splits if refused(dict(enumerate(each)), dict.fromkeys(range(3), 1), 0.1)]
    assert 0.05 < stats.multinomial.pmf(counts, 60, [1 / 3] * 3).sum() <= 0.1


def test_an_arm_with_no_rows_counts_and_one_with_no_share_is_an_error():
    assert refused({"a": 100}, {"a": 1, "b": 1}, 1e-6)
    assert not refused({}, {"a": 1, "b": 1}, 1e-6)
    with pytest.raises(tb.TailboundError, match="no share to 'c'"):
        check_split({"c": 1}, {"a": 1, "b": 1})


@pytest.mark.parametrize("split", [{"a": 1}, {"a": 1, "b": 0}, {"a": 1, "b": "x"}, [0.5, 0.5]])
def test_bad_shares_are_refused(split):
    with pytest.raises(tb.TailboundError, match="must be"):
        checked_shares(split)
