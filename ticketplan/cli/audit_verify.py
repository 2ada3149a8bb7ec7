"""What `ticketplan audit verify` checks against, and how it says what the signatures cover."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from ticketplan import checkpoints
from ticketplan.audit.chain import files
from ticketplan.audit.chain.evidence import Evidence
from ticketplan.audit.chain.verification import Verification
from ticketplan.cli.output import count
from ticketplan.domain.errors import UsageError
from ticketplan.installation import Installation

_LINES_TO_FIND_THE_TENANT = 1000


def trusted(
    here: Installation, tenant: str, key_files: list[Path], outside: Path | None, *, is_export: bool
) -> Evidence:
    """The installation's own keys and folder, unless others are named."""
    named = [key for path in key_files for key in files.public_keys(path)]
    if named and is_export:
        return Evidence(tenant, named, outside)
    asks = not (named or checkpoints.given_keys(here.settings)) and here.settings.database_url
    own = checkpoints.evidence(here.settings, here.database if asks else None, tenant)
    if outside and not (named or own.keys):
        raise UsageError("Checkpoints prove nothing without their key. Add --public-key FILE.")
    return replace(own, keys=named or own.keys, outside=outside or own.outside, lost=() if is_export else own.lost)


def tenant_of(lines: Iterable[str | bytes], default: str) -> tuple[str, Iterator[str | bytes]]:
    """Whose log it is, from its first lines, and all the lines again."""
    rest, read, tenant = iter(lines), [], None
    for text in islice(rest, _LINES_TO_FIND_THE_TENANT):
        read.append(text)
        try:
            line = json.loads(text)
            if line["kind"] != "policy":
                tenant = line["tenant"]
                break
        except (ValueError, LookupError, TypeError, RecursionError):
            continue  # Verification will name the line.
    plain = isinstance(tenant, str) and re.fullmatch(r"[a-z0-9_-]{1,63}", tenant)
    return str(tenant) if plain else default, chain(read, rest)


def coverage_notes(result: Verification, evidence: Evidence, *, is_export: bool) -> Iterator[tuple[str, str | None]]:
    """Sentences, each with its style."""
    coverage = result.coverage
    if is_export and coverage.exported_at:
        text = "" if result.with_text else ", without customers' text"
        yield f"The export says that it was made at {_when(coverage.exported_at)}{text}.", None
    until = f"holds all that was signed up to {_when(coverage.signed_until)}" if coverage.signed_until else None
    signed = count(coverage.checkpoints, "signed checkpoint")
    yield f"Checked against {signed}: the log {until or 'holds none of them in full'}.", None if until else "yellow"
    if coverage.unsigned_records:
        yield f"Not covered by any signature: {count(coverage.unsigned_records, 'record')}.", "yellow"
    if coverage.later_checkpoints and coverage.newest_checkpoint:
        yield (
            f"This is not the current log. Signing went on until {_when(coverage.newest_checkpoint)}, with records of "
            f"{count(coverage.later_tickets, 'ticket')} that are not in it. If it should be current, it was cut.",
            "yellow",
        )
    if evidence.keys_from_database:
        yield "The keys came from the database, whose administrator could add one. Set TICKETPLAN_PUBLIC_KEY.", "yellow"
    if not coverage.outside_checkpoints:
        yield "Only the log's own checkpoints were used. A cut that took the newest with it needs --checkpoints.", None


def _when(time: str) -> str:
    return f"{time[:19].replace('T', ' ')} UTC"
