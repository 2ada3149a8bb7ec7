"""The user's own names for statuses, priorities, teams and people, mapped both ways."""

from collections.abc import Iterator
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ticketplan.domain.events import Priority, Status
from ticketplan.planner.policy.sections import OneOrMore
from ticketplan.text.keywords import PRIORITIES, STATUSES, plain

Named = Literal["status", "priority", "team", "assignee"]
NAMED: tuple[Named, ...] = ("status", "priority", "team", "assignee")

_USUAL = {"status": STATUSES, "priority": PRIORITIES}


Theirs = Annotated[tuple[str, ...], OneOrMore, Field(min_length=1)]


def same(one: object, other: object) -> bool:
    """Whether two names are the same but for letter case and spacing."""
    return one is not None and other is not None and _folded(one) == _folded(other)


def _folded(name: object) -> list[str]:
    return str(name).casefold().split()


class Names(BaseModel):
    """Ticketplan's name, and the helpdesk's. Of several, the first is written and all are read."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    status: dict[Status, Theirs] = Field(default_factory=dict)
    priority: dict[Priority, Theirs] = Field(default_factory=dict)
    team: dict[str, Theirs] = Field(default_factory=dict)
    assignee: dict[str, Theirs] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _no_team_or_person_twice(self) -> Self:
        # A helpdesk may have fewer statuses or priorities than Ticketplan, so those may share a name.
        for field in NAMED[2:]:
            for ours, theirs in self.table(field).items():
                if (other := next((o for name in theirs if (o := self.mapped(field, name)) != ours), None)) is not None:
                    raise ValueError(f"gives the same {field} to both {other} and {ours}; keep one")
        return self

    def table(self, field: Named) -> dict[str, tuple[str, ...]]:
        table: dict[str, tuple[str, ...]] = getattr(self, field)
        return table

    def over(self, defaults: "Names") -> "Names":
        """These names, then a connector's defaults. A default that they replace is still understood when read."""
        merged: dict[str, object] = {}
        for field in NAMED:
            table = dict(self.table(field))
            for ours, theirs in defaults.table(field).items():
                free = tuple(name for name in theirs if self.mapped(field, name) is None)
                table[ours] = (*table.get(ours, ()), *free) or theirs
            merged[field] = table
        return self.model_copy(update=merged)

    def mapped(self, field: Named, *theirs: object) -> str | None:
        """Ticketplan's name for the first of these (an id, a name, an address) that is in the table."""
        table = self.table(field)
        return next((ours for one in theirs for ours in table if any(same(one, name) for name in table[ours])), None)

    def ours(self, field: Named, *theirs: object) -> str | None:
        """Unmapped, a team or a person keeps the first name given, and an unusual status or priority is None."""
        given = [str(one).strip() for one in theirs if one is not None and str(one).strip()]
        if found := self.mapped(field, *given):
            return found
        if field in _USUAL:
            return next(filter(None, (_USUAL[field].get(plain(name)) for name in given)), None)
        return next(iter(given), None)

    def theirs(self, field: Named, ours: str) -> str:
        """The name to write."""
        return next((names[0] for name, names in self.table(field).items() if same(name, ours)), ours)

    def listed(self) -> Iterator[tuple[Named, str, str]]:
        """Each field, Ticketplan's name and one of the helpdesk's."""
        return ((field, ours, name) for field in NAMED for ours, names in self.table(field).items() for name in names)
