"""A column of cells as labels, and when two labels are the same.

Padding, and how accents are stored, never matter. Programs disagree on how to write true, 1.0 and 1e-05, so labels
from different files are compared by `meanings`. Other texts, such as 007 and 1.10, are only ever themselves.
"""

import contextlib
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...core.errors import Remedy
from .. import arrow, engine
from ..batch import MOST_GROUPS, Label, check_group_count
from ..part import CellError, is_mixed
from .spelling import PADDING

_FEW_BYTES = 1 << 16
_WHOLE = "(?:0|-?[1-9][0-9]*)"
# As programs write a float, with few enough digits that two such texts cannot be the same float.
_FRACTION = r"-?(?:0|[1-9][0-9]{0,5})\.[0-9]{0,8}[1-9]|-?[1-9](?:\.[0-9]{1,14})?[eE][+-][0-9]{1,2}"


def label_key(label: object) -> str:
    """What all spellings of one label have in common.

    >>> label_key("1e-05") == label_key(0.00001), label_key(True) == label_key("true"), label_key("1.10") == "1.1"
    (True, True, False)
    """
    return unicodedata.normalize("NFC", meanings(to_texts(arrow.from_texts([str(label)]), ""))[0].as_py() or "")


def to_texts(cells: pa.Array, name: str) -> pa.Array:
    """Each cell as text with no padding, or null if it is empty."""
    if pa.types.is_dictionary(cells.type) and len(cells.dictionary) < len(cells):
        return to_texts(cells.dictionary, name).take(cells.indices)
    cells = arrow.decoded(cells)
    if is_mixed(cells):
        texts, typed = to_texts(cells.field("text"), name), arrow.to_mask(cells.field("typed"))
        return arrow.replace(texts, typed, meanings(texts.filter(cells.field("typed"))))
    if pa.types.is_nested(cells.type):
        raise CellError(0, f"{name!r} holds {cells.type}, which cannot be a label.", Remedy("Choose another column"))
    if arrow.is_text(cells.type):
        texts = pc.utf8_trim(cells.cast(arrow.TEXT), PADDING)
        return arrow.nullify(texts, arrow.lengths(texts) == 0)
    if pa.types.is_floating(cells.type) or (pa.types.is_decimal(cells.type) and cells.type.scale > 0):
        # By way of text, a 32-bit 0.1 is still 0.1.
        exact = cells if pa.types.is_float64(cells.type) else cells.cast(arrow.TEXT)
        return _float_texts(arrow.to_numpy(exact, np.float64, np.nan))
    if arrow.is_number(cells.type):
        return cells.cast(arrow.TEXT)
    # Dates, times, UUIDs and bytes. A date is often stored as its midnight.
    (texts,) = engine.query("SELECT regexp_replace(c::VARCHAR, ' 00:00:00$', '') FROM cells", c=cells)
    return texts.cast(arrow.TEXT)


def _float_texts(values: NDArray[np.float64]) -> pa.Array:
    whole = (np.abs(values) < 2.0**63) & (values == np.floor(values))
    texts = arrow.from_numpy(values, np.isnan(values)).cast(arrow.TEXT)
    return arrow.replace(texts, whole, arrow.from_numpy(values[whole].astype(np.int64)).cast(arrow.TEXT))


def meanings(texts: pa.Array) -> pa.Array:
    """The texts, with those that spell a truth value or a float in one standard form."""
    if _are_plain(texts) or not arrow.matches(texts, rf"(?i:true|false)|{_WHOLE}\.0|{_FRACTION}").any():
        return texts
    truths, fractions = arrow.matches(texts, "(?i:true|false)"), arrow.matches(texts, _FRACTION)
    texts = arrow.replace(texts, truths, pc.ascii_lower(texts.filter(arrow.from_numpy(truths))))
    floats = arrow.to_numpy(texts.filter(arrow.from_numpy(fractions)), np.float64)
    return pc.replace_substring_regex(arrow.replace(texts, fractions, _float_texts(floats)), rf"^({_WHOLE})\.0$", r"\1")


