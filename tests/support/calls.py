"""A session's `call_totals`, over all threads."""

import platform

from support.session import Row, Session

BREAKPOINT = b"\xa0\x00\x20\xd4" if platform.machine() == "aarch64" else b"\xcc"


def totals(session: Session) -> dict[str, Row]:
    rows = session.query(
        "SELECT name, sum(count) AS count, sum(total_ns) AS total_ns, min(min_ns) AS min_ns"
        " FROM call_totals GROUP BY name"
    )
    return {row.name: row for row in rows}


def counts(session: Session) -> dict[str, int]:
    return {name: row.count for name, row in totals(session).items()}
