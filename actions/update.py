"""`update`: sets fields of the ticket."""

from functools import cached_property
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from ticketplan.actions.edits import StatusEdit
from ticketplan.actions.kinds import Change, Scope
from ticketplan.planner.expressions.evaluator import render_tree


class Update(StatusEdit):
    kind_name = "update"

    title: str | None = Field(None, description="The new title.")
    priority: str | None = Field(None, description="The new priority.")
    team: str | None = Field(None, description="The new team.")
    assignee: str | None = Field(None, description="The new assignee.")
    tags: tuple[str, ...] | None = Field(None, description="Replaces all the tags.")
    add_tags: tuple[str, ...] = Field((), description="Tags to add.")
    remove_tags: tuple[str, ...] = Field((), description="Tags to remove.")
    fields: dict[str, Any] | None = Field(None, description="Custom fields to set, by name.")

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
