"""What a tenant remembers across its tickets, under keyed hashes: what was done once, and what was denied."""

from collections.abc import Iterable, Mapping

from ticketplan.domain.extraction import Value
from ticketplan.domain.keys import Taken, key_of
from ticketplan.domain.strangers import name_key
from ticketplan.store.database import Transaction, as_json, as_keys


class StoredKeys:
    """Each change commits or rolls back with the step that makes it."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction

    def find(self, keys: Iterable[str], call: str | None = None) -> list[Taken]:
        return [Taken(*row) for row in self._transaction.rows("keys.find", keys=as_keys(keys), call=call)]

    def take(self, key: str, ticket: str, call: str | None = None) -> bool:
        return self._transaction.row("keys.take", key=key, ticket=ticket, call=call) is not None

    def give_back(self, key: str, ticket: str) -> None:
        self._transaction.rows("keys.give_back", key=key, ticket=ticket)

    def complete(self, keys: Iterable[str], undone: Iterable[str]) -> None:
        self._transaction.rows("keys.complete", keys=as_keys(keys), undone=as_keys(undone))

    def deny(self, keys: Iterable[str], ticket: str) -> None:
        self._transaction.rows("keys.deny", keys=as_keys(keys), ticket=ticket)

    def denied_on(self, keys: Iterable[str]) -> set[str]:
        return {row.ticket_id for row in self._transaction.rows("keys.denied_on", keys=as_keys(keys))}

    def seal(self, memory: Mapping[str, Value]) -> None:
        if memory:
            values = {key_of("memory", slot): value for slot, value in memory.items()}
            self._transaction.rows("keys.seal", values=as_json(values))

    def sealed(self, slots: Iterable[str]) -> dict[str, Value]:
        by_key = {key_of("memory", slot): slot for slot in slots}
        return {by_key[row.plain]: row.value for row in self._transaction.rows("keys.sealed", keys=as_keys(by_key))}

    def seal_names(self, names: Iterable[str]) -> None:
        """Leaves no plain hash of these addresses or ids in any ticket."""
        for name in names:
            self._transaction.rows("keys.seal_name", name=name_key(name))
