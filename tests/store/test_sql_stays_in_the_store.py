"""Only `ticketplan.store` knows the queries, so that a change of schema is a change in one folder."""

import ast
import os
import re
from pathlib import Path

import pytest

import ticketplan

PACKAGE = Path(ticketplan.__file__).parent
QUERIES = {
    f"{file.stem}.{name}"
    for file in (PACKAGE / "store/sql").glob("*.sql")
    for name in re.findall(r"(?m)^-- name: (\w+)$", file.read_text())
}
SQL = re.compile(r"\b(SELECT\s.*\bFROM|SELECT \w+\(|INSERT INTO|DELETE FROM|UPDATE \w+ SET|VACUUM)", re.DOTALL)
RUNNERS = {"rows", "row", "stream", "typed", "first", "column", "value"}


def leaks(source):
    nodes = list(ast.walk(ast.parse(source)))
    # A scratch SQLite file is no part of the store.
    has_own_database = "sqlite3" in source
    for node in nodes:
        match node:
            case ast.Constant(value=str(text)) if text in QUERIES or (SQL.search(text) and not has_own_database):
                yield node.lineno
            case ast.Attribute(value=owner, attr=name) if name in RUNNERS and ast.unparse(owner).endswith(
                "transaction"
            ):
                yield node.lineno


def sources():
    for folder, _, names in os.walk(PACKAGE, followlinks=True):
        for file in (Path(folder, name) for name in names if name.endswith(".py")):
            yield file.relative_to(PACKAGE).as_posix(), file.read_text()


def test_no_module_outside_the_store_names_a_query_or_holds_sql():
    # The `sql` kind of action talks to the user's own database.
    outside = {name: text for name, text in sources() if not name.startswith(("store/", "actions/sql"))}
    assert any(name.startswith("audit/") for name in outside)
    assert [f"{name}:{line}" for name, text in outside.items() for line in leaks(text)] == []


@pytest.mark.parametrize(
    "source",
    ['name = "tickets.lock"', "uow.transaction.rows(name)", 'connection.execute("SELECT id FROM tickets")'],
)
def test_a_leak_is_seen(source):
    assert list(leaks(source)) == [1]


def test_every_query_is_used():
    store = "".join(text for name, text in sources() if name.startswith("store/"))
    assert {name for name in QUERIES if f'"{name}"' not in store} == set()
