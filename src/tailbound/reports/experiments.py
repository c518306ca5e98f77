"""A daily look at an experiment as a document, for a reader who must decide: the decision for each variant is first."""

from collections.abc import Sequence
from dataclasses import replace

from ..core.errors import Speller
from ..core.text import ESTIMATED, confidence, counted, listed
from .answers import answer_lines, gates_sentence
from .basis import grouped, place_text
from .ceilings import is_open, under_a_ceiling
from .changes import is_comparison
from .document import Block, Document, Record, Tone
from .experiment_days import days_figure
from .experiment_logs import left_out, unit_noun
from .footing import footing
from .readouts import readout_document

_TONES: dict[str, Tone] = {
    "passed": "passed",
    "failed": "failed",
    "keep running": "undecided",
    "ended undecided": "undecided",
    "needs a ceiling": "undecided",
}
_MOST_NAMED = 3


def experiment_document(readout: Record, title: str, spell: Speller, days: Sequence[Record] = ()) -> Document:
    """`days` are the results of every look so far, to draw."""
    experiment = readout["experiment"]
    # Every look's intervals hold together, so the level to show is that of the whole experiment.
    whole = {**readout, "delta": experiment["delta"], "gaps": [gap for gap in readout["gaps"] if gap["segment"]]}
    if readout.get("explored"):
        whole["explored"] = {
            **readout["explored"],
            "delta": float(f"{readout['explored']['delta'] / experiment['share']:.12g}"),
        }
    general = readout_document(whole, title, spell)
    table, explored = (general.body[:1], general.body[1 + len(footing(whole)) :]) if readout["results"] else ([], [])
    figure: list[Block] = [days_figure(days, experiment)] if days else []
    tones = {_TONES.get(decision, "plain") for decision in experiment["decisions"].values()}
    return replace(
        general,
        answer=[_decisions(readout), *_findings(readout), " ".join(filter(None, [_day(experiment), _units(readout)]))],
        tone=tones.pop() if len(tones) == 1 else "plain",
        body=[*table, *_waiting(readout), _looks(readout), *figure, *explored],
        remarks=[*left_out(experiment), *general.remarks],
        premise=[*map(_with_dates, general.premise[:1]), *(line for line in general.premise[1:] if ESTIMATED in line)],
        details=[*_definitions(experiment), *general.details],
    )


def _with_dates(premise: str) -> str:
    """Each look has a fixed size, but what the reader must keep to is the schedule."""
    return premise.replace("the sample size was fixed", "the dates and the metrics were fixed")


def _decisions(readout: Record) -> str:
    experiment = readout["experiment"]
    gated = grouped(
        (each for each in (*readout["results"], *readout["gaps"]) if each["gate"]), lambda each: each["group"] or ""
    )
    if not gated:
        return f"The test {'has ended' if experiment['is_last'] else 'is still running'}. It has no gates."
    return " ".join(_decision(group, experiment["decisions"][group], own) for group, own in gated.items())


def _decision(group: str, decision: str, gated: Sequence[Record]) -> str:
    caveat = "" if all(each.get("guaranteed", True) for each in gated) else f" ({ESTIMATED})"
    failed = sum(each["gate"] == "failed" for each in gated)
    text = {
        "passed": f"all gates passed{caveat}",
        "failed": f"{'one gate' if failed == 1 else f'{failed} gates'} failed{caveat}",
    }.get(decision, decision)
    return f"{group}: {text}." if group else f"{text[0].upper()}{text[1:]}."


def _at_the_whole_level(text: str, results: Sequence[Record], experiment: Record) -> str:
    """A result's own statement names its share of one look's δ, where the rest of the page names the experiment's."""
    for result in results:
        text = text.replace(
            f"{confidence(result['delta'])} confidence", f"{confidence(experiment['delta'])} confidence"
        )
    return text


def _findings(readout: Record) -> list[str]:
    """For each variant, what it changed and any gate that failed; and then the gates that are open."""
    lines, open_gates = [], []
    for own in grouped([*readout["results"], *readout["gaps"]], lambda each: each["group"] or "").values():
        results = [each for each in own if "estimate" in each]
        failed = [each for each in results if each["gate"] == "failed"]
        # While the gated metrics have no result, the others are news only if they changed.
        is_news = any(each["gate"] or each.get("verdict") != "undecided" for each in results)
        said = answer_lines({**readout, "results": results, "gaps": []}) if is_news or own == results else []
        sentences = [sentence for sentence in said if sentence != gates_sentence(list(map(under_a_ceiling, results)))]
        if failed:
            required = listed([f"{place_text(each)} {each['required']}" for each in failed[:_MOST_NAMED]])
            sentences.append(f"It fails the gate of {required}.")
        else:
            open_gates += [each for each in own if each["gate"] == "undecided"]
        lines.append(_at_the_whole_level(" ".join(sentences), results, readout["experiment"]))
    return list(filter(None, [*lines, _undecided(open_gates, readout["experiment"])]))


