"""`search`: looks for articles in the tenant's knowledge base."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from ticketplan.actions.kinds import Kind
from ticketplan.domain.agent_state import Result
from ticketplan.domain.facts import fingerprint
from ticketplan.domain.guard_results import GuardResult, WaitForModel
from ticketplan.domain.knowledge import DEFAULT_MIN_SCORE, MAX_QUERY_CHARACTERS, MOST_HITS, Hit, Method, Query
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.expressions.names import keys_read, names_in
from ticketplan.planner.policy.sections import OneOrMore

if TYPE_CHECKING:
    from ticketplan.engine.context import Step


class Search(Kind):
    kind_name = "search"

    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str | None = Field(None, min_length=1, description="By default, the customer's newest message.")
    by: Method = Field("fused", description="By meaning, by words, or by both.")
    top: int = Field(3, ge=1, le=MOST_HITS, description="How many articles to return.")
    min_score: float = Field(
        DEFAULT_MIN_SCORE, ge=0, le=1, description="From this score on, an article counts as found."
    )
    sources: Annotated[tuple[str, ...], OneOrMore] = Field((), description="By default, all the public ones.")

    @model_validator(mode="before")
    @classmethod
    def _query_alone(cls, value: Any) -> Any:
        return {"query": value} if isinstance(value, str) else value or {}

    def result(self, hits: Sequence[Hit]) -> dict[str, Any]:
        """What the policy sees under `results`."""
        good = [hit.model_dump() for hit in hits if hit.score >= self.min_score]
        best = {key: good[0][key] for key in ("title", "url", "text")} if good else {}
        return {"found": bool(good), "score": hits[0].score if hits else 0, "articles": good} | best

    @property
    def only_reads(self) -> bool:
        return True

    def check_step(self, step: "Step") -> GuardResult | None:
        """A search by meaning waits for its query's embedding."""
        if not (query := self._query(step)) or self.by == "text":
            return None
        about, advice = step.advice_on(query)
        return None if advice else WaitForModel(about, query)

    def apply_step(self, step: "Step") -> dict[str, Any]:
        ctx, ticket, action, text = step.ctx, step.ctx.ticket, step.action, self._query(step)
        advice = ticket.advice.get(action.name)
        for_staff = bool(self.sources) and _stays_with_staff(step)
        query = Query(text, advice.embedding if advice else None, self.by, self.top, self.sources, for_staff)
        result = self.result(ctx.tenant_state.search(query) if text else [])
        expires = ctx.now + action.fresh_for if action.fresh_for else None
        ticket.agenda.results[action.name] = Result(
            fingerprint=fingerprint(ticket, action, step.view), expires=expires, data=result
        )
        return {"query": text, "result": result}

    def _query(self, step: "Step") -> str:
        message = step.ctx.ticket.message
        text = render(self.query, step.view.scope) if self.query else message.text if message else ""
        return text.strip()[:MAX_QUERY_CHARACTERS]


def _stays_with_staff(search: "Step") -> bool:
    """Whether notes are all that can quote what this search finds."""
    playbook, name = search.ctx.playbook, search.action.name
    for action in playbook.policy.actions:
        drafting = playbook.kind(action).drafting
        if drafting and (not drafting.using or name in drafting.using):
            return False
        if action.kind != "note" and name in keys_read(names_in(action.arguments), "results", [name]):
            return False
    return True
