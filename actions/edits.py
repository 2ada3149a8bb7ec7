"""`update`, `note` and `reply`, on Ticketplan's own copy of the ticket."""

from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from actions.kinds import Change, Edit, Scope
from planner.errors import unknown
from planner.expressions import is_template, render, render_tree
from tickets.events import PRIORITIES, STATUSES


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
    text: str = Field(min_length=1)

    @model_validator(mode="before")
    @classmethod
    def _text_alone(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value


class Note(_Text):
    def change(self, scope: Scope) -> Change:
        return Change(text=render(self.text, scope))


class Reply(_Text, _Fields):
    speaks_to_customer: ClassVar[bool] = True

    counts_as_response: bool = False

    @property
    def is_response(self) -> bool:
        return self.counts_as_response

    def change(self, scope: Scope) -> Change:
        return Change({"status": render(self.status, scope)} if self.status else {}, render(self.text, scope))
