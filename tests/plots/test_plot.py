import numpy as np
import pytest
from matplotlib.figure import Figure

import tailbound as tb
from tailbound.plots import save_plot

UNIT = tb.Bounded(0, 1)
X = np.random.default_rng(0).random(300)
RESULTS = {
    "mean": lambda: tb.mean_interval(X, UNIT),
    "quantile": lambda: tb.quantile_interval(X, 0.999),
    "difference": lambda: tb.compare(X, X / 2, UNIT),
    "rows": lambda: tb.mean_sequence(X, tb.SubGaussian(1), side="upper"),
    "distance": lambda: tb.tail_report(X),
    "radius": lambda: tb.sum_of(UNIT, 100),
    "loss": lambda: tb.select_model({"a": X, "b": X / 2}, UNIT),
    "rounds": lambda: tb.simulate_bandit([X, X / 2], UNIT, 200, runs=3, rng=0),
    "steps": lambda: tb.sgd(lambda x: x, tb.Ball([0.5], 1), 200, tb.BoundedNoise(1), lipschitz=2),
}


@pytest.mark.parametrize("axis", RESULTS)
def test_each_result_has_its_drawing(axis, tmp_path):
    ax = Figure().add_subplot()
    assert tb.plot(RESULTS[axis](), ax=ax) is ax
    assert axis in ax.get_xlabel()
    save_plot(RESULTS[axis](), tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_groups_show_their_limits_and_labels_as_typed(tmp_path):
    results = {label: tb.mean_interval(X, UNIT.as_estimate(), 0.01) for label in ("[bold]x", "$x_1", r"$\bad$", "<b>")}
    ax = tb.plot(results, Figure().add_subplot())
    ax.figure.savefig(tmp_path / "plot.svg")
    assert [label.get_text().replace(r"\$", "$") for label in ax.get_yticklabels()] == list(results)
    assert list(ax.lines[0].get_xdata()) == [results["<b>"].low, results["<b>"].high]
    assert "96% confidence" in ax.get_title()
    assert "estimated, not guaranteed" in ax.get_title()


def test_what_cannot_be_drawn_is_refused(tmp_path):
    with pytest.raises(tb.TailboundError, match="no plot"):
        save_plot(tb.plan(UNIT, 0.1), tmp_path / "plot.png")
    with pytest.raises(tb.TailboundError, match=r"\.png"):
        save_plot(RESULTS["mean"](), tmp_path / "data.csv")
    assert not list(tmp_path.iterdir())
