"""Every error as problem+json (RFC 9457)."""

import json
import math
from http import HTTPStatus
from typing import Any

import psycopg
import structlog
from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import CheckError, InvalidEventError, OutageError, UsageError
from ticketplan.planner.errors import PolicyError

log = structlog.get_logger()

MEDIA_TYPE = "application/problem+json"
PASSING = (OutageError, psycopg.OperationalError)
"""The same request may well work in a moment: an outage, a deadlock, a statement that waited too long."""

_LISTED = 20


class ProblemBody(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


class Problem(Exception):
    def __init__(self, status: int, detail: str, *, retry_after: float | None = None, **more: Any) -> None:
        super().__init__(detail)
        self.status, self.detail, self.more = status, detail, more
        self.headers = {} if retry_after is None else {"Retry-After": str(max(1, math.ceil(retry_after)))}
        if status == 401:
            self.headers["WWW-Authenticate"] = "Bearer"


def problem_of(error: Exception) -> Problem:
    match error:
        case Problem():
            return error
        case HTTPException():
            advice = "There is no such route. /openapi.json lists them." if error.status_code == 404 else error.detail
            problem = Problem(error.status_code, advice)
            problem.headers |= error.headers or {}
            return problem
        case RequestValidationError():
            # Without the input, which may be a password.
            errors = [{"at": ".".join(map(str, one["loc"])), "problem": one["msg"]} for one in error.errors()[:_LISTED]]
            return Problem(422, "; ".join(f"{one['at']}: {one['problem']}" for one in errors), errors=errors)
        case PolicyError():
            return Problem(422, str(error), errors=[{"line": p.line, "problem": p.message} for p in error.problems])
        case UsageError() | InvalidEventError():
            return Problem(422, str(error))
        case CheckError():
            return Problem(409, str(error))
    if isinstance(error, PASSING):
        # The cause names hosts and settings, which are the operator's business.
        log.warning("outage", reason=str(error) if isinstance(error, OutageError) else describe(error))
        return Problem(503, "A service that Ticketplan needs is away. Send the request again.", retry_after=2)
    log.error("request_failed", error=describe(error))
    return Problem(500, "Ticketplan failed on this request. Its log says where; please report that.")


async def answer(_request: Request, error: Exception) -> Response:
    problem = problem_of(error)
    body = ProblemBody(title=HTTPStatus(problem.status).phrase, status=problem.status, detail="").model_dump()
    content = json.dumps(body | {"detail": problem.detail} | problem.more)
    return Response(content, problem.status, problem.headers, MEDIA_TYPE)
