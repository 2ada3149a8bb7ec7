"""`delegate`: sets specialists to work. The engine sees them through."""

import json
from typing import Any, ClassVar, Self

from pydantic import Field, model_validator

from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import TemplateError, render_tree
from ticketplan.planner.policy.specialists import tasks_of

MOST_AT_ONCE = 10
LONGEST_TASK = 100_000


class Delegate(Call):
    kind_name = "delegate"
    goes_on: ClassVar[bool] = True

    to: str | list[str] | dict[str, Any] = Field(description="A specialist, several, or a map of each to its task.")
    task: Any = Field(None, description="All that the specialists see of the ticket: a text or a map.")
    partial: bool = Field(False, description="The step is done even if a specialist ends without its result.")

    @model_validator(mode="after")
    def _gives_each_a_task(self) -> Self:
        if self.connection or self.keep is not None:
            raise ValueError("takes no 'connection' or 'keep'. They belong to its specialists' tools")
        if not 0 < len(self.tasks) <= MOST_AT_ONCE:
            raise ValueError(f"takes from 1 to {MOST_AT_ONCE} specialists under 'to'")
        if isinstance(self.to, list) and len(self.to) > len(self.tasks):
            raise ValueError("has a specialist twice under 'to'")
        if None in self.tasks.values():
            raise ValueError("needs a 'task', since a specialist sees nothing else of the ticket")
        return self

    @property
    def tasks(self) -> dict[str, Any]:
        return tasks_of({"to": self.to, "task": self.task})

    @property
    def writes(self) -> bool:
        return False

    def arguments(self, scope: Scope) -> dict[str, Any]:
        tasks = {name: render_tree(task, scope) for name, task in self.tasks.items()}
        if any(len(json.dumps(task, ensure_ascii=False)) > LONGEST_TASK for task in tasks.values()):
            raise TemplateError(f"a task is over {LONGEST_TASK:,} characters")
        return {"tasks": tasks}

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        return Outcome.pending()
