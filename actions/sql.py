"""`sql`: one statement on a named Postgres connection. Every `{{ value }}` becomes a bound parameter."""

import re
from collections.abc import Mapping
from contextlib import closing
from decimal import Decimal
from typing import Any, ClassVar, Self

import psycopg
from psycopg.rows import dict_row
from psycopg.types.json import Jsonb
from pydantic import BaseModel, ConfigDict, field_validator, model_validator
from pydantic_core import to_jsonable_python

from actions.calling import check_found_expression, is_found
from actions.kinds import Call, CallContext, Scope
from planner.expressions import render
from tickets.outcomes import Outcome

MAX_ROWS = 1000


def _binds_its_values(statement: str | None) -> str | None:
    quoted = re.findall(r"'[^']*'", re.sub(r"\{\{.*?\}\}", "{{}}", statement or "", flags=re.DOTALL))
    if any("{{}}" in literal for literal in quoted):
        raise ValueError("write {{ value }} without quotes around it; it is sent as a parameter")
    return statement


class SqlCheck(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    query: str
    found: str | None = None
    """An expression over `result`. Without it, any row means that the write is there."""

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
        if answer.status == "done" and not answer.result["rows"] and not self.check.found:
            return Outcome.absent("the check found no row")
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
        connection = psycopg.connect(
            context.connection.url.get_secret_value(),
            connect_timeout=max(2, int(context.timeout / 2)),
            cursor_factory=psycopg.RawCursor,
            row_factory=dict_row,
        )
    except psycopg.Error as error:
        return Outcome.retry(f"could not connect ({type(error).__name__})")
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
    return Outcome.done(result)


def _execute(connection: psycopg.Connection[Any], request: Mapping[str, Any], timeout: float, *, writes: bool) -> Any:
    connection.read_only = not writes
    # The server gives up a little before we do, which makes a slow statement a certain failure.
    connection.execute("SELECT set_config('statement_timeout', $1, true)", [str(max(1, int(timeout * 800)))])
    parameters = [Jsonb(value) if isinstance(value, dict) else value for value in request["parameters"]]
    # Prepared, because that admits one statement only: a second could end the read-only transaction.
    cursor = connection.execute(request["statement"].encode(), parameters, prepare=True)
    fetched = cursor.fetchmany(MAX_ROWS) if cursor.description else []
    rows = [{name: _plain(value) for name, value in row.items()} for row in fetched]
    return {"rows": rows, "row_count": cursor.rowcount} | (rows[0] if rows else {})


def _plain(value: object) -> Any:
    """JSON data. Amounts become numbers, so that a policy can compare them."""
    if isinstance(value, Decimal):
        return float(value)
    return to_jsonable_python(value, bytes_mode="hex", fallback=str)


def _describe(error: psycopg.Error) -> str:
    return error.diag.message_primary or type(error).__name__
