"""`http`: one request through a named connection."""

from collections.abc import Mapping
from typing import Any, ClassVar

import httpx2
from pydantic import Field, model_validator

from ticketplan.actions.call_runner import MAX_ANSWER_BYTES
from ticketplan.actions.checks import check_found_expression, is_found
from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, call
from ticketplan.http.templates import AnyRequestTemplate, RequestTemplate


class HttpCheck(RequestTemplate):
    found: str | None = Field(None, description="An expression over `result` that is true if the write is there.")
    """An expression over `result`. Without it, the answer must plainly be the write's own record."""

    _valid_found = model_validator(mode="after")(check_found_expression)


class Http(AnyRequestTemplate, Call):
    kind_name = "http"
    connection_kinds: ClassVar[tuple[str, ...]] = ("http",)

    connection: str = Field(description="The name of an `http` connection.")
    check: HttpCheck | None = Field(None, description="A read that shows whether the write happened.")

    @property
    def writes(self) -> bool:
        return self.get is None

    @property
    def can_read_back(self) -> bool:
        return self.check is not None

    def arguments(self, scope: Scope) -> dict[str, Any]:
        return self.request(scope) | ({"check": self.check.request(scope)} if self.check else {})

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        return exchange(arguments, context, writes=self.writes)

    def read_back(self, arguments: Any, context: CallContext) -> Outcome:
        assert self.check is not None
        return is_found(exchange(arguments["check"], context, writes=False), self.check.found, arguments["json"])


def exchange(request: Mapping[str, Any], context: CallContext, *, writes: bool) -> Outcome:
    connection = context.connection
    assert connection is not None
    headers = httpx2.Headers(request["headers"])
    headers.update(connection.revealed_headers)
    if writes:
        headers.setdefault(connection.idempotency_header, context.key)
    url = connection.url.get_secret_value()
    url = url.rstrip("/") + request["path"] if request["path"] else url
    try:
        answer = call(request["method"], url, headers, request["json"], context.timeout, MAX_ANSWER_BYTES)
    except CallError as failure:
        return Outcome.absent(failure.outcome.reason) if failure.status == 404 and not writes else failure.outcome
    if answer.cut and not writes:
        return Outcome.refused(f"the answer is over {MAX_ANSWER_BYTES:,} bytes")
    return Outcome.done(answer.data)
