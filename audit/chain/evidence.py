"""What a log is held against, and the verdict on it. With nothing to check against, no log is in order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ticketplan.audit.chain.files import outside_checkpoints
from ticketplan.audit.chain.signatures import PublicKey
from ticketplan.audit.chain.verification import Verification, verify


@dataclass(frozen=True)
class Evidence:
    tenant: str
    keys: Sequence[PublicKey]
    outside: Path | None = None
    """The copy of the checkpoints."""
    lost: Sequence[Path] = ()
    """Checkpoints that the database has lost. A restore and a cut log look alike, so only a person can accept that."""
    keys_from_database: bool = False

    def verify(self, lines: Iterable[str | bytes], *, current: bool) -> Verification:
        kept = outside_checkpoints(self.outside, self.tenant) if self.outside else ()
        result = verify(lines, self.keys, kept, current=current)
        for path in self.lost:
            result.problems.add(
                f"the log has lost checkpoints, which are kept in {path}; "
                "if a backup was restored on purpose, accept that with `ticketplan restored --over`"
            )
        if result.coverage.unsigned_records == result.records and not result.problems.count:
            result.problems.add(
                f"nothing vouches for the log, so a removed ticket would not show: {self._why(current)}"
            )
        return result

    def _why(self, current: bool) -> str:
        if not (self.keys or current):
            return "there is no key to check it with; name one with --public-key"
        return "no checkpoint by a trusted key holds a record of it; `ticketplan audit checkpoint` signs what is there"
