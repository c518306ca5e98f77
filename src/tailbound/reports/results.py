"""The record of any one result as a document."""

from .ceilings import ceilings_grid, is_open
from .document import Block, Document, Record
from .grids import results_grid


def result_document(record: Record, *body: Block, title: str = "Result") -> Document:
    """The statement, then `body`, then all that it assumes."""
    level = "" if record["delta"] is None else f", and delta is {record['delta']:g}"
    return Document(
        title=title,
        answer=[record["statement"]],
        body=body,
        remarks=record.get("remarks", ()),
        premise=[record["assumes"]],
        details=[f"The method is {record['method']!r}{level}."],
        notes=record.get("notes", ()),
    )


def interval_document(record: Record) -> Document:
    """An interval or a comparison, with the row that it would have in a readout."""
    row = {**record, "metric": record["quantity"], "group": None, "segment": None, "gate": None, "required": None}
    delta = record["delta"]
    return result_document(record, ceilings_grid(row, delta) if is_open(row) else results_grid([row], {}, delta))
