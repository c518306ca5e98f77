from html.parser import HTMLParser

import numpy as np
import pytest
from markdown_it import MarkdownIt
from matplotlib.figure import Figure

import tailbound as tb
from tailbound.core.errors import Remedy
from tailbound.reports.document import Document
from tailbound.reports.markdown import as_markdown
from tailbound.reports.terminal import text_lines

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
    markdown = MarkdownIt("js-default", {"html": True})
    page = Page(readout.to_html() if kind == "html" else markdown.render(readout.to_markdown(plots=True)))
    assert not page.tags & {"script", "a", "code", "img", "strong"}
    assert not page.sources
    assert ("svg" in page.tags) == (kind == "html")
    assert SHOWN in page.texts
    text = "".join(page.texts)
    assert text.index("Gate passed") < text.index("95% interval") < text.index("Assumes that") < text.index("of delta")


@pytest.mark.parametrize("label", ["- x", "+ x", "1. x", "2) x", "---", "# x", "> x", "    x"])
def test_a_label_that_opens_a_line_of_markdown_stays_text(label):
    page = Page(MarkdownIt("js-default").render(as_markdown(Document(answer=[label]))))
    assert page.tags == {"h1", "p"}
    assert label.strip() in page.texts


def test_text_cannot_steer_a_terminal(readout):
    error = tb.TailboundError(f"No {NASTY}\nError: forged.", Remedy(f"For {NASTY}", by=NASTY), Remedy("Try again"))
    assert len(str(error).splitlines()) == 3
    assert str(error).endswith("\n  Try again.")
    assert "\x1b" not in "".join([str(error), *text_lines(readout.to_document(), explain=True)])


def results():
    x, unit = RNG.integers(2, size=(3, 200)), tb.Bounded(0, 1)
    scores = dict(zip("abc", x, strict=True))
    return [
        tb.mean_interval(x[0], unit),
        tb.quantile_interval(x[0], 0.999),
        tb.compare(x[0], x[1], unit),
        tb.compare_quantiles(x[0], x[1], 0.5),
        tb.mean_sequence(x[0], unit),
        tb.rank(scores, unit, goal="max"),
        tb.select_model(scores, unit),
        tb.plan(unit, 0.1),
        tb.sum_of(unit, 10),
        tb.tail_report(RNG.normal(size=200)),
        tb.simulate_bandit(list(x), unit, 20, runs=1, rng=0),
    ]


@pytest.mark.parametrize("result", results(), ids=lambda result: type(result).__name__)
def test_every_result_has_both_pages(result):
    for source in result.to_html(), MarkdownIt("js-default").render(result.to_markdown()):
        assert result.statement() in Page(source).texts
        assert result.to_dict()["assumes"] in Page(source).texts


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


def test_the_plot_names_the_segments():
    table = TABLE | {"size": np.where(np.arange(2000) % 50, "most", "few")}
    readout = tb.analyze(table, tb.Mean("usd > 1", tb.Bounded(0, 1)), by="arm", baseline="A", segment="size")
    assert {label.get_text() for label in tb.plot(readout).get_yticklabels()} == {"(all)", "few", "most"}


def test_the_plot_of_a_result_with_no_ceiling_has_a_row_for_each():
    result = tb.mean_interval(TABLE["usd"], tb.Bounded(0, np.inf))
    ax = tb.plot(result, Figure().add_subplot())
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        f"if the ceiling is {row[0]:g}" for row in result.ceilings.rows
    ]
    assert list(ax.lines[0].get_xdata()) == list(result.ceilings.rows[0][1:])
