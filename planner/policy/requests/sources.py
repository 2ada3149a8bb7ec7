"""The expressions and templates of a request, each with the part that it belongs to."""

from collections.abc import Iterator
from typing import NamedTuple

from ticketplan.planner.errors import Location
from ticketplan.planner.policy.requests.model import Request


class Source(NamedTuple):
    """An expression, or a tree of templates."""

    part: str
    place: Location
    written: object
    is_expression: bool = False
    names: tuple[str, ...] = ()
    """What else is in its scope."""

    @property
    def is_text(self) -> bool:
        """The customer reads it."""
        return self.place[-1] in ("label", "ask", "none", "else", "confirm", "reply")


def sources(request: Request) -> Iterator[Source]:
    for name, wanted in request.collect.items():
        part, place, item = f"answers.{name}", ("collect", name), ("item",) * bool(wanted.for_each)
        yield Source(part, (*place, "for_each"), wanted.for_each, True)
        yield Source(part, (*place, "choose"), wanted.choose, True, item)
        yield Source(part, (*place, "id"), wanted.id, True, (*item, "option"))
        yield Source(part, (*place, "label"), wanted.label, False, (*item, "option"))
        for key in ("ask", "none"):
            yield Source(part, (*place, key), getattr(wanted, key), False, item)
    for index, look_up in enumerate(request.look_up):
        yield Source(f"results.{look_up.name}", ("look_up", index, "do"), look_up.do)
    for index, requirement in enumerate(request.require):
        yield Source(f"require.{index + 1}", ("require", index, "that"), requirement.that, True)
        yield Source(f"require.{index + 1}", ("require", index, "else"), requirement.otherwise)
    if request.approval:
        yield Source("approval", ("approval", "when"), request.approval.when, True)
        yield Source("done", ("approval", "person"), request.approval.person)
    yield Source("confirmed", ("confirm",), request.confirm)
    yield Source("done", ("once",), request.once)
    yield Source("done", ("do",), request.do)
    yield Source("ended", ("reply",), request.reply)
