"""Turns a ticket's audit records into the stream's events. The same records always give the same events."""

from collections.abc import Iterator
from typing import Any, get_args

from ticketplan.audit.explain.phrases import hand_off_reason, step_outcome
from ticketplan.audit.explain.story.async_steps import remote_headline, specialist_headline
from ticketplan.audit.records import payloads
from ticketplan.domain.conversation import RequestStatus
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.clusters import unnumbered

Event = dict[str, Any]

CHANGE = "CHANGE"

_ERRORS = ("failed", "refused", "unknown")


def has_text(record: payloads.Record) -> bool:
    if record["kind"] == "remote":
        return record["data"]["event"] == "progress"
    return record["kind"] == "draft" or (record["kind"] == "action" and record["data"]["do"] == "reply")


def of_note(kind: str, body: str) -> Event:
    if kind == "writing":
        return {"type": "CHAT", "status": "writing", "text": body}
    return {"type": "ERROR", "error": "delayed", "message": f"{body} The ticket waits, and nothing is lost."}


class Progress:
    """Follows one ticket's plan through its records."""

    def __init__(self) -> None:
        self._steps: list[str] = []
        self._done = 0
        self._is_open = self._has_moved = False

    def take(self, record: payloads.Record, text: str | None = None) -> list[Event]:
        kind, data = record["kind"], record["data"]
        events = list(getattr(self, f"_on_{kind}")(data, text)) if hasattr(self, f"_on_{kind}") else []
        return events or [{"type": CHANGE, "kind": kind}]

    def commit(self) -> list[Event]:
        """At the end of a transaction, which has then sent the next step on its way."""
        has_moved, self._has_moved = self._has_moved, False
        if not (has_moved and self._is_open):
            return []
        name = self._steps[self._done]
        return [self._event("action", "executing", name, f"{name} is next.")]

    def _event(self, component: str, status: str, name: str | None, message: str, **more: Any) -> Event:
        done, total = self._done, len(self._steps)
        about = {"type": "PROCESSING", "component": component, "status": status, "name": name, "message": message}
        return about | {"done": done, "total": total, "progress": f"{done} of {total} done"} | more

    def _close(self, outcome: str, message: str) -> Iterator[Event]:
        if self._is_open:
            self._is_open = False
            yield self._event("plan", "finished", None, message, outcome=outcome, steps=self._steps)

    def _on_decision(self, data: payloads.Decision, _: object) -> Iterator[Event]:
        yield from self._close("replanned", "The ticket is planned again.")
        self._steps, self._done = [] if data["stop"] else data["steps"], 0
        self._is_open = self._has_moved = True
        if self._steps:
            yield self._event("plan", "executing", None, f"Planned: {' → '.join(self._steps)}.", steps=self._steps)
        elif data["stop"]:
            yield from self._close(data["stop"], f"A person is needed: {hand_off_reason(data['stop'])}.")
        else:
            waits = bool(data.get("aside"))
            yield from self._close(*(("waiting", "A step waits.") if waits else ("done", "Nothing is left to do.")))

    def _on_intent(self, data: payloads.Intent, _: object) -> Iterator[Event]:
        yield self._event("tool", "executing", data["action"], f"Calling for {data['action']}.", kind=data["do"])

    def _on_action(self, data: payloads.Action, text: str | None) -> Iterator[Event]:
        name, outcome = data["action"], data["outcome"]
        message = f"{name} {step_outcome(data)}."
        if name == HAND_OFF and "reason" in data:
            message = f"Handed to a person: {hand_off_reason(data['reason'])}."
        if "try" in data or data["do"] == "search":
            yield self._event("tool", "finished", name, message, kind=data["do"], outcome=outcome)
        if outcome in _ERRORS:
            yield {"type": "ERROR", "error": outcome, "name": name, "message": message}
        if outcome in ("retry", "unknown"):
            return
        worked = outcome in ("done", "simulated")
        # A text that is gathered goes out within the turn's one reply.
        if worked and data["do"] == "reply" and not data.get("gathered"):
            status = "held" if data.get("mode") == "draft" else "sent" if outcome == "done" else outcome
            asks = {"asks": data["asks"]} if "asks" in data else {}
            yield {"type": "CHAT", "status": status, "name": name, "text": text} | asks
        if worked and self._is_open and name == self._steps[self._done]:
            self._done, self._has_moved = self._done + 1, True
        yield self._event("action", "finished", name, message, outcome=outcome)
        if self._done == len(self._steps):
            yield from self._close("done", "The plan is carried out.")

    def _on_request(self, data: payloads.Request, _: object) -> Iterator[Event]:
        label, event = data["request"], data["event"]
        about = {"request": unnumbered(label)[0], "event": event} | {
            key: data[key] for key in ("answer",) if key in data
        }
        status = "finished" if event in get_args(RequestStatus) else "executing"
        message = f"{label}: {data.get('answer', '')} {event.replace('_', ' ')}.".replace(":  ", ": ")
        yield self._event("request", status, label, message, **about)

    def _on_draft(self, data: payloads.Draft, text: str | None) -> Iterator[Event]:
        if data["verdict"] == "failed":
            yield {"type": "ERROR", "error": "no_draft", "name": data["action"], "message": f"{data['failure']}."}
        else:
            yield {
                "type": "CHAT",
                "status": "written",
                "name": data["action"],
                "text": text,
                "verdict": data["verdict"],
            }

    def _on_specialist(self, data: payloads.Specialist, _: object) -> Iterator[Event]:
        event, message = data["event"], specialist_headline(data)
        about = {"action": data["action"], "run": data["run"]} | {key: data[key] for key in ("outcome",) if key in data}
        if event in ("call", "result"):
            status = "executing" if event == "call" else "finished"
            yield self._event("tool", status, data["tool"], message, specialist=data["specialist"], **about)
        else:
            status = "finished" if event == "ended" else "executing"
            yield self._event("specialist", status, data["specialist"], message, **about)
        if event == "ended" and data["outcome"] not in ("done", "cancelled", "withdrawn"):
            yield {"type": "ERROR", "error": data["outcome"], "name": data["specialist"], "message": message}

    def _on_remote(self, data: payloads.Remote, text: str | None) -> Iterator[Event]:
        said = {"text": text} if data["event"] == "progress" else {}
        yield self._event("tool", "executing", data["action"], remote_headline(data), kind="a2a", **said)

    def _on_approval(self, data: payloads.Approval, _: object) -> Iterator[Event]:
        if data["status"] == "requested":
            yield self._waits(data["action"], "an approval")

    def _on_hold(self, data: payloads.Hold, _: object) -> Iterator[Event]:
        yield self._waits(data["action"], data["awaited"])

    def _waits(self, name: str, awaited: str) -> Event:
        self._has_moved = False
        return self._event("action", "finished", name, f"{name} waits for {awaited}.", outcome="waiting")

    def _on_extraction(self, data: payloads.Extraction, _: object) -> Iterator[Event]:
        if "unreadable" in data:
            yield {"type": "ERROR", "error": "unreadable", "message": f"The text was not read: {data['unreadable']}."}

    def _on_cancellation(self, data: payloads.Cancellation, _: object) -> Iterator[Event]:
        yield from self._close("cancelled", f"{data['by']} cancelled the plan.")

    def _on_parked(self, data: payloads.Parked, _: object) -> Iterator[Event]:
        yield {"type": "ERROR", "error": "parked", "message": f"Parked for a person: {data['reason']}."}
        yield from self._close("parked", "The ticket is parked.")

    def _on_alert(self, data: payloads.Alert, _: object) -> Iterator[Event]:
        yield {"type": "ERROR", "error": "alert", "message": f"{data['text']}."}
