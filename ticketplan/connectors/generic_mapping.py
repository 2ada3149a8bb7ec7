"""The configuration that a generic connector is made of. Every expression and template is checked as it is loaded."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ticketplan.http.templates import AnyRequestTemplate, RequestTemplate
from ticketplan.planner.expressions.evaluator import TemplateError, compile_source, is_template
from ticketplan.planner.policy.document import read_document


def _compiles(source: str, *, expression: bool) -> str:
    try:
        compile_source(source, expression)
    except TemplateError as error:
        raise ValueError(str(error)) from None
    return source


def _templates_compile(value: Any) -> Any:
    if isinstance(value, str) and is_template(value):
        _compiles(value, expression=False)
    elif isinstance(value, list | dict):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _templates_compile(item)
    return value


Expression = Annotated[
    str,
    BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value),
    AfterValidator(lambda source: _compiles(source, expression=True)),
]
Template = Annotated[str, AfterValidator(_templates_compile)]
Write = Annotated[AnyRequestTemplate, BeforeValidator(_templates_compile)]
Format = Literal["text", "html", "markdown"]


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)


class Signature(_Part):
    scheme: Literal["secret", "hmac"] = "secret"
    header: str = "X-Ticketplan-Secret"
    algorithm: Literal["sha1", "sha256", "sha512"] = "sha256"
    encoding: Literal["hex", "base64"] = "hex"
    prefix: str = ""
    time_header: str | None = None
    """Its value and `separator` are signed before the body."""
    separator: str = "."


class Credential(_Part):
    header: str = "Authorization"
    value: Template = "Bearer {{ token }}"
    basic: Template | None = None
    """`user:password`, in place of `value`."""


class Person(_Part):
    id: Expression | None = None
    email: Expression | None = None
    name: Expression | None = None
    verified: Expression | None = None


class TicketReading(_Part):
    id: Expression
    created_at: Expression | None = None
    updated_at: Expression | None = None
    title: Expression | None = None
    body: Expression | None = None
    requester: Person = Person()
    status: Expression | None = None
    priority: Expression | None = None
    team: Expression | None = None
    assignee: Expression | None = None
    tags: Expression | None = None
    cc: Expression | None = None
    fields: dict[str, Expression] = Field(default_factory=dict)
    changed_by: Expression | None = None
    merged_into: Expression | None = None


class MessageReading(_Part):
    id: Expression
    time: Expression | None = None
    body: Expression
    sender: Expression
    """Gives customer, staff or helpdesk."""
    private: Expression
    author: Person = Person()
    automatic: Expression | None = None
    key: Expression | None = None
    """Where the helpdesk keeps a post's key. Without it, the key ends the text."""
    skip: Expression | None = None
    undelivered: Expression | None = None
    """True for a reply that did not reach the customer."""


class Rule(_Part):
    when: Expression = "true"
    events: tuple[Literal["created", "message", "updated"], ...] = ()
    ticket: Expression = "body"
    message: Expression = "body"
    read: TicketReading | None = None
    """For a webhook whose ticket does not look like the API's."""
    poll: bool = False


class Lookup(RequestTemplate):
    value: Expression = "result"

    _valid_templates = model_validator(mode="before")(_templates_compile)


class Listing(Lookup):
    page_size: int | None = Field(None, gt=0)
    """A page that holds this many is followed by another. Without it there is only one."""


class Changed(Listing):
    time: Expression | None = None
    """What the list is sorted by, if not `updated_at`."""
    newest_first: bool = False
    mark: Expression | None = None
    """What may change without moving a ticket in the list. It is watched for an hour."""


class Api(_Part):
    me: Lookup
    ticket: Lookup | None = None
    messages: Listing | None = None
    changed: Changed | None = None
    teams: Listing | None = None
    assignees: Listing | None = None
    note: Write | None = None
    reply: Write | None = None
    set: dict[str, Write] = Field(default_factory=dict)
    clear: dict[Literal["team", "assignee"], Write] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _reads_what_it_writes(self) -> Self:
        for name in self.set:
            if name not in ("title", "status", "priority", "team", "assignee", "tags") and name[:7] != "fields.":
                raise ValueError(f"cannot set {name}, only title, status, priority, team, assignee, tags, fields.NAME")
        if (self.set or self.clear or self.changed) and self.ticket is None:
            raise ValueError("needs `ticket`, the request that reads one, to poll or to set fields")
        return self


@cache
def shipped(kind: str) -> Mapping[str, Any]:
    file = files(__package__) / "mappings" / f"{kind}.yaml"
    return read_document(file.read_text("utf-8"), file.name).data if file.is_file() else {}


def overlaid(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Maps are merged and null removes. New keys go first, since of the webhook rules the first that fits counts."""
    merged = dict.fromkeys(key for key in changes if key not in base) | dict(base)
    for key, value in changes.items():
        if value is None and key in base:
            del merged[key]
        elif isinstance(value, Mapping) and isinstance(base.get(key), Mapping):
            merged[key] = overlaid(base[key], value)
        else:
            merged[key] = value
    return merged
