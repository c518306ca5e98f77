"""What a search of a workbook's XML shows, which openpyxl would tell slowly or not at all when it streams a sheet."""

import re
import zipfile
from dataclasses import dataclass, field

from ...core.errors import Remedy, TailboundError

MOST_CELLS = 20_000_000
_STRICT = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
_OTHER_KINDS = {"xl/workbook.bin": "a binary workbook (.xlsb)", "content.xml": "an OpenDocument file"}


@dataclass
class Survey:
    has_formulas: bool = False
    has_hidden_rows: bool = False
    #: The ranges of merged cells, such as A2:A11.
    merged: list[str] = field(default_factory=list)


def check_kind(archive: zipfile.ZipFile, name: str) -> None:
    for member, kind in _OTHER_KINDS.items():
        if member in archive.namelist():
            raise TailboundError(f"{name} is {kind}.", Remedy("Save it as .xlsx or CSV"))
    if "[Content_Types].xml" not in archive.namelist():
        raise TailboundError(
            f"{name} is a zip archive, not a workbook.", Remedy("Unpack it, and name the files to read")
        )
    if _STRICT in _settings(archive):
        raise TailboundError(
            f"{name} is in Strict Open XML.", Remedy("Save it as an ordinary Excel workbook, or as CSV")
        )


def awaits_calculation(archive: zipfile.ZipFile) -> bool:
    """Libraries save 0 for a formula's value, and ask the spreadsheet to calculate when it opens the file."""
    return re.search(rb"fullCalcOnLoad=.(?:1|true)|calcCompleted=.(?:0|false)", _settings(archive)) is not None


def _settings(archive: zipfile.ZipFile) -> bytes:
    return b"".join(archive.read(member) for member in archive.namelist() if member.endswith("workbook.xml"))


def survey_of(archive: zipfile.ZipFile, member: str, name: str) -> Survey:
    """Searching the bytes is many times quicker than parsing them, so a sheet that is too large is refused here."""
    cells, survey = 0, Survey()
    with archive.open(member) as xml:
        while block := xml.read(1 << 22):
            # The block must not end inside a tag.
            block += xml.read(max(xml.peek(512).find(b"<"), 0))  # type: ignore[attr-defined]
            if (cells := cells + block.count(b"</c>") + block.count(b":c>")) > MOST_CELLS:
                raise TailboundError(f"A sheet in {name} has over {MOST_CELLS:,} cells.", Remedy("Save it as CSV"))
            survey.has_formulas |= b"f>" in block or b"<f " in block
            survey.has_hidden_rows |= b"hidden=" in block and bool(re.search(rb"row [^>]*hidden=.[1t]", block))
            survey.merged += map(bytes.decode, re.findall(rb"mergeCell\s+ref=.([A-Z0-9:]+)", block))
    return survey
