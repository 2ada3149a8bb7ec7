"""One audit record as a paragraph: a headline, then the lines beneath it."""

import json

from ticketplan.audit.explain.phrases import (
    QUOTED,
    Data,
    Paragraph,
    attached_to,
    bars,
    hand_off_reason,
    set_aside,
    simulation,
    standings,
    step_outcome,
    when,
)
from ticketplan.audit.explain.story import async_steps, controls, knowledge, people, requests
from ticketplan.audit.explain.wording import PLAIN, Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.display import call_in_words, excerpt
from ticketplan.domain.extraction import spelled
from ticketplan.planner.policy.values import spell

_WHO = {"customer": "The customer", "agent": "A member of staff", "system": "A system", None: "The helpdesk"}
_ORIGINS = {"record": "From the records", "model": "From the text", "agent": "From the agent's memory"}
_ORIGINS |= {"person": "From a person", "simulated": "Simulated", "default": "By default", "unknown": "Not known"}
_KNOWN = {
    "echo": "The agent's own write came back.",
    "copy": "A copy of an earlier message came in.",
    "snapshot": "The helpdesk confirmed the ticket's fields.",
}


def told(record: Record, wording: Wording = PLAIN) -> list[str]:
    """A kind that a newer release wrote is only named."""
    return list(_paragraph(record, attached_to(record), wording)) or [record["kind"]]


def _paragraph(record: Record, text: Data, wording: Wording) -> Paragraph:
    match record["kind"]:
        case "event":
            yield from _event(record["data"], text)
        case "extraction":
            yield from _extraction(record["data"], text)
        case "draft":
            yield from knowledge.draft(record["data"], text)
        case "decision":
            yield from _decision(record["data"], wording)
        case "intent":
            yield from _intent(record["data"], text, wording)
        case "action":
            yield from _action(record["data"], text, wording)
        case "specialist":
            yield from async_steps.specialist(record["data"], text)
        case "remote":
            yield from async_steps.remote(record["data"], text)
        case "request":
            yield f"{requests.change(record['data'], text, wording)} ({record['data']['request']})."
        case "erasure":
            yield from _erasure(record["data"])
        case _:
            yield from (*people.paragraph(record, text, wording), *controls.paragraph(record))


def is_troubled(data: Data) -> bool:
    return bool(data.get("outcome", "done") != "done" or data.keys() & {"refused", "unreadable"} or data.get("reason"))


def _value(value: object) -> str:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else spell(value)


def listed(values: Data) -> str:
    return ", ".join(f"{name}={excerpt(_value(value), 200)}" for name, value in values.items())


def _event(data: payloads.Event, text: Data) -> Paragraph:
    if known := data.get("known"):
        yield _KNOWN[known]
        return
    author = text.get("author") or {}
    who = _WHO[data["role"]] + (f" ({known})" if (known := author.get("email") or author.get("id")) else "")
    did = {"ticket.created": "opened the ticket", "ticket.updated": "changed the ticket"}
    did["ticket.merged"] = f"merged the ticket into {text.get('into', 'another')}"
    wrote = "wrote" if data.get("public") else "added a private note"
    yield f"{who} {did.get(data['type'], wrote)}{', automatically' if data.get('automatic') else ''}."
    if text.get("body"):
        yield f"“{excerpt(text['body'], QUOTED)}”"
    if changes := {name: text[name] for name in data.get("fields", ()) if name in text}:
        yield listed(changes)
    if not text:
        yield "Its text has been erased."
    if "dated" in data:
        yield f"It is dated {when(data['dated'])}, which does not fit, so it counts by its arrival."
    if "sent_to" in data:
        yield f"It was sent to {data['sent_to']}, which is merged into this ticket."
    if files := text.get("attachments"):
        yield f"Attached: {excerpt(', '.join(one.get('name') or 'a file' for one in files), QUOTED)}."
    if data.get("only_thanks"):
        yield "It only thanks, so it opens nothing."
    if data.get("bounce"):
        yield "It is a bounce."
    if data.get("backlog"):
        yield "The ticket is from before the agent went live, so it is left to people."


def _extraction(data: payloads.Extraction, text: Data) -> Paragraph:
    if "unreadable" in data:
        yield f"The text could not be read: {data['unreadable']}."
        return
    yield f"The model read it ({data['model']})."
    if data["facts"]:
        yield ", ".join(_reading(name, fact) for name, fact in data["facts"].items())
    yield from requests.wishes(data)
    # What was found for requests is told where one of them takes it.
    text = dict(text) | {
        key: {k: v for k, v in text.get(key, {}).items() if k[0] != "("} for key in ("details", "denied")
    }
    for name, matches in text.get("details", {}).items():
        meanings = [spelled(value) for value in text.get("values", {}).get(name, matches)]
        if name in text.get("many", ()):
            yield f"{name}: {', '.join(meanings)}"
        else:
            yield f"{name}: {' or '.join(meanings)}" + (" (unsure, so not used)" if len(meanings) > 1 else "")
    for name, matches in text.get("denied", {}).items():
        yield f"{name}: not {' or '.join(matches)}, which the customer denied"


def _reading(name: str, fact: payloads.Reading) -> str:
    others = [spell(value) for value in fact["plausible"] if value != fact["value"]]
    doubt = f", or {' or '.join(others)}" if others else ""
    return f"{name}={spell(fact['value'])} ({float(fact['confidence']):.0%}{doubt})"


