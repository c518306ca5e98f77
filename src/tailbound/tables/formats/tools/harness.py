"""The samples that lm-evaluation-harness logs in MODEL/samples_TASK_DATE.jsonl, for each question and filter."""

import json
import math
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...layout import EPOCH, FILTER, ITEM, MAIN_SCORE, MODEL, QUESTION, TASK, CorpusScore, Layout
from ...log_folders import SAMPLES_NAME
from ...part import Hints, Part, row_error
from ...sources import File
from ..text import opening_text, whole_rows
from .records import Record, as_part, scalars

TOOL = "lm-evaluation-harness"
_NOT_KEPT = ("arguments", "resps", "filtered_resps", "metrics")
_NOT_SCORES = {*_NOT_KEPT, "doc_id", "doc", "target", "filter", "doc_hash", "prompt_hash", "target_hash"}
#: The harness's own accuracies, IFEval's, and pass@k as its tasks for code name it.
_SHARE = re.compile(
    r"acc(?:_norm|_bytes|_mutual_info)?|exact_match|prompt_level_(?:strict|loose)_acc|pass(?:@|_at_)\d+"
)
#: A question's value of each is its log-likelihood, with its length if there is a denominator.
_PERPLEXITIES = {
    "word_perplexity": CorpusScore("the exponential of", "nats", "words"),
    "byte_perplexity": CorpusScore("the exponential of", "nats", "bytes"),
    "bits_per_byte": CorpusScore("", "bits", "bytes"),
    "perplexity": CorpusScore("the exponential of", "nats"),
}


def read(file: File, hints: Hints) -> Part | None:
    start, hints = opening_text(file, hints)
    if not _starts_with_a_sample(file, start):
        return None
    path = Path(file.name)
    named = SAMPLES_NAME.fullmatch(path.name)
    origin = {MODEL: path.absolute().parent.name, TASK: named["task"]} if named else {MODEL: path.stem, TASK: "task"}
    records, measures, corpus_scores = list[Record](), dict[str, None](), dict[str, CorpusScore]()
    seen: Counter[tuple[Any, ...]] = Counter()
    for sample in _samples(file, hints):
        record = origin | {key: sample[key] for key in origin if key in sample}
        record[QUESTION] = f"{record[TASK]}/{sample['doc_id']}"
        seen[key := (*record.values(), sample.get(FILTER))] += 1
        # Old versions log a question once for each filter too, but do not name the filter.
        record |= {FILTER: sample[FILTER], EPOCH: seen[key]} if FILTER in sample else _unnamed_filter(seen[key])
        names = sample.get("metrics") or [key for key in sample if key not in _NOT_SCORES and key not in record]
        for name in names:
            columns = _columns(name, sample.pop(name), corpus_scores)
            measures |= {key: None for key, value in columns.items() if not isinstance(value, str)}
            record |= columns
        rest = scalars({key: value for key, value in sample.items() if key not in _NOT_KEPT})
        records.append(record | {key: value for key, value in rest.items() if key not in record})
    shares = set(filter(_SHARE.fullmatch, measures))
    if (first := next(iter(measures), None)) in shares:
        measures[MAIN_SCORE] = None
    for record in records:
        record |= {ITEM: record["doc_id"]} | ({MAIN_SCORE: record.get(first)} if first in shares else {})
    layout = Layout(
        tool=TOOL,
        measures=tuple(measures),
        unit=QUESTION,
        always_pooled=any(record[EPOCH] > 1 for record in records),
        shares=frozenset({*shares, MAIN_SCORE}),
        corpus_scores=corpus_scores,
        key="doc_id",
        fingerprint="doc_hash",
        task=records[0][TASK],
    )
    return as_part(file, records, layout)


def opens_like_its_own(file: File, hints: Hints) -> bool:
    return _starts_with_a_sample(file, opening_text(file, hints)[0])


def _starts_with_a_sample(file: File, start: str) -> bool:
    has_usual_name = SAMPLES_NAME.fullmatch(Path(file.name).name) is not None
    try:
        sample = json.loads(start.lstrip().partition("\n")[0])
    except (ValueError, RecursionError):
        return False
    return "doc_id" in sample and (has_usual_name or "filtered_resps" in sample or FILTER in sample)


def _samples(file: File, hints: Hints) -> Iterator[Record]:
    for first, text in whole_rows(file, hints, []):
        for number, line in enumerate(text.split("\n"), first):
            try:
                yield from [json.loads(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                raise row_error(file.name, number, f"this is not valid JSON: {error.msg}.") from None


def _unnamed_filter(place: int) -> Record:
    return {FILTER: f"number {place}", EPOCH: 1}


def _columns(name: str, value: Any, corpus_scores: dict[str, CorpusScore]) -> Record:
    """A question's part in one score. A score that is not the mean of these is added to `corpus_scores`."""
    if name in _PERPLEXITIES:
        score = corpus_scores[name] = _PERPLEXITIES[name]
        likelihood, length = value if score.denominator else (value, None)
        loss = -float(likelihood) / (math.log(2) if score.numerator == "bits" else 1)
        return {str(score.numerator): loss} | ({score.denominator: length} if score.denominator else {})
    if not isinstance(value, list):
        return scalars({name: value})
    if name.startswith("inst_level"):
        # IFEval's share of instructions that were followed, of which a prompt has several.
        corpus_scores[name] = CorpusScore("", f"{name}.followed", "instructions")
        return {f"{name}.followed": sum(value), "instructions": len(value)}
    corpus_scores[name] = CorpusScore()
    return {}
