"""`reply`: answers the customer, from a template or with a text that a model drafts from articles."""

from typing import TYPE_CHECKING, Annotated, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from ticketplan.actions.drafting import Drafting
from ticketplan.actions.edits import StatusEdit, TextEdit
from ticketplan.actions.kinds import Change, Scope
from ticketplan.domain.drafts import Brief
from ticketplan.domain.guard_results import Fail, GuardResult, Replan, WaitForModel
from ticketplan.domain.knowledge import MOST_HITS, Hit
from ticketplan.domain.readings import detail_words
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.texts import Text, in_language

if TYPE_CHECKING:
    from ticketplan.engine.context import Step

_HELD = "Draft reply, not sent, as it did not pass its check:"


def _on_or_off(written: object) -> object:
    return written if not isinstance(written, bool) else {} if written else None


class Reply(TextEdit, StatusEdit):
    kind_name = "reply"

    speaks_to_customer: ClassVar[bool] = True

    text: Text | None = Field(None, description="The public reply, or a map of it by language.")
    draft: Annotated[Drafting | None, BeforeValidator(_on_or_off, json_schema_input_type=Drafting | bool)] = Field(
        None, description="Has the reply drafted from articles, in place of `text`."
    )
    counts_as_response: bool = Field(False, description="It stops an SLA's response clocks.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.text is None) == (self.draft is None):
            raise ValueError("needs either a 'text', or 'draft: true' to have one written from articles")
        return self

    @property
    def is_response(self) -> bool:
        return self.counts_as_response

    def change(self, scope: Scope) -> Change:
        fields = {"status": render(self.status, scope)} if self.status else {}
        return Change(fields, render(in_language(self.text, scope.get("language")), scope) if self.text else None)

    @property
    def drafting(self) -> Drafting | None:
        return self.draft

    def check_step(self, step: "Step") -> GuardResult | None:
        return _check_draft(step, self.draft) if self.draft else None

    def prepare_step(self, step: "Step") -> Change:
        change, advice = super().prepare_step(step), step.ctx.ticket.advice.get(step.action.name)
        return Change(change.fields, advice.draft.text or None) if self.draft and advice and advice.draft else change


def _check_draft(step: "Step", drafting: Drafting) -> GuardResult | None:
    ctx, scope, results = step.ctx, step.view.scope, step.ctx.ticket.agenda.results
    searches = drafting.using or tuple(one.name for one in ctx.playbook.policy.actions if one.kind == "search")
    hits = [Hit.model_validate(hit) for name in searches if name in results for hit in results[name].data["articles"]]
    best: dict[tuple[str, str], Hit] = {}
    for hit in sorted(hits, key=lambda hit: -hit.score):
        best.setdefault((hit.source, hit.article), hit)
    articles = list(best.values())[:MOST_HITS]
    # An approval can take days, and an article that was corrected meanwhile must not go out as it was.
    if articles and not ctx.tenant_state.are_current(articles):
        return Replan(outdated=searches)
    templates = drafting.context, in_language(drafting.intro, scope.get("language"))
    context, intro = (render(template, scope).strip() for template in templates)
    if not (articles or context):
        return Fail("unanswerable", "no search has found an article")
    about, advice = step.advice_on(context, intro, [[hit.version, hit.text] for hit in articles])
    if advice is None:
        brief = Brief(
            title=scope["ticket"].get("title") or "",
            conversation=ctx.tenant_state.conversation(ctx.ticket.key),
            articles=articles,
            details=[words for some in detail_words(ctx.ticket).values() for words in some],
            context=context,
            instructions=drafting.instructions,
            intro=intro,
        )
        return WaitForModel(about, brief)
    if (draft := advice.draft) is None:
        return Fail("failed", advice.failure)
    # One action in shadow among live ones must hand nothing off.
    if draft.verdict == "unsupported" and (ctx.in_shadow or ctx.mode_of(step.action) != "shadow"):
        note = [_HELD, *(f"- {objection}" for objection in draft.objections), "", draft.text]
        return Fail(draft.verdict, held_draft="\n".join(note))
    return None if draft.verdict in ("quoted", "supported") else Fail(draft.verdict)
