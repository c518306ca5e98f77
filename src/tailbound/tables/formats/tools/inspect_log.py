"""An Inspect log: one JSON document, or an .eval archive with a member for each sample and epoch."""

import json
import zipfile
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from ...layout import FAILED, MODEL, QUESTION, TASK, Layout
from ...part import Hints, Part
from ...sources import File
from .records import Record, as_part, document_of, scalars

TOOL = "Inspect"
#: Correct, partly correct, incorrect and no answer, as Inspect's own metrics count them.
_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}
_KEPT = ("metadata", "total_time", "working_time")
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
    origin = {MODEL: header["eval"]["model"], TASK: header["eval"]["task"]}
    # The samples that an unfinished run got through are the quick ones, and not a fair part of the task.
    is_unfinished = header.get("status") != "success"
    records, is_graded = list[Record](), dict[str, bool]()
    for sample in samples:
        scores = scalars({name: score["value"] for name, score in (sample.get("scores") or {}).items()})
        for name, value in scores.items():
            is_graded[name] = is_graded.get(name, True) and _grade(value) is not None
        place = {QUESTION: f"{origin[TASK]}/{sample['id']}", "id": sample["id"], "epoch": sample.get("epoch", 1)}
        failed = is_unfinished or (bool(sample.get("error")) and not scores)
        numbers = {name: value if _grade(value) is None else _grade(value) for name, value in scores.items()}
        rest = scalars({key: sample[key] for key in _KEPT if key in sample})
        records.append(origin | place | numbers | rest | {FAILED: failed})
    if is_unfinished and not records:
        records.append(origin | {QUESTION: None, "id": None, "epoch": 1, FAILED: True})
    # An archive is in order of finishing, which depends on the answers.
    records.sort(key=lambda record: (isinstance(record["id"], str), record["id"], record["epoch"]))
    layout = Layout(
        tool=TOOL,
        measures=tuple(is_graded),
        unit=QUESTION,
        always_pooled=any(record["epoch"] > 1 for record in records),
        shares=frozenset(name for name, graded in is_graded.items() if graded),
        key="id",
    )
    return as_part(file, records, layout)


def _grade(value: Any) -> float | None:
    return _GRADES.get(value, _WORDS.get(value.lower())) if isinstance(value, str) else None
