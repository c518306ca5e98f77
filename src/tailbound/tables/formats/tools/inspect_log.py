"""An Inspect log: one JSON document, or an .eval archive with a member for each sample and epoch."""

import json
import zipfile
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ...layout import CLUSTER, EPOCH, FAILED, ITEM, MAIN_SCORE, MODEL, PASSAGES, QUESTION, TASK, Layout, reduced
from ...part import Hints, Part
from ...sources import File
from .inspect_scores import Scoring
from .records import Record, as_part, digest, document_of, scalars

TOOL = "Inspect"
_KEPT = ("metadata", "total_time", "working_time")
_FINGERPRINT = "input_hash"
_ZSTANDARD = 93


def read(file: File, hints: Hints) -> Part | None:
    with file.open() as stream:
        is_archive = stream.read(2) == b"PK"
    if is_archive:
        return _read_archive(file)
    document = document_of(file, hints)
    return None if document is None else _part(file, document, document.get("samples") or [])


def _read_archive(file: File) -> Part:
    path = file.plain_path()
    try:
        with zipfile.ZipFile(path) as archive:
            # A member that was written again is there twice, and the later one holds.
            members = {member.filename: member for member in archive.infolist()}
            header = _member(archive, members.get("header.json") or members["_journal/start.json"])
            if "reductions.json" in members:
                header["reductions"] = _member(archive, members["reductions.json"])
            samples = (_member(archive, each) for name, each in members.items() if _is_sample(name))
            return _part(file, header, samples)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ValueError(str(error)) from None


def _is_sample(name: str) -> bool:
    return name.startswith("samples/") and name.endswith(".json")


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Any:
    if member.compress_type != _ZSTANDARD:
        return json.loads(archive.read(member))
    # Before Python 3.14, zipfile cannot undo Zstandard. It hands over the packed bytes of a member called stored.
    stored = zipfile.ZipInfo(member.orig_filename)
    stored.header_offset = member.header_offset
    stored.file_size = stored.compress_size = member.compress_size
    return json.loads(pa.CompressedInputStream(pa.BufferReader(archive.read(stored)), "zstd").read())


def _part(file: File, header: Record, samples: Iterable[Record]) -> Part:
    origin, scoring = {MODEL: header["eval"]["model"], TASK: header["eval"]["task"]}, Scoring(header)
    records = [origin | _record(sample, origin[TASK], scoring) for sample in samples]
    if _is_unfinished(header):
        # The samples that an unfinished run got through are the quick ones, and not a fair part of the task.
        records = [record | {FAILED: True} for record in records or [origin | {QUESTION: None, "id": None, EPOCH: 1}]]
    # An archive is in order of finishing, which depends on the answers.
    records.sort(key=lambda record: (isinstance(record["id"], str), record["id"], record[EPOCH]))
    names, shares = scoring.names, scoring.shares
    _add_reduced(records, names, scoring)
    if names and names[0] in shares:
        for record in records:
            record |= {MAIN_SCORE: record.get(names[0]), reduced(MAIN_SCORE): record[reduced(names[0])]}
        names, shares = [*names, MAIN_SCORE], shares | {MAIN_SCORE}
    layout = Layout(
        tool=TOOL,
        measures=(*names, *map(reduced, names)),
        unit=QUESTION,
        always_pooled=any(record[EPOCH] > 1 for record in records),
        shares=frozenset({*shares, *(map(reduced, shares) if scoring.keeps_range else ())}),
        key="id",
        fingerprint=_FINGERPRINT,
        task=origin[TASK],
        reducer=scoring.reducer,
        is_reduced=scoring.is_reduced,
        tries=frozenset(Counter(record[QUESTION] for record in records).values()),
        cluster=scoring.cluster,
    )
    return as_part(file, records, layout)


def _is_unfinished(header: Record) -> bool:
    """A run that was told to drop its queue still ends as a success."""
    results = header.get("results") or {}
    is_drained = results.get("logged_samples") is not None and results["logged_samples"] < results["total_samples"]
    return header.get("status") != "success" or is_drained


def _record(sample: Record, task: str, scoring: Scoring) -> Record:
    scores = scoring.of_sample(sample)
    question, metadata = f"{task}/{sample['id']}", sample.get("metadata") or {}
    passage = (
        metadata.get(scoring.cluster) if scoring.cluster else next(filter(None, map(metadata.get, PASSAGES)), None)
    )
    cluster = question if passage is None else f"{task}/{digest(passage)}"
    failed = bool(sample.get("invalidation")) or (bool(sample.get("error")) and not scores)
    return (
        {QUESTION: question, "id": sample["id"], EPOCH: sample.get("epoch", 1)}
        | scores
        | scalars({key: sample[key] for key in _KEPT if key in sample})
        | {ITEM: sample["id"], CLUSTER: cluster, _FINGERPRINT: _fingerprint(sample.get("input")), FAILED: failed}
    )


def _fingerprint(asked: Any) -> str | None:
    if asked is None:
        return None
    # Each message gets a new random id in every run.
    return digest(asked if isinstance(asked, str) else [message["content"] for message in asked])


def _add_reduced(records: list[Record], names: list[str], scoring: Scoring) -> None:
    """Gives each epoch its question's score. Where the reducer is the mean, the epoch's own does as well."""
    if scoring.reducer is None:
        for record in records:
            record |= {reduced(name): record.get(name) for name in names}
        return
    # The best of three tries, of which one does not count, is not the best of three.
    failed = {record[QUESTION] for record in records if record[FAILED]}
    unscored = {(record[QUESTION], name) for record in records for name in names if record.get(name) is None}
    for record in records:
        question, own = record[QUESTION], scoring.of_question(record["id"])
        record |= {reduced(name): None if (question, name) in unscored else own.get(name) for name in names}
        record[FAILED] = question in failed
