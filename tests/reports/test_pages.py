import re
from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import tailbound as tb

NASTY = "<script>x</script> | **b** [l](u) `c` $x_1$ &amp; \x1b[2J"
SHOWN = NASTY.replace("\x1b", r"\x1b")
RNG = np.random.default_rng(0)
TABLE = {"arm": RNG.choice(["A", NASTY], 2000), "usd": RNG.exponential(size=2000)}
METRICS = {
    NASTY: tb.Mean("usd", tb.Fitted(low=0), require_above="-50%"),
    "big": tb.Mean("usd > 1", tb.Bounded(0, 1)),
}


@pytest.fixture(scope="module")
def readout():
    return tb.analyze(TABLE, METRICS, by="arm", baseline="A")


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize("kind", ["html", "markdown"])
def test_a_page_is_whole_in_itself_and_keeps_labels_as_text(readout, kind):
    source = readout.to_html() if kind == "html" else MarkdownIt("js-default").render(readout.to_markdown(plots=True))
    page = Page(source)
    assert not page.tags & {"script", "a", "code"}
    assert SHOWN in page.texts
    assert len(page.sources) == 3
    assert all(each.startswith("data:image/") for each in page.sources)
    text = "".join(page.texts)
    assert text.index("Every gate passed") < text.index("Results") < text.index("Assumes that")


def test_no_rendering_drops_the_caveat(readout):
    figure = tb.plot(readout, Figure().add_subplot()).get_title()
    renderings = (
        repr(readout),
        readout.statement(),
        readout.to_markdown(),
        readout.to_html(),
        readout._repr_html_(),
        figure,
    )
    assert all("estimated, not guaranteed" in each for each in renderings)
    assert "estimated, not guaranteed" in readout.get(NASTY).statement()
    assert list(readout.to_pandas()["guaranteed"]) == [False, True]


def test_printed_limits_are_rounded_outward(readout):
    result = readout.get("big")
    (row,) = (line for line in repr(readout).splitlines() if line.startswith("big  "))
    low, high, relative_low, relative_high = map(float, re.findall(r"[+-][\d.]+(?=%? )", row)[-4:])
    assert low <= result.low < result.high <= high < result.high + 0.001
    assert relative_low <= 100 * result.relative.low < 100 * result.relative.high <= relative_high


def test_the_plot_draws_the_gate(readout):
    ax = tb.plot(readout, Figure().add_subplot())
    assert [line.get_xdata()[0] for line in ax.lines if line.get_gid() == "gate"] == [-0.5]
    assert list(ax.lines[0].get_xdata()) == [readout.get(NASTY).relative.low, readout.get(NASTY).relative.high]


def test_a_failed_plot_leaves_the_old_picture(readout, tmp_path, monkeypatch):
    from tailbound.plots import save_plot

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (picture := tmp_path / "plot.png").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match=r"plot\.png"):
        save_plot(readout, picture)
    assert (picture.read_bytes(), list(tmp_path.iterdir())) == (b"old", [picture])


def test_a_decision_names_its_quantity_its_group_and_only_the_limits_that_there_are():
    table = {"user": np.arange(400) // 2, "site": np.arange(400) // 200, "old": [0, 1] * 200, "new": [1] * 400}
    metrics = {
        "p50": tb.Quantile("old", 0.5, per_unit="mean"),
        "gain": tb.Mean(("old", "new"), tb.Bounded(0, 1), per_unit="mean"),
    }
    page = tb.analyze(tb.read(table, unit="user"), metrics, by="site", side="lower").to_markdown()
    assert "for 1, the 0.5 quantile of the mean of 'old' per 'user' is at least 0.5 " in page
    assert "for 1, new is higher than old." in page


def test_a_long_list_of_decisions_keeps_the_failed_gate():
    table = {"site": np.arange(50).repeat(20), "down": np.arange(1000) >= 980}
    page = tb.analyze(table, tb.Quantile("down", 0.5, require_below=0.5), by="site").to_markdown()
    assert "Gate failed" in page


def test_a_gate_on_a_difference_is_not_worded_as_one_on_the_value():
    metric = tb.Quantile("usd + 80", 0.5, require_below=40)
    assert (
        "Gate passed (required: a difference below 40)"
        in tb.analyze(TABLE, metric, by="arm", baseline="A").to_markdown()
    )
    assert "Gate failed (required: below 40)" in tb.analyze(TABLE, metric).to_markdown()


def test_the_terminal_keeps_a_stated_assumption_beside_fitted_ones(readout):
    assert "For big: every value lies between 0 and 1." in str(readout)
    assert "the other tails are no heavier than estimated" in str(readout)


def test_a_page_whose_decisions_all_pass_says_that_the_open_gates_are_in_segments():
    table = TABLE | {"size": np.where(np.arange(2000) % 50, "most", "few")}
    metric = tb.Mean("usd > 1", tb.Bounded(0, 1), require_above=-0.15)
    readout = tb.analyze(table, metric, by="arm", baseline="A", segment="size")
    assert "1 such result in segments" in readout.to_markdown()
    assert {label.get_text() for label in tb.plot(readout).get_yticklabels()} == {"(all)", "few", "most"}
