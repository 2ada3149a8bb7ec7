"""The parts of a ticket's story that are about people and time."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ticketplan.domain.display import call_in_words, excerpt
from ticketplan.planner.policy.values import spell

Data = Mapping[str, Any]
Paragraph = Iterator[str]

_QUOTED = 600


def when(time: str) -> str:
    return time[:16].replace("T", " ")


def _note(text: Data) -> Paragraph:
    if "note" in text:
        yield f"“{excerpt(text['note'], _QUOTED)}”"


def _approval(data: Data, text: Data) -> Paragraph:
    what = f"{data['action']} ({data['id']})"
    if data["status"] == "requested":
        who = text.get("person") or (f"a user with the role {data['role']}" if data["role"] else "any user")
        yield f"Asked {who} to approve {what}" + (f", by {when(data['until'])}." if data["until"] else ".")
        if text.get("arguments"):
            yield excerpt(call_in_words(text["arguments"]), _QUOTED)
        return
    yield {
        "granted": f"{data['by']} approved {what}.",
        "denied": f"{data['by']} denied {what}.",
        "expired": f"The approval of {what} expired.",
        "void": f"The approval of {what} is void: what it rested on has changed.",
        "withdrawn": f"The approval of {what} is no longer needed.",
    }[data["status"]]
    yield from _note(text)


def _wait(data: Data, _: Data) -> Paragraph:
    yield {
        "answered": "The customer's answer gave what {} asked for.",
        "again": "{} has not got what it asked for, and may ask again.",
        "not_given": "The customer's answers did not give what {} asked for.",
        "timed_out": "The customer did not answer {} in time.",
        "withdrawn": "The answer to {} is no longer needed.",
    }[data["outcome"]].format(data["action"])


def _clocks(data: Data, _: Data) -> Paragraph:
    before, after = data["before"], data["after"]
    yield "The clocks changed." if before else "The clocks started."
    if before.get("sla") != after.get("sla"):
        yield f"The SLA is {after['sla']}." if "sla" in after else "No SLA applies."
    for name in after:
        kind, _dot, target = name.partition(".")
        if kind == "timers" and name not in before:
            yield f"The timer {target} is up."
        elif kind == "sla" and target and after[name] != before.get(name, "none"):
            yield f"{target}: {after[name]}" + (f", due {when(data['due'][target])}." if target in data["due"] else ".")
    for name in before.keys() - after.keys():
        if name.startswith("timers."):
            yield f"The timer {name.removeprefix('timers.')} is reset."


def _question(data: Data, _: Data) -> Paragraph:
    yield f"Asked a person whether {data['fact']} is {' or '.join(map(spell, data['plausible']))}."


def _correction(data: Data, text: Data) -> Paragraph:
    did = "withdrew the correction of" if data["withdrawn"] else "corrected"
    yield f"{data['by']} {did} {data['fact']}: {spell(data['before'])} → {spell(data['after'])}."
    yield from _note(text)


def _takeover(data: Data, text: Data) -> Paragraph:
    yield f"{data['by']} took the ticket over."
    yield from _note(text)


def _answered(data: Data, text: Data) -> Paragraph:
    yield f"{data['by']} noted that the customer waits for no answer."
    yield from _note(text)


def _release(data: Data, text: Data) -> Paragraph:
    if "void" in data:
        yield f"The draft of {data['action']} was not sent after all: {data['void']}."
    else:
        yield f"{data['by']} had the draft of {data['action']} sent."
    yield from _note(text)


def _hand_back(data: Data, text: Data) -> Paragraph:
    unlocked = f", and unlocked {', '.join(data['unlocked'])}" if data["unlocked"] else ""
    yield f"{data['by']} handed the ticket back to the agent{unlocked}."
    yield from _note(text)


def _cancellation(data: Data, text: Data) -> Paragraph:
    yield f"{data['by']} cancelled the plan" + (f": {' → '.join(data['steps'])}." if data["steps"] else ".")
    if data["open_call"]:
        yield f"{data['open_call']} was already out, and could not be recalled."
    yield from _note(text)


def _unparked(data: Data, text: Data) -> Paragraph:
    did = {
        "retry": "had it tried again",
        "done": "found that the write had taken effect",
        "not_done": "found that the write had not taken effect",
        "echo": "sent the write back, so it had taken effect",
        "by_hand": "will deal with it by hand",
    }
    yield f"{data['by']} {did[data['how']]}."
    yield from _note(text)


def _notice(data: Data, text: Data) -> Paragraph:
    sent = {"done": "Told staff", "unknown": "May have told staff"}.get(data["outcome"], "Could not tell staff")
    yield f"{sent} on {data['connection']} ({data['about'].replace('_', '-')})."
    if "error" in text:
        yield f"Cause: {excerpt(text['error'], _QUOTED)}"


TELLERS: dict[str, Callable[[Data, Data], Paragraph]] = {
    "approval": _approval,
    "wait": _wait,
    "clocks": _clocks,
    "question": _question,
    "correction": _correction,
    "takeover": _takeover,
    "answered": _answered,
    "release": _release,
    "hand_back": _hand_back,
    "cancellation": _cancellation,
    "unparked": _unparked,
    "notice": _notice,
}
