"""`assign` and `link`. They depend on the tenant's other tickets, so the engine carries them out."""

from datetime import timedelta
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from ticketplan.actions.kinds import Kind, Scope
from ticketplan.domain.assignment import Method, Pool
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import OneOrMore


class Assign(Kind):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    by: Method = "least_load"
    role: str | None = None
    among: Annotated[tuple[str, ...], OneOrMore] = ()
    skills: Annotated[tuple[str, ...], OneOrMore] = ()
    team: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, value: Any) -> Any:
        return {"by": value} if isinstance(value, str) else value or {}

    def pool(self, scope: Scope) -> Pool:
        def word(template: str) -> str:
            return render(template, scope).strip().lower()

        skills = {word(skill) for skill in self.skills} - {""}
        return Pool(self.role and word(self.role), tuple(sorted(map(word, self.among))), tuple(sorted(skills)))


class Link(Kind):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    similarity: float = Field(0.7, gt=0, le=1)
    within: Duration = timedelta(days=1)
    same: str = ""
    """Only tickets for which this template gives the same text can be duplicates of each other."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_empty(cls, value: Any) -> Any:
        return value or {}