def _decision(data: payloads.Decision, wording: Wording) -> Paragraph:
    if data["steps"]:
        whole = "" if data["status"] == "found" and data["steps"] == data["plan"] else ", as far as it can go"
        yield f"Planned{whole}: {wording.plan(data['steps'])}."
    else:
        yield "Found no step to take." if data["status"] != "over_budget" else "The search ran over its budget."
    yield from standings(data, wording)
    if goals := wording.own_goals(data["goals"]):
        yield f"Goals: {', '.join(goals)}." + (f" Cost {data['cost']}." if data["plan"] else "")
    yield from set_aside(data, wording)
    facts = data["facts"]
    for unmet in (one for one in data["unmet"] if wording.own_goals([one["goal"]])):
        blockers = listed({name: facts[name]["value"] for name in unmet["blocked_by"]})
        left = " A person's choice stands." if unmet["goal"] in data["overridden"] else ""
        yield f"Out of reach: {unmet['goal']}, because of {blockers}.{left}"
    for name in data["doubts"]:
        yield f"The plan depends on whether {name} is {' or '.join(map(spell, facts[name]['plausible']))}."
    for origin, heading in _ORIGINS.items():
        if found := {name: fact for name, fact in wording.own(facts).items() if fact["origin"] == origin}:
            told = (f"{name}={spell(f['value'])}{' (assumed)' * f.get('assumed', 0)}" for name, f in found.items())
            yield f"{heading}: {', '.join(found if origin == 'unknown' else told)}."
    yield from bars(data, wording)


def _intent(data: payloads.Intent, text: Data, wording: Wording) -> Paragraph:
    again = f" (try {data['try']})" if data["try"] > 1 else ""
    yield f"{'Looked into' if data['settles_unknown'] else 'Began'} {wording.step(data['action'])}{again}."
    yield from _call(text)


def _call(text: Data) -> Paragraph:
    if text.get("arguments"):
        yield excerpt(call_in_words(text["arguments"]), QUOTED)


def _headline(data: payloads.Action, wording: Wording) -> str:
    name, outcome = wording.step(data["action"]), data["outcome"]
    if "reason" in data:
        handed = "Would have handed" if outcome == "simulated" else "Handed"
        return f"{handed} the ticket to a person: {hand_off_reason(data['reason'])}."
    if outcome == "done" and "sent_by" in data:
        return f"Sent the draft of {name}, for {data['sent_by']}."
    if outcome == "done" and "mode" not in data and wording.is_built_in(data["action"]):
        return requests.headline(data, wording) or f"Did {name}."
    if outcome == "done":
        return f"Left {name} as a draft." if data.get("mode") == "draft" else f"Did {name}."
    return {
        "simulated": f"Simulated {name}: this was {simulation(data)}, so nothing went out.",
        "retry": f"{name} did not go through, and will be tried again.",
        "unknown": f"It is unknown whether {name} took effect.",
        "blocked": f"{name} was stopped by {', '.join(data.get('rules', ['its own needs']))}.",
    }.get(outcome) or f"{name} {step_outcome(data)}."


def _action(data: payloads.Action, text: Data, wording: Wording) -> Paragraph:
    yield _headline(data, wording)
    if "text" in text and data.get("gathered"):
        yield f"Kept for the turn's one reply: “{excerpt(text['text'], QUOTED)}”"
    elif "text" in text:
        public = data["do"] == "reply" and data.get("mode") != "draft"
        yield f"{'Reply' if public else 'Note'}: “{excerpt(text['text'], QUOTED)}”"
    if data.get("not_posted"):
        yield f"{data['helpdesk']} has no private notes, so this one is kept here only."
    if left := data.get("not_written"):
        yield f"Left as {data['helpdesk']} has it: {', '.join(left)}."
    if "summary" in text:
        yield f"Note: “{excerpt(text['summary'], QUOTED)}”"
    if "approved_by" in data:
        yield f"Approved by {data['approved_by']} ({data['approval']})."
    if (waits := data.get("waits")) and not wording.is_built_in(data["action"]):
        until = f" until {when(waits['until'])}" if waits["until"] else ""
        yield f"It waits for the customer's answer{until}."
    if text.get("fields"):
        yield f"Set {listed(text['fields'])}."
    if data["outcome"] in ("simulated", "shadow"):
        yield from _call(text)
    if data["do"] == "search" and "result" in text:
        yield from knowledge.search(text)
    elif text.get("result") is not None:
        yield f"Answer: {excerpt(_value(text['result']), QUOTED)}"
    if text.get("error"):
        yield f"Cause: {excerpt(text['error'], QUOTED)}"
    before, after = data["before"], wording.own(data["after"])
    if changed := [name for name in after if before.get(name) != after[name]]:
        yield (
            "Facts: " + ", ".join(f"{name} {spell(before.get(name))} → {spell(after[name])}" for name in changed) + "."
        )
    if dashed := data.get("gives_false"):
        yield f"It did not give {', '.join(dashed)} as hoped, so it is barred."


def _erasure(data: payloads.Erasure) -> Paragraph:
    what = f"the text of records {', '.join(map(str, data['records']))}" if "records" in data else "the ticket's text"
    yield f"{excerpt(data['by'], 100)} erased {what}."
    yield f"Reason: {excerpt(data['reason'], QUOTED)}"
    if data["work"] in ("stopped", "planned_again"):
        yield f"Its pending work was {data['work'].replace('_', ' ')}."
    if data["not_again"]:
        yield f"Barred from now on, so that nothing is done twice: {', '.join(data['not_again'])}."
