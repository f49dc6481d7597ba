"""A recording of any size that is made by SQL, so that all of it is known. See synthetic.sql."""

import sqlite3
import subprocess
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from support.paths import ROOT, UNSPOOL
from support.session import Session

EPOCH_NS = 1_767_225_600_000_000_123

# A wait, half a sample and a sixth of a mark.
EVENTS_A_CYCLE = 5 / 3

# Text that each format must keep as text. It ends with half a character.
HOSTILE = b'=1+1;"q",\'</script><img src=x onerror=alert(1)>]]>&\x1b[31m\nend\xc3'


def synthetic(
    path: Path,
    threads: int = 4,
    cycles: int = 200,
    stacks: int = 12,
    change: Callable[[sqlite3.Connection], object] | None = None,
) -> Session:
    """Writes the database `path`, after `change` has had its way with it."""
    draft = path.with_suffix(".draft")
    with closing(sqlite3.connect(draft)) as db:
        db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        for schema in sorted((ROOT / "user/model/schema").glob("*.sql")):
            db.executescript(schema.read_text())
        db.execute(
            "CREATE TEMP TABLE shape AS SELECT ? AS epoch, ? AS threads, ? AS cycles, ? AS stacks",
            (EPOCH_NS, threads, cycles, stacks),
        )
        db.executescript(Path(__file__).with_suffix(".sql").read_text())
        db.executescript((ROOT / "user/model/derive/indexes.sql").read_text())
        if change:
            change(db)
        db.commit()
    # This adds the checksum.
    subprocess.run([UNSPOOL, "export", draft, "-o", path], check=True, capture_output=True)
    draft.unlink()
    return Session(path)


def make_hostile(db: sqlite3.Connection) -> None:
    """Puts HOSTILE in each kind of text that comes from a traced program."""
    for table, column, which in [
        ("session", "value", "key = 'command'"),
        ("process", "name", "1"),
        ("thread", "name", "id = 1"),
        ("frame", "function", "id = 2"),
        ("frame", "module", "id = 2"),
        ("frame", "file", "id = 2"),
        ("mark", "name", "name = 'batch'"),
        ("mark", "domain", "1"),
        ("off_cpu", "object", "1"),
        ("lock", "name", "1"),
        ("counter", "instance", "1"),
    ]:
        db.execute(f"UPDATE {table} SET {column} = CAST(? AS TEXT) WHERE {which}", [HOSTILE])
    db.execute("INSERT INTO loss VALUES ('events', 3, CAST(? AS TEXT))", [HOSTILE])
