"""The parts of a ticket's story that are about people and time."""

from ticketplan.audit.explain.phrases import QUOTED, Data, Paragraph, when
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.display import call_in_words, excerpt
from ticketplan.planner.policy.values import spell

_WAITS = {
    "answered": "The customer's answer gave what {} asked for.",
    "again": "{} has not got what it asked for, and may ask again.",
    "not_given": "The customer's answers did not give what {} asked for.",
    "timed_out": "The customer did not answer {} in time.",
    "withdrawn": "The answer to {} is no longer needed.",
}
_UNPARKED = {
    "retry": "had it tried again",
    "done": "found that the write had taken effect",
    "not_done": "found that the write had not taken effect",
    "echo": "sent the write back, so it had taken effect",
    "by_hand": "will deal with it by hand",
}
_NOTICES = {"done": "Told staff", "unknown": "May have told staff"}


def paragraph(record: Record, text: Data, wording: Wording) -> Paragraph:
    """Empty for a record about anything else."""
    match record["kind"]:
        case "approval":
            yield from _approval(record["data"], text)
        case "clocks":
            yield from _clocks(record["data"])
        case "wait":
            words = _WAITS[record["data"]["outcome"]].format(wording.step(record["data"]["action"]))
            yield words[0].upper() + words[1:] if wording.is_built_in(record["data"]["action"]) else words
        case "question":
            values = " or ".join(map(spell, record["data"]["plausible"]))
            yield f"Asked a person whether {record['data']['fact']} is {values}."
        case "correction":
            did = "withdrew the correction of" if (change := record["data"])["withdrawn"] else "corrected"
            yield f"{change['by']} {did} {change['fact']}: {spell(change['before'])} → {spell(change['after'])}."
        case "takeover":
            yield f"{record['data']['by']} took the ticket over."
        case "answered":
            yield f"{record['data']['by']} noted that the customer waits for no answer."
        case "release":
            if "void" in (release := record["data"]):
                yield f"The draft of {release['action']} was not sent after all: {release['void']}."
            else:
                yield f"{release['by']} had the draft of {release['action']} sent."
        case "hand_back":
            unlocked = f", and unlocked {', '.join(fields)}" if (fields := record["data"]["unlocked"]) else ""
            yield f"{record['data']['by']} handed the ticket back to the agent{unlocked}."
        case "cancellation":
            plan = f": {wording.plan(steps)}" if (steps := record["data"]["steps"]) else ""
            yield f"{record['data']['by']} cancelled the plan{plan}."
            if call := record["data"]["open_call"]:
                yield f"{call} was already out, and could not be recalled."
        case "unparked":
            yield f"{record['data']['by']} {_UNPARKED[record['data']['how']]}."
        case "notice":
            sent = _NOTICES.get(record["data"]["outcome"], "Could not tell staff")
            yield f"{sent} on {record['data']['connection']} ({record['data']['about'].replace('_', '-')})."
            if "error" in text:
                yield f"Cause: {excerpt(text['error'], QUOTED)}"
        case _:
            return
    if "note" in text:
        yield f"“{excerpt(text['note'], QUOTED)}”"


def _approval(data: payloads.Approval, text: Data) -> Paragraph:
    what = f"{data['action']} ({data['id']})"
    if data["status"] == "requested":
        who = text.get("person") or (f"a user with the role {data['role']}" if data["role"] else "any user")
        yield f"Asked {who} to approve {what}" + (f", by {when(data['until'])}." if data["until"] else ".")
        if text.get("arguments"):
            yield excerpt(call_in_words(text["arguments"]), QUOTED)
        return
    yield {
        "granted": f"{data['by']} approved {what}.",
        "denied": f"{data['by']} denied {what}.",
        "expired": f"The approval of {what} expired.",
        "void": f"The approval of {what} is void: what it rested on has changed.",
        "withdrawn": f"The approval of {what} is no longer needed.",
    }[data["status"]]


def _clocks(data: payloads.Clocks) -> Paragraph:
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
