import math

from hypothesis import given, settings
from hypothesis import strategies as st

from tailbound.core import text


@settings(max_examples=300)
@given(st.lists(st.floats(allow_nan=False), min_size=3, max_size=3).map(sorted))
def test_printed_intervals_are_never_narrower(ends):
    low, _, high = map(float, text.round_outward(*ends))
    assert low <= ends[0]
    assert high >= ends[2]
    assert float(text.round_down(ends[1])) <= ends[1] <= float(text.round_up(ends[1]))


def test_digits_follow_the_width():
    assert text.round_outward(1e9 + 1.90123, 1e9 + 2, 1e9 + 2.1004) == (
        "1000000001.901",
        "1000000002",
        "1000000002.101",
    )
    assert text.round_outward(-math.inf, 0.5, 0.61234) == ("-inf", "0.5", "0.613")


def test_confidence_is_never_rounded_up():
    assert [text.confidence(delta) for delta in (0.05, 0.05 / 3, 1e-300)] == ["95%", "98.333%", "1 - 1e-300"]


def test_control_characters_are_spelled_out():
    assert text.printable("a\x1b[31m\n<b>é") == "a\\x1b[31m\\n<b>é"
