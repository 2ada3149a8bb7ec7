"""`assign`: gives the ticket to a user who has room for it."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from ticketplan.actions.kinds import Change, Kind, Scope
from ticketplan.domain.assignment import Method, Pool, choose
from ticketplan.domain.guard_results import Fail, GuardResult, WaitInQueue
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.sections import OneOrMore

if TYPE_CHECKING:
    from ticketplan.engine.context import Step


class Assign(Kind):
    kind_name = "assign"
    edits_ticket = True

    model_config = ConfigDict(coerce_numbers_to_str=True)

    by: Method = Field("least_load", description="How to choose among the users who fit.")
    role: str | None = Field(None, description="Only users with this role.")
    among: Annotated[tuple[str, ...], OneOrMore] = Field((), description="Only these users.")
    skills: Annotated[tuple[str, ...], OneOrMore] = Field((), description="Only users with all these skills.")
    team: str | None = Field(None, description="A team to set together with the assignee.")

    @model_validator(mode="before")
    @classmethod
    def _method_alone(cls, value: Any) -> Any:
        return {"by": value} if isinstance(value, str) else value or {}

    def pool(self, scope: Scope) -> Pool:
        def word(template: str) -> str:
            return render(template, scope).strip().lower()

        skills = {word(skill) for skill in self.skills} - {""}
        return Pool(self.role and word(self.role), tuple(sorted(map(word, self.among))), tuple(sorted(skills)))

    def overrides_a_person(self, step: "Step") -> bool:
        return step.ctx.ticket.belongs_to_a_person("assignee")

    def prepare_step(self, step: "Step") -> Change | GuardResult:
        ctx, ticket, scope = step.ctx, step.ctx.ticket, step.view.scope
        pool = self.pool(scope)._replace(dry=not ticket.live)
        team = {"team": render(self.team, scope)} if self.team else {}
        ctx.tenant_state.lock()
        loads = ctx.tenant_state.loads(pool)
        if not loads:
            return Fail("failed", "no user has that role and those skills")
        # Whoever has the ticket, or is being given it by an earlier try, keeps it.
        if kept := next((one.user for one in loads if one.user.is_called(ticket.holder) and not one.user.away), None):
            now = ticket.fields().get("assignee")
            return Change(team | {"assignee": now if kept.is_called(now) else kept.name})
        queue = WaitQueue("capacity", pool.text)
        if (user := None if step.would_jump(queue) else choose(loads, self.by)) is None:
            return WaitInQueue(queue)
        if ctx.for_real or not (ctx.in_shadow or ctx.writes_back):
            ctx.tenant_state.note_assignment(ticket.key, user.name, dry=pool.dry)
        return Change(team | {"assignee": user.name})
