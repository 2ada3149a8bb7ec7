"""An action kind that books an entry as a file: `do: {ledger: {connection: books, entry: "..."}}`."""

from pathlib import Path
from typing import Any

from ticketplan import Call, CallContext, Outcome


class Ledger(Call):
    connection: str
    entry: str

    @property
    def can_read_back(self) -> bool:
        return True

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        file = _file(context)
        if not file.parent.is_dir():
            return Outcome.retry("the ledger's folder is not there")
        # Renamed into place, so that a file which is there is whole.
        draft = file.with_suffix(".draft")
        draft.write_text(arguments["entry"], encoding="utf-8")
        draft.rename(file)
        return Outcome.done({"file": file.name})

    def read_back(self, arguments: Any, context: CallContext) -> Outcome:
        file = _file(context)
        # `absent` lets the entry be booked again, so say it only when the ledger itself has been seen.
        if not file.parent.is_dir():
            return Outcome.retry("the ledger's folder is not there")
        return Outcome.done({"file": file.name}) if file.exists() else Outcome.absent("there is no such entry")


def _file(context: CallContext) -> Path:
    assert context.connection is not None
    return Path(context.connection.options["folder"].get_secret_value()) / f"{context.key}.txt"
