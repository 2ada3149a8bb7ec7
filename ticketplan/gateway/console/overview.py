"""The overview: how much, how well and at what cost, with the mode and the pause."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from functools import partial

from fastapi import Response

from ticketplan.domain.controls import MODES
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console import charts
from ticketplan.gateway.console.pages import Pages, PageView, act
from ticketplan.gateway.problems import Problem
from ticketplan.service.overview import overview as state_of
from ticketplan.store import evaluations, read_model, spending
from ticketplan.store.database import Transaction

SPANS = (7, 30, 90)

pages = Pages()


@pages.get("/overview", (Scope.READ,))
async def overview(view: PageView) -> Response:
    is_current = await view.services.cards.refresh(view.caller.tenant)
    return await view.services.quick.run(partial(_page, view, is_current), repeatable=True)


@pages.post("/controls", (Scope.CONTROLS,))
@act
def control(view: PageView) -> str:
    controller = view.visit.controller(view["note"] or None)
    actions, helpdesk = [view["action"]] if view["action"] else [], view["helpdesk"] or None
    what = view["action"] or helpdesk or "The agent"

    if mode := next((mode for mode in MODES if mode == view["mode"]), None):
        controller.set_mode(mode, helpdesk=helpdesk)
        return f"{what} is now in {mode} mode."
    if view["act"] not in ("pause", "resume"):
        raise Problem(422, "The form names no mode, and neither pauses nor resumes.")
    (controller.pause if view["act"] == "pause" else controller.resume)(actions)
    return f"{what} is paused. Tickets wait, and none is lost." if view["act"] == "pause" else f"{what} goes on."


def _page(view: PageView, is_current: bool) -> Response:
    if (span := view.number("days", SPANS[1])) not in SPANS:
        raise Problem(422, f"days must be one of {', '.join(map(str, SPANS))}.")
    with view.visit.reading() as transaction:
        today = transaction.now().date()
        days = [today - timedelta(days=ago) for ago in reversed(range(span))]
        counts = _by_day(read_model.by_day(transaction, days[0]), days, "tickets", "unaided", "met", "missed")
        spent = _by_day(spending.by_day(transaction, days[0]), days, "input", "output")
        hand_offs, scores = read_model.hand_offs(transaction, days[0]), _scores(transaction, days)
        controls, actions = state_of(transaction), [one.name for one in view.visit.playbook(transaction).policy.actions]
    helped = [whole - part for whole, part in zip(counts["tickets"], counts["unaided"], strict=True)]
    total = {name: sum(values) for name, values in (counts | spent).items()}
    drawn = {
        "volume": charts.bars(days, {"without a person": counts["unaided"], "with a person": helped}),
        "unaided": charts.lines(days, {"without a person": list(map(_share, counts["unaided"], helped))}),
        "sla": charts.lines(days, {"met": list(map(_share, counts["met"], counts["missed"]))}),
        "tokens": charts.bars(days, {"input": spent["input"], "output": spent["output"]}),
        "scores": charts.lines(days, scores or {"none": [None] * span}),
    }
    figures = {"unaided": _share(total["unaided"], sum(helped)), "sla": _share(total["met"], total["missed"])}
    about = {"span": span, "spans": SPANS, "modes": MODES, "actions": actions, "is_current": is_current}
    return view.page(
        "overview.html", charts=drawn, total=total, shares=figures, hand_offs=hand_offs, controls=controls, **about
    )


def _by_day(found: dict[date, dict[str, int]], days: Sequence[date], *columns: str) -> dict[str, list[int]]:
    return {name: [int(found.get(day, {}).get(name, 0)) for day in days] for name in columns}


def _share(good: int, bad: int) -> float | None:
    return good / (good + bad) if good or bad else None


def _scores(transaction: Transaction, days: Sequence[date]) -> dict[str, list[float | None]]:
    scores: dict[str, dict[date, float]] = defaultdict(dict)
    for day, of_the_day in evaluations.scores_by_day(transaction, days[0]).items():
        for score in of_the_day:
            if score["score"] is not None:
                scores[score["metric"].replace("_", " ")][day] = score["score"]
    return {metric: [found.get(day) for day in days] for metric, found in scores.items()}
