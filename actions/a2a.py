"""`a2a`: gives another agent a task. The engine follows it from there."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar

from pydantic import Field

from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import TemplateError, render, render_tree
from ticketplan.planner.policy.durations import Duration


class A2a(Call):
    kind_name = "a2a"
    connection_kinds: ClassVar[tuple[str, ...]] = ("a2a",)
    keeps_time: ClassVar[bool] = True
    goes_on: ClassVar[bool] = True

    connection: str = Field(description="The name of an `a2a` connection.")
    text: str = Field(min_length=1, description="The message to the other agent.")
    data: dict[str, Any] | None = Field(None, description="Sent beside the text, as JSON.")
    read_only: bool = Field(False, description="It changes nothing, so a dry run makes it and it may be repeated.")
    within: Duration = Field(timedelta(days=7), description="After this, the task is cancelled and the step fails.")
    questions: bool = Field(False, description="A question from the agent is a result, which a later step answers.")

    @property
    def writes(self) -> bool:
        return not self.read_only

    def arguments(self, scope: Scope) -> dict[str, Any]:
        if not (text := render(self.text, scope).strip()):
            raise TemplateError("the text is empty")
        asker = scope["message"]["author"] if "message" in scope else scope["requester"]
        who = {name: asker[name] for name in ("id", "email") if asker.get(name)}
        who |= {"verified": asker.get("verified") is True, "ticket": scope["ticket"]["id"]}
        return {"text": text, "on_behalf_of": who} | ({"data": render_tree(self.data, scope)} if self.data else {})

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        from ticketplan.actions.clients import a2a

        return a2a.send(arguments, context, writes=self.writes)

    def looking(self, task: str, listen_for: float) -> Callable[[CallContext], Outcome]:
        from ticketplan.actions.clients import a2a

        return partial(a2a.look, task, listen_for=listen_for)

    def cancelling(self, task: str) -> Callable[[CallContext], Outcome]:
        from ticketplan.actions.clients import a2a

        return partial(a2a.cancel, task)
