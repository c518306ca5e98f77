import math
from decimal import Decimal

import numpy as np
import pytest

from tailbound.reports.bars import drawn_bars
from tailbound.reports.document import Bar
from tailbound.reports.numbers import shown, span


def test_shown_limits_enclose_the_true_ones_and_keep_their_signs():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        centre = rng.choice([0, 1, -1]) * 10 ** rng.uniform(-12, 18)
        low, estimate, high = np.sort(centre + rng.normal(size=3) * 10 ** rng.uniform(-12, 18, 3)).tolist()
        least, _, greatest = (Decimal(text.replace(",", "")) for text in shown(low, estimate, high, sign=True))
        assert least <= Decimal(repr(low)) <= Decimal(repr(high)) <= greatest
        assert (np.sign(least), np.sign(greatest)) == (np.sign(low), np.sign(high))


@pytest.mark.parametrize(
    ("limits", "texts"),
    [
        ((6.24, 9.7, 13.41), ("+6.2%", "+9.7%", "+13.5%")),
        ((0.004, 5, 10), ("+0.004%", "+5.0%", "+10.0%")),
        ((-8.3, 95.2, 300.1), ("-9%", "+95%", "+301%")),
        ((2 - 4e-15, 2, 2 + 4e-15), ("+1.999%", "+2.000%", "+2.001%")),
        ((-math.inf, 1.0, 2.04), (None, "+1.0%", "+2.1%")),
        ((-math.inf, math.nan, math.inf), (None, None, None)),
    ],
)
def test_a_row_has_one_decimal_place(limits, texts):
    assert shown(*limits, unit="%", sign=True) == texts


def test_a_span_names_only_the_limits_that_there_are():
    assert [span("1", "2"), span("1", None), span(None, "2")] == ["1 to 2", "at least 1", "at most 2"]


def test_a_very_wide_bar_runs_off_the_axis_with_arrows():
    *narrow, wide, empty = drawn_bars([*[Bar(-1, 0, 1)] * 3, Bar(-500, 0, 500), None])
    assert [each.count('class="open"') for each in (narrow[0], wide)] == [0, 2]
    assert 'd="M12.0 11H208.0"' in narrow[0]
    assert empty == ""
