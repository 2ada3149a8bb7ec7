"""Named SQL, from the files in `sql/`."""

import re
from functools import cache
from importlib.resources import files

_NAME = re.compile(r"^-- name: (\w+)$", re.MULTILINE)


@cache
def query(name: str) -> bytes:
    """`query("work.release")` is the statement under `-- name: release` in `sql/work.sql`."""
    file, _, statement = name.partition(".")
    parts = _NAME.split((files("ticketplan.store") / "sql" / f"{file}.sql").read_text(encoding="utf-8"))
    return parts[parts.index(statement) + 1].strip().encode()
