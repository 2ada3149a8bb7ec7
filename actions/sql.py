"""`sql`: one statement on a named Postgres connection. Every `{{ value }}` becomes a bound parameter."""

import re
from collections.abc import Mapping
from contextlib import closing, suppress
from decimal import Decimal
from typing import Any, ClassVar, Self

import psycopg
from psycopg import generators
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ExecStatus
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from ticketplan.actions.call_runner import MAX_ANSWER_BYTES
from ticketplan.actions.checks import check_found_expression, is_empty, is_found
from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import render
from ticketplan.store.conninfo import is_about_tls, parameters_of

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

    query: str = Field(description="A statement that looks for the write.")
    found: str | None = Field(None, description="An expression over `result` that is true if the write is there.")
    """An expression over `result`. Without it, a row with any value but 0, false or null shows the write."""

    _bound = field_validator("query")(_binds_its_values)
    _valid_found = model_validator(mode="after")(check_found_expression)


class Sql(Call):
    kind_name = "sql"
    connection_kinds: ClassVar[tuple[str, ...]] = ("sql",)

    connection: str = Field(description="The name of an `sql` connection.")
    query: str | None = Field(None, description="A statement that only reads.")
    execute: str | None = Field(None, description="A statement that writes.")
    check: SqlCheck | None = Field(None, description="A read that shows whether the write happened.")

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
            # A read may have been left half way, and has nothing to commit.
            if writes:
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
    statement = request["statement"]
    if not writes or _MAY_GIVE_ROWS.search(statement):
        # SHOW and CALL are among those that cannot stand inside another statement.
        with suppress(psycopg.errors.SyntaxError, psycopg.errors.FeatureNotSupported), connection.transaction():
            # Prepared, because that admits one statement only: a second could end the read-only transaction.
            measured = _measured(statement, writes=writes).encode()
            rows = connection.execute(measured, parameters, prepare=True).fetchall()
            count, fits = rows[0][_COUNT], rows[0][_FITS]
            return _result(rows[:count], count) if fits else None
    return _row_by_row(connection, statement, parameters, writes=writes)


def _row_by_row(connection: psycopg.Connection[Any], statement: str, parameters: list[Any], *, writes: bool) -> Any:
    """For what the server cannot measure. Past the limit a read is left, and a write's rows are dropped as they come.

    The driver's own `stream` fails on a statement that gives no rows, and loses its count.
    """
    wire, values, encoding = connection.pgconn, Transformer(connection), connection.info.encoding
    dumped = values.dump_sequence(parameters, [PyFormat.AUTO] * len(parameters))
    # Like a prepared one, this admits one statement only.
    wire.send_query_params(statement.encode(), dumped, values.types, values.formats)
    wire.set_single_row_mode()
    connection.wait(generators.send(wire))
    rows: list[dict[str, Any]] = []
    count, size, fits = 0, 0, True
    while (fits or writes) and (part := connection.wait(generators.fetch(wire))):
        if part.status == ExecStatus.FATAL_ERROR:
            raise psycopg.errors.error_from_result(part, encoding)
        if part.status in (ExecStatus.COMMAND_OK, ExecStatus.EMPTY_QUERY):
            count = -1 if part.command_tuples is None else part.command_tuples
        elif part.status not in (ExecStatus.SINGLE_TUPLE, ExecStatus.TUPLES_OK):
            raise psycopg.NotSupportedError
        elif part.ntuples and fits:
            columns = range(part.nfields)
            count, size = count + 1, size + sum(len(part.get_value(0, column) or b"") for column in columns)
            if fits := count <= MAX_ROWS and size <= MAX_ANSWER_BYTES:
                values.set_pgresult(part)
                names = [(part.fname(column) or b"").decode(encoding) for column in columns]
                rows.append(dict(zip(names, values.load_row(0, tuple), strict=True)))
    return _result(rows, count) if fits else None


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