def _undecided(gates: Sequence[Record], experiment: Record) -> str:
    if not (names := list(dict.fromkeys(map(place_text, gates)))):
        return ""
    named = listed(names) if len(names) <= _MOST_NAMED else counted(len(names), "result")
    if len(variants := list(dict.fromkeys(gate["group"] for gate in gates))) < len(experiment["decisions"]):
        named += f" for {listed(variants)}"
    opening = f"The gate on {named} is" if len(names) == 1 else f"The gates on {named} are"
    if any(is_open(gate) for gate in gates if "estimate" in gate):
        return f"{opening} undecided, and cannot be decided without a ceiling or a cap on the values."
    too_small = "the test was too small to tell" if experiment["is_last"] else "it is too early to tell"
    return f"{opening} undecided: {too_small}, which does not mean that there is no effect."


def _day(experiment: Record) -> str:
    day = f"Day {experiment['day']} of {experiment['days']}, as of {experiment['as_of']}"
    return f"{day}: the last look." if experiment["is_last"] else f"{day}; the last look is {experiment['last_look']}."


def _units(readout: Record) -> str:
    if not (split := readout.get("split")):
        return ""
    counts = ", ".join(f"{count:,} in {arm}" for arm, count in split["counts"].items())
    as_of = readout["experiment"]["as_of"]
    begun = [each for each in readout["experiment"].get("phases", ()) if each["from"].split()[0] <= as_of]
    phases = begun or [{"split": split["shares"]}]
    shares = " then ".join(_ratio(list(each["split"].values())) for each in phases)
    noun = unit_noun(readout["experiment"]).capitalize()
    return f"{noun}s: {counts}, which fits the {shares} split (p = {split['p_value']:.2g})."


def _ratio(shares: Sequence[float]) -> str:
    return "even" if len(shares) > 2 and len(set(shares)) == 1 else ":".join(f"{100 * share:.3g}" for share in shares)


def _waiting(readout: Record) -> list[str]:
    """The metrics that have no result yet, and the number of units that each of the others has."""
    reasons = grouped((gap for gap in readout["gaps"] if gap["segment"] is None), lambda gap: gap["reason"])
    lines = [
        f"No result{'' if readout['experiment']['is_last'] else ' yet'} for "
        f"{', '.join(dict.fromkeys(gap['metric'] for gap in gaps))}. {reason}"
        for reason, gaps in reasons.items()
    ]
    everyone = readout["experiment"].get("exposures", {}).get("units")
    whole = [result for result in readout["results"] if is_comparison(result) and result["segment"] is None]
    sizes = {
        metric: own[0]["n_a"] + sum(result["n_b"] for result in own)
        for metric, own in grouped(whole, lambda result: result["metric"]).items()
    }
    for size in dict.fromkeys(size for size in sizes.values() if everyone and size < everyone):
        names = listed([metric for metric in sizes if sizes[metric] == size])
        lines.append(
            f"For {names}, only the {counted(size, unit_noun(readout['experiment']))} whose window has closed count."
        )
    return lines


def _looks(readout: Record) -> str:
    experiment = readout["experiment"]
    together = (
        f"The intervals of all metrics and all {counted(experiment['looks'], 'daily look')} hold together, with "
        f"{confidence(experiment['delta'])} confidence, so you may stop on any day that shows a decision."
    )
    fixed = f"The end date, {experiment['ends']}, must not be moved: a test that is extended loses that guarantee."
    if "exposures" not in experiment:
        fixed += f" The table must be as it was at the end of {experiment['as_of']}."
    return f"{together} {fixed}" if readout["results"] else fixed


def _definitions(experiment: Record) -> list[str]:
    lines = [f"{name} is {meaning}." for name, meaning in experiment.get("metrics", {}).items()]
    share = f"This look has {experiment['share']:.2%} of delta = {experiment['delta']:g}."
    return [*lines, f"{share} The last look has 80%, and the earlier ones share the rest equally. Days are in UTC."]
