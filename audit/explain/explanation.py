"""A ticket's decisions, each with what led to it and what came of it. It reads nothing that can be erased."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Literal

from ticketplan.audit.explain.phrases import values_of
from ticketplan.audit.explain.wording import PLAIN, Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.rulebook import Rulebook
from ticketplan.planner.explain.counterfactuals import WhyNot, why_not
from ticketplan.planner.explain.explanation import Explanation, explain
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.values import Value

_TURNS_SEARCHED = 5


@dataclass
class Moment:
    """One recorded decision."""

    number: int
    """Among the ticket's decisions, from 1."""
    record: payloads.Of[Literal["decision"], payloads.Decision]
    rulebook: Rulebook
    """With the requests that the ticket then had."""
    wording: Wording = field(repr=False)
    previous: "Moment | None" = field(repr=False)
    event: payloads.Event | None
    """What came in since the decision before. Without one, a step's outcome led to this decision."""
    readings: dict[str, payloads.Reading]
    """Of the newest text."""
    steps: list[payloads.Action] = field(default_factory=list)
    """What was tried until the next decision."""
    prompt: Record | None = None
    """What a person or the clock did since the decision before."""

    @property
    def data(self) -> payloads.Decision:
        return self.record["data"]

    @property
    def values(self) -> dict[str, Value | None]:
        return values_of(self.data)

    @cached_property
    def explanation(self) -> Explanation:
        planner = self.rulebook.without(self.data.get("aside", ())).planner
        explanation = explain(planner, self.values, self.data["barred"], self.data["budget"])
        return in_own_words(explanation, self.wording) if self.data.get("requests") else explanation

    @property
    def facts(self) -> dict[str, dict[str, Any]]:
        """In the policy's order. `earlier` marks a sticky fact that the newest text did not set."""
        facts = {}
        for name, fact in self.wording.own(self.rulebook.policy.facts).items():
            recorded, newest = self.data["facts"][name], self.readings.get(name)
            facts[name] = dict(recorded) | ({"expr": " ".join(fact.expr.split())} if fact.expr else {})
            if recorded["origin"] == "model" and newest and not _is_reading(recorded, newest):
                facts[name]["earlier"] = True
        return facts

    @property
    def only_read(self) -> bool:
        """It led to nothing but reads for requests."""
        shared = self.wording.policy.shared_reads
        reads = [step["action"] in shared or self.wording.role(step["action"]) == "read" for step in self.steps]
        return bool(self.data.get("requests") and reads and all(reads))

    def ran(self, action: str) -> payloads.Action | None:
        return next((s for s in self.steps if s["action"] == action and s["outcome"] in ("done", "simulated")), None)

    def why_not(self, action: str) -> WhyNot:
        return why_not(self.rulebook.planner, action, self.values, self.data["barred"])


def in_own_words(explanation: Explanation, wording: Wording) -> Explanation:
    """Without the goals and steps that requests compile to. How each request stands says what those would."""
    plan = explanation.plan
    is_for_requests = any(wording.duty(step)[0] for step in plan.steps)
    waits = not plan.steps and plan.status != "over_budget"
    return replace(
        explanation,
        goals=tuple(one for one in explanation.goals if wording.own_goals([one.goal])),
        steps=tuple(one for one in explanation.steps if wording.own_goals(one.serves) == list(one.serves)),
        alternatives=() if is_for_requests else explanation.alternatives,
        summary=f"The plan is: {wording.plan(plan.steps)}."
        if is_for_requests
        else "There is no step to take now."
        if waits
        else explanation.summary,
    )


def with_wording(records: Iterable[Record], moments: Sequence[Moment]) -> Iterator[tuple[Record, Wording]]:
    """What was read leads to the next decision, and all else follows from the last."""
    made = 0
    for record in records:
        made += record["kind"] == "decision"
        at = made if record["kind"] in ("extraction", "request") else max(made - 1, 0)
        yield record, moments[min(at, len(moments) - 1)].wording if moments else PLAIN


def moments_of(records: Iterable[Record], rulebook: Callable[[str], Rulebook]) -> list[Moment]:
    moments: list[Moment] = []
    event: payloads.Event | None = None
    prompt: Record | None = None
    readings: dict[str, payloads.Reading] = {}
    wording = cache(lambda policy: Wording(rulebook(policy).policy))
    for record in records:
        if record["kind"] == "event" and "known" not in record["data"]:
            event = record["data"] if event is None or record["data"]["revision"] > event["revision"] else event
        elif record["kind"] == "extraction":
            readings = record["data"].get("facts", {})
        elif record["kind"] == "decision":
            previous = moments[-1] if moments else None
            policy = record["data"]["policy"]
            book = rulebook(policy).with_requests(record["data"].get("requests", ()))
            moments.append(
                Moment(len(moments) + 1, record, book, wording(policy), previous, event, readings, prompt=prompt)
            )
            event = prompt = None
        elif prompt is None and _prompts(record):
            prompt = record
        elif record["kind"] == "action" and moments and _was_planned(record["data"]):
            moments[-1].steps.append(record["data"])
    return moments


def _was_planned(step: payloads.Action) -> bool:
    """No decision plans a person's reply, or the hand-off of a text that cannot be read."""
    return "sent_by" not in step and (step["action"], step.get("reason")) != (HAND_OFF, "unreadable")


def _prompts(record: Record) -> bool:
    if record["kind"] == "approval":
        return record["data"]["status"] in ("requested", "granted", "denied", "expired")
    if record["kind"] == "clocks":
        struck = record["data"]["after"].items() - record["data"]["before"].items()
        return any(state in (True, "warning", "breached") for _, state in struck)
    return record["kind"] in (
        "correction",
        "takeover",
        "hand_back",
        "unparked",
        "wait",
        "hold",
        "original",
        "went_live",
    )


def main_moment(moments: Sequence[Moment]) -> Moment:
    """The one that "why did it do that?" is about: the newest that answered an event with a plan.

    The decisions after it only carry that plan on, or find that nothing is left to do.
    """
    main = max(
        moments,
        key=lambda one: (
            bool(one.data["steps"]),
            any(step["action"] == HAND_OFF for step in one.steps) and not one.data["steps"],
            bool(one.event or one.prompt),
            one.number,
        ),
    )
    # What becomes of a request is decided only once its reads have answered.
    for later in moments[main.number :]:
        if not (main.only_read and later.data["steps"]):
            break
        main = later
    return main


def closest(moments: Sequence[Moment], action: str) -> tuple[Moment, WhyNot]:
    """The decision that came nearest to an action that never ran: where it was dropped, or the fewest facts away."""
    planned = [at for at, one in enumerate(moments) if action in one.data["plan"]]
    if planned:
        candidates = [moments[min(planned[-1] + 1, len(moments) - 1)]]
    else:
        candidates = [one for one in moments if one.event or one.prompt or one is moments[0]][-_TURNS_SEARCHED:]

    def distance(pair: tuple[Moment, WhyNot]) -> tuple[bool, int]:
        answer = pair[1]
        return answer.change is None, len(answer.change or ()) + (answer.reason == "barred")

    return min(((one, one.why_not(action)) for one in reversed(candidates)), key=distance)


def _is_reading(fact: payloads.Fact, reading: payloads.Reading) -> bool:
    plausible = {reading["value"], *reading["plausible"]}
    return fact["confidence"] == reading["confidence"] and set(fact["plausible"]) == plausible
