"""An HTTP request written as templates. Each value is escaped for the place where it stands."""

import json
import re
from typing import Any, Self
from urllib.parse import quote, unquote, urlencode

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ticketplan.planner.expressions.evaluator import Scope, TemplateError, render, render_tree

_METHODS = ("get", "post", "put", "patch", "delete")
_HEADER_SAFE = "".join(chr(code) for code in range(0x20, 0x7F) if chr(code) != "%")


class RequestTemplate(BaseModel):
    """One that may be used to read. Some APIs search by POST."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    get: str | None = Field(None, description="The path of a GET request.")
    post: str | None = Field(None, description="The path of a POST request.")
    query: dict[str, str | bool] = Field(default_factory=dict, description="The query's parameters.")
    headers: dict[str, str] = Field(default_factory=dict, description="More headers to send.")
    body: Any = Field(default=None, alias="json", description="The body, sent as JSON.")

    @property
    def _paths(self) -> dict[str, str]:
        return {method: path for method in _METHODS if (path := getattr(self, method, None)) is not None}

    @model_validator(mode="after")
    def _has_one_path(self) -> Self:
        if len(self._paths) != 1:
            methods = ", ".join(method for method in _METHODS if method in type(self).model_fields)
            raise ValueError(f"give a path under exactly one of {methods}")
        if not all(re.match(r"/(?!/)", path) for path in self._paths.values()):
            raise ValueError("a path starts with one /; the address belongs in the connection")
        return self

    def request(self, scope: Scope) -> dict[str, Any]:
        [(method, template)] = self._paths.items()
        path = render(template, scope, _in_url)
        # Escaping leaves these alone, and the server would resolve them to another resource.
        if {".", ".."} & set(map(unquote, path.partition("?")[0].split("/"))):
            raise TemplateError("the path would hold . or ..")
        if self.query:
            query = {name: _word(value) for name, value in render_tree(self.query, scope).items()}
            path += ("&" if "?" in path else "?") + urlencode(query)
        headers = {name: render(value, scope, _in_header).strip() for name, value in self.headers.items()}
        return {"method": method.upper(), "path": path, "headers": headers, "json": render_tree(self.body, scope)}


class AnyRequestTemplate(RequestTemplate):
    put: str | None = Field(None, description="The path of a PUT request.")
    patch: str | None = Field(None, description="The path of a PATCH request.")
    delete: str | None = Field(None, description="The path of a DELETE request.")


def _word(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)


def _in_url(value: object) -> str:
    if value == "":
        raise TemplateError("a value in the path is empty")
    return quote(_word(value), safe="")


def _in_header(value: object) -> str:
    return quote(_word(value), safe=_HEADER_SAFE)
