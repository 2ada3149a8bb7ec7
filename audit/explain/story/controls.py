"""The parts of a ticket's story that are about modes, waiting lines and other tickets."""

from collections.abc import Callable

from ticketplan.audit.explain.story.people import Data, Paragraph


def _shadow(_: Data, __: Data) -> Paragraph:
    yield "The ticket is in shadow mode: from here on, nothing is written."


def _went_live(data: Data, _: Data) -> Paragraph:
    yield "The ticket went live."
    if data["undone"]:
        yield f"What was simulated no longer counts: {', '.join(data['undone'])}."
    if data.get("backlog"):
        yield "People may have done that by hand, so it stays with them until the customer writes again."


def _hold(data: Data, _: Data) -> Paragraph:
    yield f"{data['action']} waits for {data['awaited']}."


def _alert(data: Data, _: Data) -> Paragraph:
    yield f"Alert: {data['text']}."


def _link(data: Data, _: Data) -> Paragraph:
    if data["original"]:
        yield f"Linked as a duplicate of {data['original']} (similarity {data['similarity']})."
    else:
        yield f"No open ticket is like this one (similarity {data['similarity']} at most), so it is an original."


def _original(data: Data, _: Data) -> Paragraph:
    yield f"Its original, {data['original']}, is {'solved' if data['solved'] else 'open'}."


def _merged(data: Data, _: Data) -> Paragraph:
    yield f"{data['ticket']} was merged into this ticket."


TELLERS: dict[str, Callable[[Data, Data], Paragraph]] = {
    "shadow": _shadow,
    "went_live": _went_live,
    "hold": _hold,
    "alert": _alert,
    "link": _link,
    "original": _original,
    "merged": _merged,
}
