"""The parts of a ticket's story that are about the customer's requests."""

from ticketplan.audit.explain.phrases import Data, Paragraph
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.domain.display import excerpt
from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW

_SOURCES = {
    "answered": "from the customer's words",
    "assumed": "taken without asking",
    "corrected": "as the customer corrected it",
}
_EVENTS = {
    "confirmed": "The customer said yes to exactly this",
    "confirmation_void": "The customer's yes is void, as what they confirmed has changed",
    "done": "The request is done",
    "refused": "The request is refused",
    "withdrawn": "The request is withdrawn",
    "handed_off": "The request is left to a person",
}
_NO_REQUEST = {
    OTHER: "something that no request covers",
    NOTHING: "nothing",
    PERSON: "a person",
    WITHDRAW: "a withdrawal",
}
_ASKS = {"confirm": "to confirm", "clarify": "which request they mean", "choose": "to choose", "value": "for a value"}


def change(data: payloads.Request, text: Data, wording: Wording) -> str:
    """Without a full stop."""
    event, answer = data["event"], data.get("answer")
    if event == "opened":
        return f"The customer asked to {wording.wish(data['request'])}"
    if event in _SOURCES:
        return f"{answer}: {excerpt(str(text['value']), 200) if 'value' in text else '(erased)'}, {_SOURCES[event]}"
    if event == "dropped":
        return f"The answer for {answer} no longer stands"
    return _EVENTS.get(event, event.replace("_", " "))


def wishes(data: payloads.Extraction) -> Paragraph:
    clauses = (names for names in data.get("clauses", ()) if names != [NOTHING])
    if read := dict.fromkeys(" or ".join(_NO_REQUEST.get(name, name) for name in names) for names in clauses):
        yield f"It asks for: {'; '.join(read)}."
    if language := data.get("language"):
        yield f"Its language is {language}."


def headline(data: payloads.Action, wording: Wording) -> str | None:
    """Of a built-in step that was done."""
    label, duty = wording.duty(data["action"])
    if not (label and duty):
        return f"Replied, and asked the customer {_ASKS[data['asks']]}." if "asks" in data else "Replied."
    return {
        "ask": f"{label} needs the customer to give {duty.part.removeprefix('answers.')}.",
        "confirm": f"{label} needs the customer's yes.",
        "reply": f"Wrote the result of {label}.",
        "refuse": _refusal(label, duty.part, wording) if duty.role == "refuse" else None,
    }.get(duty.role)


def _refusal(label: str, part: str, wording: Wording) -> str:
    return (
        f"{'Stopped' if wording.is_for_staff(label, part) else 'Refused'} {label}, as {wording.failure(label, part)}."
    )
