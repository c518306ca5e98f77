"""The plan of an experiment as a document."""

from dataclasses import replace

from ..core.text import with_commas
from .document import Block, Document, Grid, Record
from .results import result_document


def plan_document(plan: Record) -> Document:
    body: list[Block] = [_metrics(plan)] if len(plan["metrics"]) > 1 else []
    document = result_document(plan, *body, title="Plan")
    dates = [f"Set ends = {plan['ends']}. The last look is then on {plan['last_look']}."] if plan["ends"] else []
    return replace(document, answer=[*document.answer, *dates])


def _metrics(plan: Record) -> Grid:
    rows = [
        [
            each["metric"],
            with_commas(float(f"{each['baseline']:.4g}")),
            f"{100 * each['effect']:+.3g}%" if each["relative"] else f"{each['effect']:+.4g}",
            "over 99%" if each["power"] > 0.99 else f"{each['power']:.0%}",
            f"pass: {each['required']}" if each["required"] else "show a change",
        ]
        for each in plan["metrics"]
    ]
    return Grid(["metric", "baseline", "effect", "chance", "aim"], rows, words=1)
