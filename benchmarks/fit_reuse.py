"""An assumption that is fitted on a history, and used on ten times as many new rows."""

from pathlib import Path

from .fitting import PRECISION, outcomes, tuning_sets
from .tools import table


def report(data: Path | None) -> str:
    if data is None:
        return "# Reusing a fit\n\nThis section needs the data folder."
    rows = [[name, *outcomes(values, 100_000, history=10_000)] for name, values in tuning_sets(data).items()]
    return f"""# Reusing a fit

`mean_interval(x, fit_tail(history))`, with 10,000 rows of history and 100,000 new ones. "Refuted" counts the runs in
which the new rows contradicted the fit, so that no interval was given: that happens when they hold outliers too rare
for the history to have shown.

{PRECISION}

{table(["Data", "Refused", "Refuted", "Wrong", "t wrong", "Median width ÷ t"], rows)}
"""
