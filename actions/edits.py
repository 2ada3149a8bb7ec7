"""`update`, `note` and `reply`, on Ticketplan's own copy of the ticket."""

from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ticketplan.actions.kinds import Change, Edit, Scope
from ticketplan.domain.events import PRIORITIES, STATUSES
from ticketplan.planner.errors import unknown
from ticketplan.planner.expressions.evaluator import is_template, render, render_tree
from ticketplan.planner.policy.sections import OneOrMore


class _Fields(Edit):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    status: str | None = None

    @field_validator("status", "priority", check_fields=False)
    @classmethod
    def _is_known(cls, value: str | None, info: ValidationInfo) -> str | None:
        allowed = STATUSES if info.field_name == "status" else PRIORITIES
        if value is None or is_template(value) or value.lower() in allowed:
            return value
        raise ValueError(unknown(str(info.field_name), value, allowed))


class Update(_Fields):
    title: str | None = None
    priority: str | None = None
    team: str | None = None
    assignee: str | None = None
    tags: tuple[str, ...] | None = None
    add_tags: tuple[str, ...] = ()
    remove_tags: tuple[str, ...] = ()
    fields: dict[str, Any] | None = None

    @field_validator("tags", "add_tags", "remove_tags", mode="before")
    @classmethod
    def _one_tag_is_a_list(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not self.model_fields_set:
            raise ValueError("name a field to change, such as priority, status or team")
        return self

    @cached_property
    def _written(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_unset=True)

    def change(self, scope: Scope) -> Change:
        fields = render_tree(self._written, scope)
        added, removed = ([str(tag) for tag in fields.pop(name, ())] for name in ("add_tags", "remove_tags"))
        if added or removed:
            tags = dict.fromkeys([*(scope["ticket"]["tags"] if self.tags is None else fields["tags"]), *added])
            fields["tags"] = [tag for tag in tags if tag not in removed]
        return Change(fields)


class _Text(Edit):
    @model_validator(mode="before")
    @classmethod
    def _text_alone(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


class Note(_Text):
    text: str = Field(min_length=1)

    def change(self, scope: Scope) -> Change:
        return Change(text=render(self.text, scope))


class Drafting(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    using: Annotated[tuple[str, ...], OneOrMore] = Field(
        (), description="The searches whose articles it may use. By default, all."
    )
    context: str = Field("", description="More that it may state, such as an order's status.")
    instructions: str = Field("", description="For the model, such as the tone.")
    intro: str = Field("", description="Stands before the quotation, where there is no endpoint.")

    @field_validator("instructions")
    @classmethod
    def _quotes_nobody(cls, value: str) -> str:
        if is_template(value):
            raise ValueError("cannot be a template, or a customer's words could instruct the model")
        return value


def _on_or_off(written: object) -> object:
    return written if not isinstance(written, bool) else {} if written else None


class Reply(_Text, _Fields):
    speaks_to_customer: ClassVar[bool] = True

    text: str | None = Field(None, min_length=1)
    draft: Annotated[Drafting | None, BeforeValidator(_on_or_off, json_schema_input_type=Drafting | bool)] = None
    counts_as_response: bool = False

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.text is None) == (self.draft is None):
            raise ValueError("needs either a 'text', or 'draft: true' to have one written from articles")
        return self

    @property
    def is_response(self) -> bool:
        return self.counts_as_response

    def change(self, scope: Scope) -> Change:
        """The engine puts a drafted text in."""
        fields = {"status": render(self.status, scope)} if self.status else {}
        return Change(fields, self.text and render(self.text, scope))
