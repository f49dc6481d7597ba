"""Reads what `unspool export` writes."""

import json
import re
from collections import Counter
from decimal import Decimal
from pathlib import Path
from typing import Any

from support.product import Unspool
from support.session import Session

# The states that each --weight counts.
WEIGHTS = {"wall": "1", "cpu": "state = 'running'", "wait": "state NOT IN ('running', 'runnable')"}


def export(unspool: Unspool, source: object, name: str, *options: object) -> Path:
    """Writes the file `name`, whose ending gives the format."""
    path = unspool.directory / name
    unspool.run("export", source, "-o", path, *options)
    return path


def weighed_total(session: Session, weight: str) -> int:
    return int(session.value(f"SELECT sum(total_ns) FROM stack_times WHERE {WEIGHTS[weight]}"))


def read_folded(path: Path) -> Counter[tuple[str, ...]]:
    stacks: Counter[tuple[str, ...]] = Counter()
    for line in path.read_text().splitlines():
        frames, _, count = line.rpartition(" ")
        stacks[tuple(frames.split(";"))] += int(count)
    return stacks


def read_trace(path: Path) -> Any:
    """A Chrome trace, with its times exact."""
    return json.loads(path.read_text(), parse_float=Decimal)


def page_data(path: Path) -> Any:
    """The JSON that report.html holds."""
    found = re.search(r'<script id="data"[^>]*>(.*?)</script>', path.read_text(), re.S)
    assert found
    return json.loads(found[1])
