"""Parts of recorded decisions and steps, as sentences."""

from collections.abc import Iterator, Mapping
from typing import Any

from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.domain.reasons import BAR_REASONS, HAND_OFF_REASONS
from ticketplan.planner.explain.phrases import listing, named, stating
from ticketplan.planner.policy.values import spell

Data = Mapping[str, Any]
Paragraph = Iterator[str]

QUOTED = 600
"""How much of a text a story quotes."""

OVERRIDDEN = "That follows from a person's choice, which stands."

_OUTCOMES = {
    "done": "was done",
    "shadow": "was not run, as it is in shadow mode",
    "capped": "was not sent, as the cap on replies is reached",
    "bounced": "was not sent, as mail to the customer's address bounces",
    "unsupported": "was not sent, as its draft did not pass the check",
    "unanswerable": "was not sent, as the articles do not answer the question",
    "refused": "was refused",
    "failed": "failed",
    "withdrawn": "was stopped before it had ended",
    "denied": "was not run, as its approval was denied",
    "already_done": "was not run again, as another ticket had made the same write",
    **{why: f"was not run, as {BAR_REASONS[why]}" for why in ("done_otherwise", "merged_write", "order_in_doubt")},
    "retry": "did not go through, and was to be tried again",
    "unknown": "may or may not have taken effect",
    "blocked": "was stopped, because its needs no longer held",
}
_ORIGINS = {
    "record": "record",
    "person": "a person's correction",
    "agent": "agent's memory",
    "simulated": "simulated",
    "default": "default",
    "unknown": "no data, and no default",
}


def attached_to(record: payloads.Record) -> Data:
    """Empty once it has been erased."""
    content: Data = (record["attached"] or {}).get("content", {})
    return content


def when(time: str) -> str:
    return time[:16].replace("T", " ")


def hand_off_reason(code: str) -> str:
    return HAND_OFF_REASONS.get(code, code)


def simulation(step: payloads.Action) -> str:
    return "shadow mode" if step.get("mode") == "shadow" else "a dry run"


def step_outcome(step: payloads.Action) -> str:
    """What follows the action's name."""
    if rules := step.get("rules"):
        return f"was stopped by the rule {named(rules)}"
    words = _OUTCOMES.get(step["outcome"], str(step["outcome"]))
    if step["outcome"] == "simulated":
        words = f"was only simulated, as this was {simulation(step)}"
    elif step.get("mode") == "draft":
        words = "was left as a draft"
    if dashed := step.get("gives_false"):
        words += f", but afterwards {stating(step['after'], dashed)}, which is not what it should give"
    return words


def doubts(decision: payloads.Decision) -> Iterator[str]:
    for name in decision["doubts"]:
        values = listing(map(spell, decision["facts"][name]["plausible"]), "or")
        yield f"The model was unsure whether {name} is {values}, and that changes the plan."


def values_of(decision: payloads.Decision) -> payloads.Values:
    return {name: fact["value"] for name, fact in decision["facts"].items()}


def standings(decision: payloads.Decision, wording: Wording) -> Iterator[str]:
    return wording.standings(decision.get("requests", ()), values_of(decision), decision["barred"])


def set_aside(decision: payloads.Decision, wording: Wording) -> Iterator[str]:
    if aside := wording.own_goals(decision.get("aside", ())):
        yield f"Set aside while a step waits: {', '.join(aside)}."


def obstacles(decision: payloads.Decision, wording: Wording) -> Iterator[str]:
    values = values_of(decision)
    yield from standings(decision, wording)
    alike: dict[tuple[str, bool], list[str]] = {}
    for unmet in (one for one in decision["unmet"] if wording.own_goals([one["goal"]])):
        cause = stating(values, unmet["blocked_by"]), unmet["goal"] in decision["overridden"]
        alike.setdefault(cause, []).append(unmet["goal"])
    for (blockers, overridden), goals in alike.items():
        left = f" {OVERRIDDEN}" if overridden else ""
        yield f"The goal{'s' * (len(goals) > 1)} {named(goals)} could not be reached while {blockers}.{left}"
    yield from set_aside(decision, wording)
    yield from doubts(decision)


def bars(decision: payloads.Decision, wording: Wording, only: str | None = None) -> Iterator[str]:
    barred = {only: decision["barred"][only]} if only else wording.own_bars(decision["barred"])
    for reason in dict.fromkeys(barred.values()):
        names = ", ".join(name for name, why in barred.items() if why == reason)
        yield f"Barred, as {BAR_REASONS.get(reason, reason)}: {names}."


def origin(fact: Data) -> str:
    if fact["origin"] != "model":
        source = f": {fact['expr']}" if fact["origin"] == "record" and fact.get("expr") else ""
        missing = (
            f": {fact['expr']} gave none of its values" if fact["origin"] == "default" and fact.get("expr") else ""
        )
        by = f", by {fact['by']}" if "by" in fact else ""
        return f"{_ORIGINS.get(fact['origin'], fact['origin'])}{by}{source}{missing}"
    words = f"model, confidence {float(fact['confidence']):.0%}"
    if len(fact["plausible"]) > 1:
        words += f"; unsure between {listing(map(spell, fact['plausible']))}"
    if fact.get("assumed"):
        words += f", so the policy assumes {spell(fact['value'])}"
    return words + ("; kept from an earlier message" if fact.get("earlier") else "")
