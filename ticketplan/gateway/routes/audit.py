"""The audit log: its records, an export, and its verification."""

import json
import tempfile
import uuid
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import IO, Annotated, Any

from fastapi import Query
from fastapi.responses import StreamingResponse
from pydantic import Field, TypeAdapter

from ticketplan.audit.records import replay
from ticketplan.audit.records.export import export_lines, record_line
from ticketplan.audit.records.reader import Problems
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit, Visiting, needs, router, slow
from ticketplan.gateway.pagination import BY_NUMBER, Page, Paged, Paging, Seq, cursor_of
from ticketplan.gateway.ticket_names import Named
from ticketplan.store import pages
from ticketplan.store.audit import StoredRecord

Kind = Annotated[str | None, Query(description="Such as event, decision, action or approval.")]
Text = Annotated[bool, Query(description="Include customers' text, arguments and results.")]

_BY_COMMIT: TypeAdapter[tuple[int, uuid.UUID, int]] = TypeAdapter(
    tuple[Annotated[int, Field(ge=0, lt=2**63)], uuid.UUID, Seq]
)
_LINES = "application/x-ndjson"

routes = router("audit")


class Feed(Page[dict[str, Any]]):
    resume: str = Field(description="A cursor that later gives what has been added since this page.")


@routes.get(
    "/v1/tickets/{ticket}/audit", response_model=Page[dict[str, Any]], openapi_extra=needs(Scope.READ, Scope.AUDIT)
)
def list_ticket_records(visit: Visiting, name: Named, paging: Paged, kind: Kind = None, text: Text = True) -> Any:
    """The ticket's chain, in order."""
    after = paging.after(BY_NUMBER, 0)
    with visit.reading() as transaction:
        rows = pages.records(transaction, name.find(transaction).key, after, paging.limit + 1, kind, text=text)
    return paging.page(rows, lambda row: row.seq, _record)


@routes.get("/v1/audit/records", response_model=Feed, openapi_extra=needs(Scope.AUDIT))
def list_records(visit: Visiting, paging: Paged, kind: Kind = None, text: Text = True) -> Any:
    """The records of all tickets, by transaction. A cursor never skips one that commits late."""
    return _feed(visit, paging, kind, text=text)


@routes.get("/v1/decisions", response_model=Feed, openapi_extra=needs(Scope.READ, Scope.AUDIT), tags=["decisions"])
def list_decisions(visit: Visiting, paging: Paged) -> Any:
    """The decision records of all tickets, in the same way as /v1/audit/records."""
    return _feed(visit, paging, "decision", text=False)


@routes.get(
    "/v1/audit/export",
    response_class=StreamingResponse,
    responses={200: {"content": {_LINES: {}}}},
    openapi_extra=needs(Scope.AUDIT),
)
@slow
def export(visit: Visiting, text: Text = True) -> StreamingResponse:
    """The whole log as JSON Lines, for `ticketplan audit verify FILE`."""
    # Through a file, so that a slow reader holds no snapshot open and a failure is not taken for the end.
    with ExitStack() as unless_done, visit.reading() as transaction:
        file = unless_done.enter_context(tempfile.TemporaryFile())
        file.writelines(f"{line}\n".encode() for line in export_lines(transaction, with_text=text))
        unless_done.pop_all()
    return StreamingResponse(_chunks(file), headers={"Content-Length": str(file.tell())}, media_type=_LINES)


@routes.get("/v1/audit/verify", openapi_extra=needs(Scope.AUDIT))
@slow
def verify(visit: Visiting) -> dict[str, Any]:
    """Check every chain, and hold it against the signed checkpoints. With none, the answer is not ok."""
    evidence = visit.services.wiring.evidence(visit.caller.tenant)

    def lines() -> Generator[str, None, None]:
        # The snapshot is taken after the outside checkpoints are read, so that it is newer than all of them.
        with visit.reading() as transaction:
            yield from export_lines(transaction)

    with closing(lines()) as log:
        result = evidence.verify(log, current=True)
    counts = {"records": result.records, "tickets": result.tickets} | asdict(result.coverage)
    return _verdict(result.problems) | counts | {"keys_from_database": evidence.keys_from_database}


@routes.get("/v1/audit/replay", openapi_extra=needs(Scope.AUDIT))
@slow
def replay_decisions(visit: Visiting) -> dict[str, Any]:
    """Compute every decision again."""
    with visit.reading() as transaction:
        result = replay.replay(export_lines(transaction, with_text=False))
    return _verdict(result.problems) | {"decisions": result.decisions}


def _feed(visit: Visit, paging: Paging, kind: str | None, *, text: bool) -> dict[str, Any]:
    after = paging.after(_BY_COMMIT, (0, uuid.UUID(int=0), 0))
    with visit.reading() as transaction:
        rows = pages.all_records(transaction, after, paging.limit + 1, kind, text=text)
    page = paging.page(rows, lambda row: row[:3], _record)
    return page | {"resume": page["next"] or cursor_of(rows[-1][:3] if rows else after)}


def _record(row: pages.Record) -> list[Any]:
    return [json.loads(record_line(StoredRecord(row.body, row.hash, row.attachment)))]


def _verdict(problems: Problems) -> dict[str, Any]:
    return {"ok": not problems.count, "problems": problems.listed, "problem_count": problems.count}


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(256 * 1024), b"")
