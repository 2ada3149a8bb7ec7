"""Picks the one question to put to the customer, among those that the plan waits for."""

from ticketplan.domain.conversation import Listed, Question
from ticketplan.domain.facts import View
from ticketplan.domain.request_facts import Blank, RequestView
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation.candidates import spoken
from ticketplan.engine.conversation.requests import wish_of
from ticketplan.engine.conversation.stock_texts import stock_text
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.texts import in_language

MOST_LISTED = 30


def pick_question(ctx: TicketContext, view: View) -> Question | None:
    """The newest request's comes first, so that the agent returns to an earlier one after. Raises TemplateError."""
    talk, duties = ctx.conversation, ctx.playbook.policy.duties
    if talk.unclear:
        return _clarification(ctx, talk.unclear.requests)
    parts = {duties[name][0]: duties[name][1].part for name in ctx.ticket.agenda.waits if name in duties}
    for label in (duties[name][0] for name in ctx.ticket.approvals if name in duties):
        # The yes has come into doubt while the approval waits, and the customer is asked at once.
        if view.requests[label].is_ready and view.requests[label].parts.get("confirmed") is False:
            parts[label] = "confirmed"
    waiting = sorted((one for one in talk.open if one.label in parts), key=lambda one: -one.turn)
    if not waiting:
        return None
    first = view.requests[waiting[0].label]
    if (part := parts[waiting[0].label]) != "confirmed":
        blank = next(one for one in first.blanks if f"answers.{one.name}" == part and not one.is_filled)
        return _about(ctx, first, blank)
    together = [one for one in waiting if parts[one.label] == "confirmed" and one.turn == waiting[0].turn]
    shown = {
        one.label: view.requests[one.label].confirmation(ctx.language)
        for one in together[: 1 if talk.one_by_one else None]
    }
    texts = [text for text, _ in shown.values()]
    if len(texts) > 1:
        texts = [*_without_shared_question(texts), stock_text(ctx, "confirm_all")]
    bindings = {label: binding for label, (_, binding) in shown.items()}
    return Question(
        kind="confirm",
        text="\n\n".join(texts),
        request=waiting[0].label,
        name="confirm",
        bindings=bindings,
        language=ctx.language,
    )


def _about(ctx: TicketContext, view: RequestView, blank: Blank) -> Question:
    wanted, unsure = blank.wanted, view.state.unsure.get(blank.key) or []
    lines, listed = [render(in_language(wanted.ask, ctx.language), blank.scope).strip()], None
    if wanted.is_choice:
        offers = [offer for offer in blank.offers if offer.key in unsure] or blank.offers
        shown = offers[:MOST_LISTED]
        listed = Listed(key=blank.key, ids=[one.key for one in shown], labels=[blank.label(one) for one in shown])
        lines += _numbered(listed.labels) + [stock_text(ctx, "more_options")] * (len(offers) > len(shown))
    elif 1 < len(unsure) <= MOST_LISTED:
        meanings = [spoken(value, wanted.type, blank.scope) for value in unsure]
        lines.insert(0, stock_text(ctx, "ambiguous", meanings=meanings))
    # With two returns open, "On which day?" must say which it is about.
    first = view.state.subject
    alike = [one for one in ctx.conversation.requests if one.name == view.state.name and one is not view.state]
    if first and any(one.stage == "active" or one.turn == view.state.turn for one in alike):
        lines.insert(0, stock_text(ctx, "about", wish=first.title))
    kind = "choose" if listed else "value"
    return Question.model_validate(
        {
            "kind": kind,
            "text": "\n".join(lines),
            "request": view.state.label,
            "name": blank.name,
            "key": blank.key,
            "listed": listed,
        }
    )


def _clarification(ctx: TicketContext, names: list[str]) -> Question:
    wishes = [wish_of(ctx, name) for name in names]
    listed = Listed(key="request", ids=names, labels=wishes)
    lines = [stock_text(ctx, "which_request"), *_numbered(wishes)]
    text = "\n".join(lines) if len(names) > 1 else stock_text(ctx, "is_it_this_request", wish=wishes[0])
    return Question(kind="clarify", text=text, name="request", listed=listed)


def _numbered(labels: list[str]) -> list[str]:
    if all(map(str.isdigit, labels)):
        return [f"- {label}" for label in labels]
    return [f"{number}. {label}" for number, label in enumerate(labels, 1)]


def _without_shared_question(texts: list[str]) -> list[str]:
    """Each ends in "Shall we go ahead?", and the reply asks that once. A question that tells something stays."""
    cuts = [
        max(text.rfind(end, 0, -1) + len(end) if end in text[:-1] else 0 for end in (". ", ".\n", "。"))
        for text in texts
    ]
    endings = {text[cut:].strip() for text, cut in zip(texts, cuts, strict=True)}
    if (
        len(endings) > 1
        or not all(cuts)
        or not (ending := endings.pop()).endswith(("?", "？"))
        or any(map(str.isdigit, ending))
    ):
        return texts
    return [text[:cut].strip() for text, cut in zip(texts, cuts, strict=True)]
