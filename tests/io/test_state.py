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
from tailbound.storage import envelope as state

SAVED = Path(__file__).with_name("saved")
TAIL = tb.SubWeibull(gamma=1, sigma=1, estimated=True).within(low=0)
# Exponential quantiles in a scattered order, which no library's generator can change.
ROWS = -np.log1p(-((np.arange(1, 1001) * 618) % 1009) / 1009)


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


MAKERS = {maker.__name__: maker for maker in (summary, monitor, comparison, policy)}


def carry_on(name, thing):
    if name == "summary":
        result = tb.mean_interval(thing + tb.summarize(ROWS[700:]), TAIL)
    elif name == "policy":
        thing.update("a", 1.0)
        result = thing.certificate()
        return [thing.select(), result.regret, result.means["a"], result.guaranteed]
    else:
        thing.update(ROWS[700:])
        result = thing.interval
    return [result.low, result.estimate, result.high, result.omitted, result.delta, result.guaranteed]


@pytest.mark.parametrize("name", MAKERS)
def test_a_loaded_object_carries_on_identically(name, tmp_path):
    tb.save(MAKERS[name](), tmp_path / "state.json")
    assert carry_on(name, tb.load(tmp_path / "state.json")) == carry_on(name, MAKERS[name]())
    assert [path.name for path in tmp_path.iterdir()] == ["state.json"]


@pytest.mark.parametrize("name", MAKERS)
def test_files_of_format_1_still_open(name):
    assert carry_on(name, tb.load(SAVED / f"{name}-v1.json")) == pytest.approx(carry_on(name, MAKERS[name]()))


def test_a_saved_summary_is_small(tmp_path):
    tb.save(tb.summarize(np.random.default_rng(0).normal(size=2048)), tmp_path / "s")
    assert (tmp_path / "s").stat().st_size < 120_000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace('"delta": 0.01', '"delta": 0.02'), "damaged"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "upgrade"),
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
@given(name=st.sampled_from(list(MAKERS)), place=st.integers(0, 10_000), junk=JUNK)
def test_only_tailbound_errors_come_from_damage_that_passes_the_checksum(name, place, junk, tmp_path_factory):
    document = json.loads((SAVED / f"{name}-v1.json").read_text())
    places = list(slots(document))
    parent, key = places[place % len(places)]
    parent[key] = junk
    document["checksum"] = state._checksum(document["state"])
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps(document))
    with contextlib.suppress(tb.TailboundError):
        assert carry_on(name, tb.load(path))
