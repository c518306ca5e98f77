"""The samples that lm-evaluation-harness logs in MODEL/samples_TASK_DATE.jsonl, for each question and filter.

A leaderboard has millions of them, so they are handled by column.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from ...layout import CLUSTER, EPOCH, FILTER, ITEM, MAIN_SCORE, MODEL, PASSAGES, QUESTION, TASK, CorpusScore, Layout
from ...log_folders import SAMPLES_NAME
from ...part import Hints, Part, row_error
from ...sources import File
from ..text import opening_text, whole_rows
from .records import Record, columns_as_part, digest

Columns = dict[str, list[Any]]

TOOL = "lm-evaluation-harness"
_NOT_KEPT = ("arguments", "resps", "filtered_resps", "metrics")
_NOT_SCORES = {*_NOT_KEPT, "doc_id", "doc", "target", "filter", "doc_hash", "prompt_hash", "target_hash"}
#: The harness's own accuracies, IFEval's, and pass@k as its tasks for code name it.
_SHARE = re.compile(r"acc(?:_norm|_bytes|_mutual_info)?|exact_match|prompt_level_(?:strict|loose)_acc|pass@\d+")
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
    samples = list(_samples(file, hints))
    places, fields = _places(Path(file.name), samples), dict.fromkeys(chain.from_iterable(samples))
    listed = dict.fromkeys(chain.from_iterable(sample.get("metrics") or () for sample in samples))
    names = listed or [name for name in fields if name not in _NOT_SCORES and name not in places]
    scores, corpus_scores = Columns(), dict[str, CorpusScore]()
    for name in names:
        scores |= _score_columns(name, [sample.get(name) for sample in samples], corpus_scores)
    measures = [name for name, cells in scores.items() if set(map(type, cells)) != {str}]
    shares = set(filter(_SHARE.fullmatch, measures))
    main = {MAIN_SCORE: scores[measures[0]]} if measures and measures[0] in shares else {}
    rest = Columns()
    for name in fields:
        if name not in _NOT_KEPT and name not in names and name not in places:
            rest |= _scalar_columns(name, [sample.get(name) for sample in samples])
    layout = Layout(
        tool=TOOL,
        measures=(*measures, *main),
        unit=QUESTION,
        always_pooled=max(places[EPOCH]) > 1,
        shares=frozenset({*shares, *main}),
        corpus_scores=corpus_scores,
        key="doc_id",
        fingerprint="doc_hash",
        task=places[TASK][0],
    )
    keys = {ITEM: rest["doc_id"], CLUSTER: _clusters(places, rest)}
    return columns_as_part(file, places | scores | rest | keys | main, layout)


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
        lines = {number: line for number, line in enumerate(text.split("\n"), first) if line and not line.isspace()}
        try:
            # One call shares the keys between the samples, which is much quicker than a call for each.
            yield from json.loads("[" + ",\n".join(lines.values()) + "]")
        except json.JSONDecodeError as error:
            number = list(lines)[error.lineno - 1]
            raise row_error(file.name, number, f"this is not valid JSON: {error.msg}.") from None


def _places(path: Path, samples: list[Record]) -> Columns:
    """Each sample's model, task, question, filter and epoch."""
    named = SAMPLES_NAME.fullmatch(path.name)
    model, task = (path.absolute().parent.name, named["task"]) if named else (path.stem, "task")
    models, tasks = [each.get(MODEL, model) for each in samples], [each.get(TASK, task) for each in samples]
    questions = [f"{task}/{sample['doc_id']}" for task, sample in zip(tasks, samples, strict=True)]
    filters = [sample.get(FILTER) for sample in samples]
    epochs = _repeats(list(zip(models, questions, filters, strict=True)))
    if None in filters:
        # Old versions log a question once for each filter too, but do not name the filter.
        filters, epochs = [f"number {place}" for place in epochs], [1] * len(samples)
    return {MODEL: models, TASK: tasks, QUESTION: questions, FILTER: filters, EPOCH: epochs}


def _clusters(places: Columns, rest: Columns) -> list[Any]:
    if (passages := next(filter(None, (rest.get(f"doc.{name}") for name in PASSAGES)), None)) is None:
        return places[QUESTION]
    rows = zip(places[TASK], places[QUESTION], passages, strict=True)
    return [f"{task}/{digest(passage)}" if passage else question for task, question, passage in rows]


def _repeats(keys: list[Hashable]) -> list[int]:
    """How often each has come so far."""
    if len(set(keys)) == len(keys):
        return [1] * len(keys)
    seen, counts = Counter[Hashable](), []
    for key in keys:
        seen[key] += 1
        counts.append(seen[key])
    return counts


def _scalar_columns(name: str, cells: list[Any]) -> Columns:
    """Nested values under dotted names, without the lists."""
    kinds, columns = set(map(type, cells)), Columns()
    if kinds.isdisjoint((dict, list)):
        return {name: cells}
    if kinds - {dict, list, type(None)}:
        columns[name] = [None if isinstance(cell, dict | list) else cell for cell in cells]
    inner = [cell if isinstance(cell, dict) else {} for cell in cells] if dict in kinds else []
    for key in dict.fromkeys(chain.from_iterable(inner)):
        columns |= _scalar_columns(f"{name}.{key}", [each.get(key) for each in inner])
    return columns


def _score_columns(name: str, cells: list[Any], corpus_scores: dict[str, CorpusScore]) -> Columns:
    """The questions' parts in one score. A score that is not the mean of these is added to `corpus_scores`."""
    if name in _PERPLEXITIES:
        score = corpus_scores[name] = _PERPLEXITIES[name]
        likelihoods, lengths = zip(*cells, strict=True) if score.denominator else (cells, ())
        base = math.log(2) if score.numerator == "bits" else 1
        losses = {str(score.numerator): [-float(each) / base for each in likelihoods]}
        return losses | ({score.denominator: list(lengths)} if score.denominator else {})
    if list not in set(map(type, cells)):
        return _scalar_columns(name, cells)
    if name.startswith("inst_level"):
        # IFEval's share of instructions that were followed, of which a prompt has several.
        corpus_scores[name] = CorpusScore("", f"{name}.followed", "instructions")
        return {f"{name}.followed": list(map(sum, cells)), "instructions": list(map(len, cells))}
    corpus_scores[name] = CorpusScore()
    return {}
