import os

import numpy as np
import pytest

import tailbound as tb
from tailbound.core import parallel


@pytest.fixture(autouse=True)
def always_fork(monkeypatch):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    monkeypatch.setattr(parallel, "_may_fork", lambda: True)
    monkeypatch.setattr(parallel, "_SECONDS_ALONE", 0)
    monkeypatch.setattr(parallel, "_SECONDS_WORTH_SHARING", 0)


def test_outcomes_keep_their_order_and_come_from_other_processes():
    numbers, processes = zip(*parallel.on_every_core(lambda number: (number, os.getpid()), range(100)), strict=True)
    assert numbers == tuple(range(100))
    assert processes[-1] != os.getpid()


def test_what_does_not_pickle_is_done_here_and_the_first_error_is_raised():
    assert [each() for each in parallel.on_every_core(lambda number: lambda: number, range(50))] == list(range(50))
    with pytest.raises(KeyError, match="40"):
        list(parallel.on_every_core(dict.fromkeys(range(40)).__getitem__, range(50)))


def test_a_readout_is_the_same_on_one_core(monkeypatch):
    rng = np.random.default_rng(0)
    table = {
        "arm": rng.choice(["A", "B"], 6000),
        "shop": rng.integers(20, size=6000),
        "usd": rng.exponential(size=6000),
    }
    metric, design = tb.Mean("usd", require_above=-1), {"by": "arm", "baseline": "A", "segment": "shop"}
    shared = tb.analyze(table, metric, **design).to_dict()
    monkeypatch.setattr(parallel, "_may_fork", lambda: False)
    assert shared == tb.analyze(table, metric, **design).to_dict()