def _are_plain(texts: pa.Array) -> bool:
    """A quick look at a few texts. Arrow compiles a pattern on every call, which thousands of small files feel."""
    if (data := texts.buffers()[2]) is None or data.size > _FEW_BYTES:
        return False
    letters = data.to_pybytes().lower()
    return not any(sign in letters for sign in (b".", b"e+", b"e-", b"true", b"false"))


def _is_ascii(texts: pa.Array) -> bool:
    return pc.all(pc.string_is_ascii(texts)).as_py() is not False


def identities(texts: pa.Array, name: str) -> pa.Array:
    """With accents in one form. Refuses letters that did not decode, which would make different labels the same."""
    if _is_ascii(texts):
        return texts
    if (damaged := arrow.to_mask(pc.match_substring(texts, "\ufffd"))).any():
        problem = f"{name!r} is {texts[damaged.argmax()].as_py()!r:.60}, with letters that did not decode."
        raise CellError(int(damaged.argmax()), problem, Remedy("If the file is from Windows", encoding="cp1252"))
    return engine.query("SELECT nfc_normalize(t) FROM cells", t=texts)[0].cast(arrow.TEXT)


def to_codes(cells: pa.Array, name: str, by_meaning: bool) -> tuple[arrow.Indices, pa.Array]:
    """For each row its place in an array of distinct labels, or -1 if it has none; and that array."""
    if is_mixed(cells) or not (pa.types.is_dictionary(cells.type) or pa.types.is_primitive(cells.type)):
        cells = cells if arrow.is_text(cells.type) else to_texts(cells, name)
    if not pa.types.is_dictionary(cells.type):
        cells = (cells.cast(arrow.TEXT) if pa.types.is_null(cells.type) else cells).dictionary_encode()
    indices = arrow.to_numpy(cells.indices, np.int32, -1)
    texts = to_texts(cells.dictionary, name)
    if len(texts) > MOST_GROUPS or not _is_ascii(texts):
        # A stored dictionary may list labels that no row has, and those must cause no error.
        used = np.zeros(len(texts) + 1, bool)
        used[indices] = True
        texts = arrow.nullify(texts, ~used[:-1])
    try:
        texts = identities(texts, name)
    except CellError as error:
        raise CellError(int((indices == error.index).argmax()), error.problem, *error.remedies) from None
    labels = (meanings(texts) if by_meaning else texts).dictionary_encode()
    places = arrow.to_numpy(labels.indices, np.int32, -1)
    if np.array_equal(places, np.arange(len(places))):
        return indices, labels.dictionary
    return np.append(places, np.int32(-1)).take(indices), labels.dictionary


def to_key(cells: pa.Array, name: str, lenient: bool = False) -> pa.Array:
    """Identifiers as texts; or, if each is a whole number in its plain form, as integers, which are quicker to group.

    If `lenient`, letters that did not decode are no error.
    """
    if pa.types.is_signed_integer(cells.type):
        return cells.cast(pa.int64())
    texts = to_texts(cells, name)
    if (numbers := _as_integers(texts)) is not None:
        return numbers
    standard = meanings(texts if lenient else identities(texts, name))
    return standard if standard is texts or (numbers := _as_integers(standard)) is None else numbers


def _as_integers(texts: pa.Array) -> pa.Array | None:
    with contextlib.suppress(pa.ArrowInvalid):
        # A cast that fails still reads every cell, so a few are tried first.
        texts[:16].cast(pa.int64())
        if (numbers := texts.cast(pa.int64())).cast(arrow.TEXT).equals(texts):
            return numbers
    return None


def crossed(
    groups: arrow.Indices, labels: list[Label], codes: arrow.Indices, texts: list[str], names: tuple[str, ...]
) -> tuple[arrow.Indices, list[Label]]:
    """Groups split further by one more column, with only the combinations that occur."""
    pairs = arrow.from_numpy(groups * np.int32(len(texts)) + codes).dictionary_encode()
    check_group_count(len(pairs.dictionary), names)
    places = (divmod(pair, len(texts)) for pair in pairs.dictionary.to_pylist())
    return arrow.to_numpy(pairs.indices, np.int32), [(*labels[first], texts[second]) for first, second in places]
