"""How `explain` shows a ticket and its decisions."""

from collections.abc import Mapping
from typing import Any

from ticketplan.audit.explain.account import TicketAccount, in_brief, outcomes, why
from ticketplan.audit.explain.explanation import Moment, main_moment
from ticketplan.audit.explain.phrases import OVERRIDDEN, bars, origin
from ticketplan.audit.explain.why_not import WhyNotAnswer
from ticketplan.cli.output import excerpt, heading, item, paragraph, show
from ticketplan.planner.policy.values import spell

_OTHERS_SHOWN = 20


def show_account(account: TicketAccount, chosen: Moment | None) -> None:
    title = excerpt(account.ticket.fields().get("title") or "", 70)
    paragraph(f"{account.ticket.subject}  {title}".strip() + f"  ({account.ticket.standing.replace('_', ' ')})", "bold")
    for line in account.summary():
        paragraph(line)
    for request in [] if chosen else [one for one in account.requests if one.story][-_OTHERS_SHOWN:]:
        heading(f"{request.label}: {request.wish}", "bold cyan")
        for line in request.story:
            item(line)
    if not account.moments:
        return
    main = chosen or main_moment(account.moments)
    _show_in_full(account, main)
    others = [] if chosen else [one for one in account.moments if one is not main]
    if others:
        left_out = f", the newest {_OTHERS_SHOWN}" if len(others) > _OTHERS_SHOWN else ""
        heading(f"The other decisions{left_out} (--decision N shows one in full)", "bold cyan")
    for moment in others[-_OTHERS_SHOWN:]:
        paragraph(" ".join(in_brief(moment)), indent=2, lead=f"{moment.number}. ")


def _show_in_full(account: TicketAccount, moment: Moment) -> None:
    data, version = moment.data, account.versions.get(moment.data["policy"])
    heading(f"D{account.title(moment)[1:]}", "bold cyan")
    which = f"version {version}" if version else f"not published ({data['policy'][:8]})"
    time = moment.record["time"][:19].replace("T", " ")
    paragraph(f"{time} UTC, under the policy {moment.rulebook.policy.name}, {which}.", "dim")
    goals, labels = moment.explanation.goals, data.get("requests", ())
    if goals:
        heading("Goals")
    for goal in goals:
        if goal.state != "inactive":
            left = f" {OVERRIDDEN}" if goal.goal in data["overridden"] else ""
            item(goal.words + left, "yellow" if goal.state == "unmet" else None)
    if inactive := [goal.goal for goal in goals if goal.state == "inactive"]:
        item(f"Not active: {', '.join(inactive)}.", "dim")
    heading("Why this plan" if data["steps"] else "Why no step was taken")
    for line in (*why(moment), *bars(data, moment.wording)):
        item(line)
    for label in labels:
        if requirements := list(moment.wording.requirements(label, moment.values)):
            heading(f"Requirements of {label}")
        for line in requirements:
            item(line)
    if moment.facts or not moment.wording.policy.requests:
        heading("Facts")
        show_facts(moment.facts)
    if moment.steps:
        heading("What came of it")
    for line in outcomes(moment):
        item(line)


def show_answer(answer: WhyNotAnswer) -> None:
    asked = f"{answer.account.ticket.subject}: why not {answer.verdict.action}?"
    paragraph(f"{asked}  (at {answer.account.title(answer.moment)})", "bold")
    for sentence in answer.sentences:
        item(sentence)
    if answer.facts:
        heading("The facts concerned")
        show_facts(answer.facts)


def show_facts(facts: Mapping[str, Mapping[str, Any]]) -> None:
    cells = {name: (excerpt(name, 40), excerpt(spell(fact["value"]), 30)) for name, fact in facts.items()}
    names, values = (max((len(row[at]) for row in cells.values()), default=0) for at in (0, 1))
    for name, fact in facts.items():
        style = "yellow" if len(fact.get("plausible", ())) > 1 or fact["value"] is None else None
        paragraph(origin(fact), style, indent=2, lead=f"{cells[name][0]:{names}}  {cells[name][1]:{values}}  ")
    if not facts:
        show("  The policy has none.")
