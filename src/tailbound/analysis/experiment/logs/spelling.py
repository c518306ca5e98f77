"""Ids that two logs spell differently. If only some of them match, the others' events would count as zeros."""

from typing import Any

# An id as it is after losing its capitals, its leading zeros, or its digits past those of a float.
_LOOSE = "coalesce(try_cast(unit AS DOUBLE)::VARCHAR, lower(unit))"
_IS_NO_FLOAT = "try_cast(unit AS HUGEINT) <> try_cast(try_cast(unit AS DOUBLE) AS HUGEINT)"
_FEWEST = 10
# Where ids truly differ so little, as in base 62, the assigned ones are about as often alike among themselves.
_TOO_COMMON = 10


def misspelt_id(connection: Any) -> tuple[str, str] | None:
    """An id of the table `sampled` and its lookalike in `units`, if far too many with no assignment have one."""
    [(strangers, alike, example)] = connection.sql(
        f"""WITH strangers AS (SELECT DISTINCT unit, {_LOOSE} AS loose FROM sampled ANTI JOIN units USING (unit)),
        assigned AS (SELECT unit, {_LOOSE} AS loose FROM units)
        SELECT count(*), count(assigned.unit), min([strangers.unit, assigned.unit]) FILTER (assigned.unit IS NOT NULL)
        FROM strangers LEFT JOIN assigned USING (loose)"""
    ).fetchall()
    if alike < _FEWEST:
        return None
    [(among_assigned,)] = connection.sql(f"SELECT 1 - count(DISTINCT {_LOOSE}) / count(*) FROM units").fetchall()
    # Long ids that are close together are alike among themselves too, but only one log has been through floats.
    has_every_digit = {
        connection.sql(f"SELECT bool_or({_IS_NO_FLOAT}) FROM {table}").fetchall()[0][0]
        for table in ("sampled", "units")
    }
    is_misspelt = alike / strangers > _TOO_COMMON * among_assigned or has_every_digit == {True, False}
    return tuple(example) if is_misspelt else None
