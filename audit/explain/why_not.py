"""What kept an action out of a ticket's plans, and what would have led to it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ticketplan.audit.explain.account import TicketAccount
from ticketplan.audit.explain.explanation import Moment, closest
from ticketplan.audit.explain.phrases import bars, doubts, hand_off_reason, step_outcome
from ticketplan.audit.explain.wording import Wording
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import unknown
from ticketplan.planner.explain.counterfactuals import Reason, WhyNot
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.step_names import names_of


@dataclass(frozen=True)
class WhyNotAnswer:
    account: TicketAccount
    moment: Moment
    verdict: WhyNot
    ran: bool
    sentences: list[str]

    @property
    def facts(self) -> dict[str, dict[str, object]]:
        named = {*self.verdict.blocked_by, *(self.verdict.change or ()), *self.moment.data["doubts"]}
        return {} if self.ran else {name: fact for name, fact in self.moment.facts.items() if name in named}

    def to_json(self) -> dict[str, object]:
        ticket = self.account.ticket
        about = {"ticket": ticket.subject, "source": ticket.source, "decision": self.moment.number, "ran": self.ran}
        return about | self.verdict.to_json() | {"words": " ".join(self.sentences), "facts": self.facts}


def answer_why_not(account: TicketAccount, action: str, chosen: Moment | None) -> WhyNotAnswer:
    if answer := _about_a_request(account, action, chosen):
        return answer
    moments = _knowing(account, action, chosen)
    done = next((one for one in account.moments if one.ran(action)), None)
    if done and (chosen is None or chosen.ran(action)):
        done = chosen or done
        step = done.ran(action)
        assert step is not None
        serves = [one.words for one in done.explanation.steps if one.action == action][:1]
        how = "" if step_outcome(step) == "was done" else f" It {step_outcome(step)}."
        sentences = [f"'{action}' did run.{how}", *serves]
        return WhyNotAnswer(account, done, WhyNot(action, "planned", "", change={}), True, sentences)
    moment, verdict = closest(moments, action)
    if action in moment.wording.policy.shared_reads and verdict.reason in ("serves_no_goal", "no_active_goal"):
        verdict = WhyNot(
            action, verdict.reason, f"No open request needed the result of '{action}', and nor did a goal."
        )
    sentences = [f"'{action}' did run, but on decision {done.number}."] if done else []
    sentences += _history(account.moments[: moment.number], moment, action)
    return WhyNotAnswer(account, moment, verdict, False, [*sentences, *_reasons(moment, verdict)])


def _about_a_request(account: TicketAccount, action: str, chosen: Moment | None) -> WhyNotAnswer | None:
    """None if the name is not that of a request or of one of its steps."""
    moments = [chosen] if chosen else account.moments
    moment = next((one for one in reversed(moments) if _request_of(action, one.wording)), None)
    if moment is None:
        return None
    wording = moment.wording
    label = _request_of(action, wording)
    made = [one for one in account.requests if label in (one.label, one.label.partition("#")[0])]
    made = [one for one in made if not chosen or one.label in chosen.data.get("requests", ())]
    sentences, ran_at = [], None
    for one in made:
        own = (
            (at, step)
            for at in moments
            for step in at.steps
            if wording.duty(step["action"])[0] == one.label and _is_meant(action, step["action"], wording)
        )
        at, step = next((pair for pair in own if pair[1]["outcome"] in ("done", "simulated")), (None, None))
        if at and step:
            ran_at, how = at, "" if step_outcome(step) == "was done" else f" It {step_outcome(step)}."
            sentences.append(f"'{one.label if wording.is_built_in(step['action']) else step['action']}' did run.{how}")
            continue
        moment = chosen or one.moment or moment
        why = wording.standing(one.label, chosen.values, chosen.data["barred"]) if chosen else one.obstacle
        why = "the request was settled without it" if one.status == "done" and not chosen else why
        sentences.append(f"Not run{f' for {one.label}' * (len(made) > 1)}, as {why}.")
    if not made:
        again = " again" * ("#" in label)
        sentences.append(f"Not run, as no message was read as asking{again} to {wording.wish(label)}.")
        if others := [one.label for one in account.requests if not chosen]:
            sentences.append(f"The customer's requests were {listing(others)}.")
    reason: Reason = "planned" if ran_at else "blocked" if made else "no_active_goal"
    verdict = WhyNot(action, reason, "", (label,), change={} if ran_at else None)
    return WhyNotAnswer(account, ran_at or moment, verdict, ran_at is not None, sentences)


def _request_of(action: str, wording: Wording) -> str:
    name, _, number = action.partition("#")
    is_request = name in wording.policy.requests and (not number or number.isdecimal())
    return wording.duty(action)[0] or (action if is_request else "")


def _is_meant(action: str, step: str, wording: Wording) -> bool:
    """A request with no `do` is carried out by its reply."""
    label, duty = wording.duty(step)
    if label and duty and duty.role == "reply" and action in (label, name := label.partition("#")[0]):
        return not wording.policy.requests[name].do
    return action in names_of(step, wording.policy)


def _knowing(account: TicketAccount, action: str, chosen: Moment | None) -> list[Moment]:
    """The decisions whose policy has the action."""
    moments = [chosen] if chosen else account.moments
    if not moments:
        raise UsageError(" ".join([f"Why not {action}: there is no plan to ask about.", *account.summary()[1:]]))
    if action == HAND_OFF:
        raise UsageError(
            "A hand-off is not one of the policy's actions. The ticket's explanation says what led to one."
        )
    names = [[one.name for one in moment.rulebook.policy.actions] for moment in moments]
    knowing = [moment for moment, own in zip(moments, names, strict=True) if action in own]
    if not knowing:
        valid = dict.fromkeys(name for moment in moments for name in moment.wording.askable)
        raise UsageError(f"Why not: {unknown('action', action, valid, 'in the policy that handled this ticket')}")
    return knowing


def _history(moments: Sequence[Moment], moment: Moment, action: str) -> Iterator[str]:
    """What became of the last plan that had the action."""
    planned = next((one for one in reversed(moments) if action in one.data["steps"]), None)
    if planned is None or planned.ran(action):
        return
    if tries := [step for step in planned.steps if step["action"] == action]:
        yield f"Decision {planned.number} planned '{action}', and it {step_outcome(tries[-1])}."
    elif planned.data["stop"]:
        yield f"Decision {planned.number} planned '{action}', but {hand_off_reason(planned.data['stop'])}."
    elif planned is not moment:
        yield f"Decision {planned.number} planned '{action}', but the ticket was planned again before its turn came."


def _reasons(moment: Moment, verdict: WhyNot) -> Iterator[str]:
    data, action = moment.data, verdict.action
    if verdict.reason == "planned" and action not in data["steps"]:
        yield f"'{action}' is in the plan for the likeliest reading, and only what all readings agree on goes ahead."
    else:
        yield verdict.words
    if action not in data["steps"]:
        yield from doubts(data)
    if verdict.reason == "barred":
        yield from bars(data, moment.wording, only=action)
    elif verdict.reason in ("blocked", "goal_unmet"):
        yield from bars(data, moment.wording)
