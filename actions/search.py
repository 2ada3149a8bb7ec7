"""`search`: looks for articles in the tenant's knowledge base. The engine carries it out."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import ConfigDict, Field, model_validator

from ticketplan.actions.kinds import Kind
from ticketplan.domain.knowledge import DEFAULT_MIN_SCORE, MOST_HITS, Hit, Method
from ticketplan.planner.policy.sections import OneOrMore


class Search(Kind):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    query: str | None = Field(None, min_length=1, description="By default, the customer's newest message.")
    by: Method = "fused"
    top: int = Field(3, ge=1, le=MOST_HITS)
    min_score: float = Field(DEFAULT_MIN_SCORE, ge=0, le=1)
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
