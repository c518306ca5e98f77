import contextlib
import json
import math
import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tailbound as tb
from tailbound.inference.comparison.live.experiment import ExperimentMonitor
from tailbound.learning.rank_monitor import RankMonitor
from tailbound.storage import envelope as state
from tailbound.storage.kinds import KINDS

SAVED = Path(__file__).with_name("saved")
TAIL = tb.SubWeibull(gamma=1, sigma=1, estimated=True).within(low=0)
# Exponential quantiles in a scattered order, which no library's generator can change.
ROWS = -np.log1p(-((np.arange(1, 1001) * 618) % 1009) / 1009)
ARMS = ["ab"[row * row % 1009 % 2] for row in range(1000)]


def summary():
    return tb.summarize([*ROWS[:700], math.nan], nan_policy="omit")


def monitor():
    made = tb.Monitor(TAIL, 0.01, side="upper")
    made.update(ROWS[:700])
    return made


def comparison():
    made = tb.ComparisonMonitor((TAIL, tb.NoHeavierThan(stats.expon(scale=2))))
    made.update(a=ROWS[:700], b=ROWS[:333] + 0.5)
    return made


def policy():
    made = tb.UCB(["a", ("b", 1)], TAIL, goal="min")
    made.update("a", ROWS[:700])
    made.update(("b", 1), ROWS[:50] + 0.5)
    made.update("a", 2.0, pull=702)
    return made


def drifting():
    made = tb.Monitor(TAIL, drift=True, horizon=1000)
    made.update(ROWS[:700])
    return made


def quantile():
    made = tb.QuantileMonitor(0.9)
    made.update(ROWS[:700])
    return made


def experiment():
    made = ExperimentMonitor(TAIL, {"a": 0.5, "b": 0.5})
    made.update(ROWS[:700], ARMS[:700])
    return made


def ranks():
    made = RankMonitor(["a", "b"], TAIL, goal="min")
    made.update(np.c_[ROWS, ROWS[::-1] + 0.5][:700])
    return made


MAKERS = {each.__name__: each for each in (summary, monitor, comparison, policy, drifting, quantile, experiment, ranks)}
IN_FORMAT_1 = ["summary", "monitor", "comparison", "policy"]
SAMPLES = [(name, 1) for name in IN_FORMAT_1] + [(name, 2) for name in MAKERS]


def carry_on(name, thing):
    if name == "summary":
        result = tb.mean_interval(thing + tb.summarize(ROWS[700:]), TAIL)
    elif name == "policy":
        thing.update("a", 1.0)
        result = thing.certificate()
        return [thing.select() == "a", result.regret, result.means["a"], result.guaranteed]
    elif name == "ranks":
        thing.update(np.c_[ROWS, ROWS[::-1] + 0.5][700:])
        return [*thing.ranking.ranks["a"], thing.ranking.intervals["b"].low]
    elif name == "experiment":
        thing.update(ROWS[700:], ARMS[700:])
        result = thing.comparisons["b"]
    else:
        thing.update(ROWS[700:])
        result = thing.interval
    return [result.low, result.estimate, result.high, result.omitted, result.delta, result.guaranteed]


@pytest.mark.parametrize("name", MAKERS)
def test_a_loaded_object_carries_on_identically(name, tmp_path):
    tb.save(MAKERS[name](), tmp_path / "state.json")
    assert carry_on(name, tb.load(tmp_path / "state.json")) == carry_on(name, MAKERS[name]())
    assert [path.name for path in tmp_path.iterdir()] == ["state.json"]


@pytest.mark.parametrize(("name", "version"), SAMPLES)
def test_files_of_every_format_still_open(name, version):
    # Format 1 has no list for an arm's first rewards, so its limits are solved to the same tolerance in another way.
    tolerance = 0.02 if (name, version) == ("policy", 1) else 1e-6
    loaded = tb.load(SAVED / f"{name}-v{version}.json")
    assert carry_on(name, loaded) == pytest.approx(carry_on(name, MAKERS[name]()), rel=tolerance)


def test_every_kind_has_a_sample():
    assert {json.loads(path.read_text())["kind"] for path in SAVED.rglob("*-v[23].json")} == set(KINDS)


def test_files_are_written_in_a_format_that_earlier_releases_refuse(tmp_path):
    """They know nothing of a cap."""
    tb.save(tb.Monitor(tb.Capped(1, low=0)), tmp_path / "s")
    assert json.loads((tmp_path / "s").read_text())["version"] == 3


def test_a_file_that_is_held_is_not_replaced(tmp_path):
    path = tmp_path / "s"
    tb.save(summary(), path)
    with state.held(path), pytest.raises(tb.TailboundError, match="in use"):
        tb.save(monitor(), path)
    assert isinstance(tb.load(path), tb.Summary)
    tb.save(monitor(), path)


def test_a_saved_summary_is_small(tmp_path):
    tb.save(tb.summarize(np.random.default_rng(0).normal(size=2048)), tmp_path / "s")
    assert (tmp_path / "s").stat().st_size < 120_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"delta": 0.01', '"delta": 0.02'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 4'), "upgrade"),
        (lambda text: text.replace("Monitor", "Monitos"), "damaged"),
        (lambda text: "a,b\n1,2\n", "not saved state"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_kept(change, message, tmp_path):
    path, text = tmp_path / "state.json", change((SAVED / "monitor-v1.json").read_text())
    path.write_text(text)
    for action in (tb.load, lambda path: tb.save(monitor(), path)):
        with pytest.raises(tb.TailboundError, match=message):
            action(path)
    assert path.read_text() == text


def test_a_failed_write_leaves_the_old_state(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    tb.save(summary(), tmp_path / "s")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(tb.TailboundError, match="No space"):
        tb.save(monitor(), tmp_path / "s")
    assert tb.load(tmp_path / "s").n == 700
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("thing", [tb.Monitor(tb.LogMGF(lambda lam: lam * lam)), tb.UCB([object()], TAIL), [1, 2]])
def test_what_cannot_be_saved_is_refused(thing, tmp_path):
    with pytest.raises(tb.TailboundError, match="saved"):
        tb.save(thing, tmp_path / "s")
    assert not list(tmp_path.iterdir())


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


JUNK = st.recursive(
    st.one_of(st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=12), st.just("AAAAAAAA8D8=")),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=400)
@given(sample=st.sampled_from(SAMPLES), place=st.integers(0, 10_000), junk=JUNK)
def test_only_tailbound_errors_come_from_damage_that_passes_the_checksum(sample, place, junk, tmp_path_factory):
    name, version = sample
    document = json.loads((SAVED / f"{name}-v{version}.json").read_text())
    places = list(slots(document))
    parent, key = places[place % len(places)]
    parent[key] = junk
    document["checksum"] = state._checksum(document["state"])
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps(document))
    with contextlib.suppress(tb.TailboundError):
        assert carry_on(name, tb.load(path))
