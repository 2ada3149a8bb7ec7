"""`link`: finds the ticket of which this one is a duplicate."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, Field, model_validator

from ticketplan.actions.kinds import Change, Kind
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import Linked
from ticketplan.domain.keys import key_of
from ticketplan.domain.similarity import cosine
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.durations import Duration

if TYPE_CHECKING:
    from ticketplan.engine.context import Step


class Link(Kind):
    kind_name = "link"

    model_config = ConfigDict(coerce_numbers_to_str=True)

    similarity: float = Field(0.7, gt=0, le=1, description="How alike two texts must be, from 0 to 1.")
    within: Duration = Field(timedelta(days=1), description="How far back to look for the original.")
    same: str = Field("", description="A template that must give the same text for both tickets.")
    """Only tickets for which this template gives the same text can be duplicates of each other."""

    @model_validator(mode="before")
    @classmethod
    def _may_be_empty(cls, value: Any) -> Any:
        return value or {}

    def prepare_step(self, step: "Step") -> Change:
        # So that a template which cannot be rendered fails the step before it has had any effect.
        self._group(step)
        return Change()

    def apply_step(self, step: "Step") -> None:
        """A ticket joins the original of the one that is most like it, so one outage may be told in many ways."""
        ctx, ticket, tenant_state = step.ctx, step.ctx.ticket, step.ctx.tenant_state
        if ticket.agenda.link:
            return
        group, vector = self._group(step), ticket.embedding.vector if ticket.embedding else []
        tenant_state.lock()
        near = tenant_state.neighbours(ticket.key, group, vector, ctx.now - self.within) if vector else []
        similarity, best = max(((cosine(vector, one.vector), one) for one in near), default=(0, None))
        match = best if similarity >= self.similarity else None
        tenant_state.link(ticket.key, group, match.original_key if match else ticket.key, vector or None)
        ticket.agenda.link = Linked(original=match.original if match else None)
        ctx.record(Entry("link", {"original": ticket.agenda.link.original, "similarity": f"{similarity:.3f}"}))

    def _group(self, step: "Step") -> str:
        """Tickets are compared within one group, since an original in shadow has paged nobody."""
        ctx = step.ctx
        model = ctx.ticket.embedding.model if ctx.ticket.embedding else ""
        same = render(self.same, step.view.scope).strip().lower()
        held_back = [action.name for action in ctx.playbook.policy.actions if ctx.mode_of(action) == "shadow"]
        return key_of(step.action.name, same, model, "real" if ctx.for_real else "simulated", *held_back)
