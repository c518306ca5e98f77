import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tailbound as tb
from tailbound.assumptions import tail_from_dict
from tests.laws import ASSUMPTIONS


@pytest.mark.parametrize("name", [name for name in ASSUMPTIONS if name != "logmgf"])
def test_flags_and_records_read_back(name):
    tail = ASSUMPTIONS[name][0].scaled(1 / 3).as_estimate()
    text = tail.flags.removeprefix("--tail ").replace(" --low ", ",low=")
    assert "estimated=true" in text
    assert tb.parse_tail(text).to_dict() == tail_from_dict(tail.to_dict()).to_dict() == tail.to_dict()


def test_an_assumption_in_the_users_terms():
    assert tb.parse_tail("rare:distance=950,one_in=10000").survival(950) == pytest.approx(1e-4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gauss:sigma=1", "subgaussian"),
        ("subweibull:sigma=1", "takes the parameters"),
        ("subgaussian:sigma=1,sigma=2", "once"),
        ("subgaussian:sigma=wide", "sigma must be a number"),
        ("subgaussian:sigma=1,estimated=maybe", "estimated must be"),
        ("noheavierthan:distribution=describe", "name of a distribution"),
    ],
)
def test_bad_text_says_what_is_wrong(text, message):
    with pytest.raises(tb.TailboundError, match=message):
        tb.parse_tail(text)


KINDS = {
    "bounded": "low high",
    "boundednoise": "radius",
    "subgaussian": "sigma",
    "subgamma": "variance scale",
    "subweibull": "gamma sigma c",
    "twosided": "below below_scale above above_scale gamma",
    "finitevariance": "variance",
    "rare": "distance one_in gamma",
    "noheavierthan:distribution=gamma,": "a scale",
}
VALUES = st.one_of(st.floats().map(repr), st.floats(0.01, 100).map(repr), st.sampled_from(["true", "", "1e999", "x"]))


@st.composite
def near_misses(draw):
    kind = draw(st.sampled_from(list(KINDS)))
    names = KINDS[kind].split() + draw(
        st.lists(st.sampled_from(["low", "high", "estimated", "kind", "cls"]), max_size=1)
    )
    return kind + ("" if ":" in kind else ":") + ",".join(f"{name}={draw(VALUES)}" for name in names)


@settings(max_examples=600)
@given(st.one_of(st.text(), near_misses()))
def test_only_tailbound_errors_come_out(text):
    with contextlib.suppress(tb.TailboundError):
        tail = tb.parse_tail(text)
        assert "nan" not in tail.describe()
        interval = tb.mean_interval([min(max(0.0, tail.support[0]), tail.support[1])] * 70, tail)
        assert interval.low <= interval.high
