"""What a route takes. Anything else is refused, since a filter that is ignored gives a wrong answer."""

from dataclasses import dataclass
from typing import Self

from fastapi.dependencies.utils import get_flat_params
from fastapi.params import Query
from fastapi.routing import APIRoute
from starlette.datastructures import QueryParams

from ticketplan.gateway.problems import Problem
from ticketplan.planner.errors import quoted, unknown

_EMPTY = (b"", b"{}", b"null")


@dataclass(frozen=True)
class Inputs:
    parameters: tuple[str, ...]
    has_body: bool
    """Its model refuses the keys that it does not know."""

    @classmethod
    def of(cls, route: APIRoute) -> Self:
        names = (one.alias for one in get_flat_params(route.dependant) if isinstance(one.field_info, Query))
        return cls(tuple(names), route.body_field is not None or "requestBody" in (route.openapi_extra or {}))

    def require_known(self, query: QueryParams, body: bytes) -> None:
        for name in query:
            if name not in self.parameters:
                raise _refusal(name, unknown("query parameter", name, self.parameters))
            if len(query.getlist(name)) > 1:
                raise _refusal(name, f"{quoted(name)} is given more than once, and takes one value.")
        if not self.has_body and b"".join(body.split()) not in _EMPTY:
            raise Problem(422, "body: this route takes none. /openapi.json lists its parameters.")


def _refusal(name: str, problem: str) -> Problem:
    return Problem(422, f"query: {problem}", errors=[{"at": f"query.{name[:100]}", "problem": problem}])
