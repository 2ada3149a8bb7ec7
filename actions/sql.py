"""`sql`: one statement on a named Postgres connection. Every `{{ value }}` becomes a bound parameter."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from decimal import Decimal
from functools import partial
from typing import Any, ClassVar, Self

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from pydantic import BaseModel, ConfigDict, field_validator, model_validator
from pydantic_core import to_jsonable_python

from actions.calling import MAX_ANSWER_BYTES
from actions.checks import check_found_expression, is_empty, is_found
from actions.kinds import Call, CallContext, Scope
from planner.expressions import render
from store.conninfo import is_about_tls, parameters_of
from tickets.outcomes import Outcome

MAX_ROWS = 1000

_COUNT, _FITS = "ticketplan count", "ticketplan fits"
_MAY_GIVE_ROWS = re.compile(
    r"\breturning\b|^(\s|\(|--.*\n|/\*[\s\S]*?\*/)*+(select|with|values|table)\b", re.IGNORECASE
)
_LAST_SEMICOLON = re.compile(r";(\s|;|--[^\n']*|/\*[^']*?\*/)*+\Z")


def _binds_its_values(statement: str | None) -> str | None:
    quoted = re.findall(r"'[^']*'", re.sub(r"\{\{.*?\}\}", "{{}}", statement or "", flags=re.DOTALL))
    if any("{{}}" in literal for literal in quoted):
        raise ValueError("write {{ value }} without quotes around it; it is sent as a parameter")
    return statement


class SqlCheck(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    query: str
    found: str | None = None
    """An expression over `result`. Without it, a row with any value but 0, false or null shows the write."""

    _bound = field_validator("query")(_binds_its_values)
    _valid_found = model_validator(mode="after")(check_found_expression)


class Sql(Call):
    connection_kinds: ClassVar[tuple[str, ...]] = ("sql",)

    connection: str
    query: str | None = None
    execute: str | None = None
    check: SqlCheck | None = None

    _bound = field_validator("query", "execute")(_binds_its_values)

    @model_validator(mode="after")
    def _has_one_statement(self) -> Self:
        if (self.query is None) == (self.execute is None):
            raise ValueError("give either `query`, which runs read-only, or `execute`, which writes")
        return self

    @property
    def writes(self) -> bool:
        return self.execute is not None

    @property
    def can_read_back(self) -> bool:
        return self.check is not None

    def arguments(self, scope: Scope) -> dict[str, Any]:
        statement = _statement(self.query or self.execute or "", scope)
        return statement | ({"check": _statement(self.check.query, scope)} if self.check else {})

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        return _run(arguments, context, writes=self.writes)

    def read_back(self, arguments: Any, context: CallContext) -> Outcome:
        assert self.check is not None
        answer = _run(arguments["check"], context, writes=False)
        if answer.status == "done" and not self.check.found:
            return Outcome.absent("the check found no row") if is_empty(answer.result["rows"]) else answer
        return is_found(answer, self.check.found)


def _statement(template: str, scope: Scope) -> dict[str, Any]:
    parameters: list[object] = []

    def bind(value: object) -> str:
        parameters.append(value)
        return f"${len(parameters)}"

    return {"statement": render(template, scope, bind), "parameters": parameters}


def _run(request: Mapping[str, Any], context: CallContext, *, writes: bool) -> Outcome:
    assert context.connection is not None
    try:
        parameters = parameters_of(context.connection.url.get_secret_value(), writes=writes)
        parameters["connect_timeout"] = max(2, int(context.timeout / 2))
        connection = psycopg.connect(cursor_factory=psycopg.RawCursor, row_factory=dict_row, **parameters)
    except psycopg.Error as error:
        cause = "no verified TLS; see `connection test`" if is_about_tls(error) else type(error).__name__
        return Outcome.retry(f"could not connect ({cause})")
    with closing(connection):
        try:
            result = _execute(connection, request, context.timeout, writes=writes)
        except psycopg.OperationalError as error:
            # Nothing was committed, so this is certain.
            return Outcome.retry(_describe(error))
        except psycopg.Error as error:
            return Outcome.refused(_describe(error))
        try:
            connection.commit()
        except psycopg.Error as error:
            if connection.closed:
                return Outcome.unknown("the connection was lost during the commit")
            return (Outcome.retry if isinstance(error, psycopg.OperationalError) else Outcome.refused)(_describe(error))
    if result is None:
        reason = f"the answer is over {MAX_ROWS:,} rows or {MAX_ANSWER_BYTES:,} bytes"
        return Outcome("done", reason=reason) if writes else Outcome.refused(reason)
    return Outcome.done(result)


def _execute(connection: psycopg.Connection[Any], request: Mapping[str, Any], timeout: float, *, writes: bool) -> Any:
    """None if the answer is too large."""
    connection.read_only = not writes
    # The server gives up a little before we do, which makes a slow statement a certain failure.
    connection.execute("SELECT set_config('statement_timeout', $1, true)", [str(max(1, int(timeout * 800)))])
    parameters = [Jsonb(value) if isinstance(value, dict) else value for value in request["parameters"]]
    # Prepared, because that admits one statement only: a second could end the read-only transaction.
    run = partial(connection.execute, params=parameters, prepare=True)
    statement = request["statement"]
    if not writes or _MAY_GIVE_ROWS.search(statement):
        # SHOW and CALL are among those that cannot stand inside another statement.
        with suppress(psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported), connection.transaction():
            rows = run(_measured(statement, writes=writes).encode()).fetchall()
            count, fits = rows[0][_COUNT], rows[0][_FITS]
            return _result(rows[:count], count) if fits else None
    cursor = run(statement.encode())
    if cursor.description is None:
        return _result([], cursor.rowcount)
    return _result(cursor.fetchall(), cursor.rowcount) if cursor.rowcount <= MAX_ROWS else None


def _measured(statement: str, *, writes: bool) -> str:
    """The driver takes in whatever it is sent, so the server measures the answer, and sends it only if it fits.

    A read stops at the first row too many. A write is counted, which makes it run to its end.
    """
    return f"""
        WITH ticketplan_answer AS MATERIALIZED (\n{_LAST_SEMICOLON.sub("", statement)}\n)
        SELECT size.*, answer.* FROM (
            SELECT {"(SELECT count(*) FROM ticketplan_answer)" if writes else "count(*)"} AS "{_COUNT}",
                   count(*) <= {MAX_ROWS}
                   AND coalesce(sum(octet_length(ROW(one.*)::text)), 0) <= {MAX_ANSWER_BYTES} AS "{_FITS}"
            FROM (SELECT * FROM ticketplan_answer LIMIT {MAX_ROWS + 1}) one
        ) size LEFT JOIN LATERAL (SELECT * FROM ticketplan_answer WHERE size."{_FITS}" OFFSET 0) answer ON true"""


def _result(fetched: list[dict[str, Any]], count: int) -> dict[str, Any]:
    rows = [{name: _plain(value) for name, value in row.items() if name not in (_COUNT, _FITS)} for row in fetched]
    return {"rows": rows, "row_count": count} | (rows[0] if rows else {})


def _plain(value: object) -> Any:
    """JSON data. Amounts become numbers, so that a policy can compare them."""
    if isinstance(value, Decimal):
        return float(value)
    return to_jsonable_python(value, bytes_mode="hex", fallback=str)


def _describe(error: psycopg.Error) -> str:
    return error.diag.message_primary or type(error).__name__
