"""The ledger in examples/plugin, which people copy to write their own."""

import runpy
from pathlib import Path
from types import SimpleNamespace

from pydantic import SecretStr

from ticketplan import Outcome

Ledger = runpy.run_path(str(Path(__file__).parents[2] / "examples/plugin/ticketplan_ledger.py"))["Ledger"]
ENTRY = {"entry": "Ticket 1"}


def test_reading_back_says_absent_only_when_the_ledger_is_there_and_lacks_the_entry(tmp_path):
    ledger, books = Ledger(connection="books", **ENTRY), tmp_path / "books"
    context = SimpleNamespace(key="k-1", connection=SimpleNamespace(options={"folder": SecretStr(str(books))}))

    assert ledger.read_back(ENTRY, context).status == "retry"
    books.mkdir()
    assert ledger.read_back(ENTRY, context) == Outcome.absent("there is no such entry")
    assert ledger.send(ENTRY, context) == ledger.read_back(ENTRY, context) == Outcome.done({"file": "k-1.txt"})
