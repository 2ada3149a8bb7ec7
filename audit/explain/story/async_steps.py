"""The parts of a ticket's story that are about specialists and other agents."""

import json

from ticketplan.audit.explain.phrases import QUOTED, Data, Paragraph, when
from ticketplan.audit.records import payloads
from ticketplan.domain.async_steps import STATUS_WORDS
from ticketplan.domain.display import call_in_words, count, excerpt

_REFUSALS = {
    "no_answer": "got no answer from the model",
    "not_a_call": "was refused, as it was no tool call",
    "forbidden_tool": "was refused, as it named a tool that the specialist does not have",
    "out_of_order": "was refused, as it broke the order of the plan",
    "bad_arguments": "was refused, as its arguments did not fit",
    "repeat": "was refused, as it repeated a call",
}
_RESULTS = {"done": "answered", "retry": "did not answer, and will be tried again", "refused": "refused"}
_CANCELLING = {
    "withdrawn": "it is no longer needed",
    "timed_out": "its time is up",
    "asks": "it asks a question, and the step takes none",
}


def specialist_headline(data: payloads.Specialist) -> str:
    """It quotes nobody."""
    who = f"{data['specialist']} ({data['run']})"
    match data["event"]:
        case "began":
            return f"{who} began" + (f", called by {data['parent']}." if data["parent"] else f", for {data['action']}.")
        case "turn":
            did = _REFUSALS[data["refused"]] if "refused" in data else f"chose {data['tool']}"
            return f"Turn {data['turn']} of {who} {did}."
        case "plan":
            settled = sum(state in ("done", "abandoned") for state in data["states"])
            return f"{who} has settled {settled} of {count(len(data['states']), 'subtask')}."
        case "call":
            return f"{who} called {data['tool']}" + (f" (try {data['try']})." if data["try"] > 1 else ".")
        case "result":
            return f"The tool {data['tool']} of {who} {_RESULTS.get(data['outcome'], 'failed')}."
        case "cancelling":
            return f"{data['by']} cancelled {who}."
    spent = f"{count(data['turns'], 'turn')} and {count(data['tokens'], 'token')}"
    return f"{who} {STATUS_WORDS[data['outcome']]}, after {spent}."


def specialist(data: payloads.Specialist, text: Data) -> Paragraph:
    yield specialist_headline(data)
    if text.get("why"):
        yield f"Its reason: “{excerpt(text['why'], QUOTED)}”"
    if data["event"] == "call" and text:
        yield excerpt(call_in_words(text["arguments"]), QUOTED)
    elif "tool" in text and ("refused" in data or data["tool"] in ("add_subtask", "delegate")):
        yield excerpt(f"{text['tool']} {_json(text['arguments'])}", QUOTED)
    for number, subtask in enumerate(text.get("subtasks", ()), 1):
        yield excerpt(f"{number}. {subtask['name']} [{subtask['state']}] {subtask['note']}", QUOTED)
    for key, label in (("task", "Task"), ("result", "Result"), ("error", "Cause"), ("note", "Note")):
        if key in text:
            yield f"{label}: {excerpt(_json(text[key]), QUOTED)}"
    if "cause" in data:
        yield f"Cause: {data['cause']}"


def remote_headline(data: payloads.Remote) -> str:
    """It quotes nobody."""
    agent = f"The agent {data['connection']}"
    match data["event"]:
        case "began":
            return f"{agent} took on {data['action']}, and has until {when(data['until'])}."
        case "state":
            return f"The task of {data['action']} is now: {data['state'].replace('_', ' ')}."
        case "cancelling":
            return f"{agent} is told to cancel {data['action']}, as {_CANCELLING[data['why']]}."
    return f"{agent} reported on {data['action']}."


def remote(data: payloads.Remote, text: Data) -> Paragraph:
    yield remote_headline(data)
    if "text" in text:
        yield f"“{excerpt(text['text'], QUOTED)}”"
    if text.get("task"):
        yield excerpt(f"Task {text['task']}, in the context {text['context']}.", QUOTED)


def _json(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
