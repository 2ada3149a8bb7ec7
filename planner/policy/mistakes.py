"""What is wrong in the expressions and templates of a policy that loads. None of it stops the policy from running."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ticketplan.planner.errors import Finding, Location, nearest, quoted
from ticketplan.planner.expressions.inference import (
    ANY,
    LIST,
    MAP,
    MONEY,
    NUMBER,
    TEXT,
    TIME,
    TRUTH,
    Inference,
    Shape,
    record,
    shape_of,
)
from ticketplan.planner.expressions.names import names_in
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.references import AUTHOR_FIELDS, MESSAGE_FIELDS, SLA_TARGETS, TICKET_FIELDS, templates_in
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.policy.requests.model import Request, Wanted
from ticketplan.planner.policy.requests.sources import sources
from ticketplan.planner.policy.values import spell

_TYPES = {None: TEXT, "money": MONEY, "number": NUMBER, "date": TIME, "email": TEXT, "phone": TEXT}
_TYPES |= {"pattern": TEXT, "text": TEXT, "yes_no": TRUTH}
_TICKET = dict.fromkeys(("id", "source", "title", "body", "status", "priority", "team", "assignee"), TEXT)
_TICKET |= {"tags": LIST, "recipients": LIST, "fields": MAP, "created_at": TIME}
_TICKET |= {"linked": TRUTH, "original_solved": TRUTH}
_MESSAGE = {"body": TEXT, "time": TIME, "language": TEXT, "attachments": LIST}
_MESSAGE["author"] = record({name: TRUTH if name == "verified" else TEXT for name in AUTHOR_FIELDS})
_MUST_GIVE = {"choose": LIST | MAP, "for_each": LIST | MAP}
_REQUESTER_FIELDS = ("id", "email", "name")


class Passage(NamedTuple):
    """An expression or a template, with where it stands and what it can name."""

    place: Location
    source: str
    roots: Mapping[str, Shape]
    is_expression: bool = False
    is_read_by_people: bool = False
    must_give: Shape | None = None


class Mistakes:
    def __init__(self, policy: Policy) -> None:
        self.errors: list[Finding] = []
        """What can never be computed."""
        self.warnings: list[Finding] = []
        policy = as_written(policy)
        passages = list(_passages(policy))
        for passage in passages:
            self._infer(policy, passage)
        self.warnings += _near_misses(passages)
        self.warnings += _untaught(policy)

    def _infer(self, policy: Policy, passage: Passage) -> None:
        place = passage.place
        inference = Inference(passage.source, passage.roots, expression=passage.is_expression)
        self.errors += [(place, message) for message in inference.errors]
        for written, shape in inference.printed:
            if place[0] == "facts" and not _can_give(shape, values := policy.facts[str(place[1])].values):
                listed = ", ".join(map(spell, values[:12]))
                self.errors.append((place, f"this gives {shape}, and so never a value of {quoted(place[1])}: {listed}"))
            elif passage.must_give and shape.kinds.isdisjoint(passage.must_give.kinds):
                self.errors.append((place, f"this gives {shape}, and '{place[-1]}' takes {passage.must_give}"))
            elif passage.is_read_by_people and shape.kinds == MONEY.kinds:
                self.warnings.append((place, f"{written} is money, which prints as a map. Add `| money`"))


def _can_give(shape: Shape, values: Iterable[object]) -> bool:
    given = shape.kinds | TEXT.kinds if TIME.kinds <= shape.kinds else shape.kinds
    return not given.isdisjoint(shape_of(values).kinds)


def _passages(policy: Policy) -> Iterator[Passage]:
    roots = _roots(policy)
    for name, fact in policy.facts.items():
        if fact.expr:
            yield Passage(("facts", name, "expr"), fact.expr, roots, is_expression=True)
    for index, action in enumerate(policy.actions):
        written = action.model_dump(include={"do", "once", "approval"})
        for place, source in templates_in(("actions", index), written):
            yield Passage(place, source, roots, is_read_by_people=action.kind in ("reply", "note", "notify"))
    for name, specialist in policy.specialists.items():
        for tool_name, tool in specialist.tools.items():
            for place, source in templates_in(("specialists", name, "tools", tool_name, "do"), tool.do):
                yield Passage(place, source, {})
    for name, request in policy.requests.items():
        yield from _of_request(name, request, roots)


def _of_request(name: str, request: Request, roots: Mapping[str, Shape]) -> Iterator[Passage]:
    calls = [Action(name=name, do=request.do), *(Action(name=one.name, do=one.do) for one in request.look_up)]
    own = {
        **roots,
        "results": record({**(roots["results"].fields or {}), **{call.name: _result(call) for call in calls}}),
        "answers": record({key: _answer(wanted) for key, wanted in request.collect.items()}),
        "labels": record({key: LIST if one.many or one.for_each else TEXT for key, one in request.collect.items()}),
    }
    for source in sources(request):
        place = ("requests", name, *source.place)
        if source.is_expression and isinstance(source.written, str):
            yield Passage(place, source.written, own, is_expression=True, must_give=_MUST_GIVE.get(str(place[-1])))
        else:
            for within, template in templates_in(place, source.written):
                yield Passage(within, template, own, is_read_by_people=source.is_text)


def _answer(wanted: Wanted) -> Shape:
    if wanted.many or wanted.for_each:
        return LIST
    return shape_of(wanted.values) if wanted.values else _TYPES.get(wanted.kind, ANY)


def _roots(policy: Policy) -> dict[str, Shape]:
    return {
        "ticket": record({name: _TICKET.get(name, ANY) for name in TICKET_FIELDS}),
        "message": record({name: _MESSAGE.get(name, ANY) for name in MESSAGE_FIELDS}),
        "requester": MAP,
        "details": record({name: LIST if one.many else _TYPES[one.type] for name, one in policy.details.items()}),
        "results": record({action.name: _result(action) for action in policy.actions}),
        "timers": record(dict.fromkeys(policy.timers, TRUTH)),
        "sla": record(dict.fromkeys(SLA_TARGETS, TEXT)),
        "facts": record({name: shape_of(fact.values) for name, fact in policy.facts.items()}),
    }


def _result(action: Action) -> Shape:
    keep = action.arguments.get("keep") if isinstance(action.arguments, dict) else None
    return _kept([str(path) for path in keep]) if isinstance(keep, list) else ANY


def _kept(paths: list[str]) -> Shape:
    parts = [path.partition(".") for path in paths]
    nested = {name: _kept([rest for other, _, rest in parts if other == name]) for name, dot, _ in parts if dot}
    return Shape(ANY.kinds, nested | dict.fromkeys(paths, ANY), "Only what the call lists under 'keep' is there.")


def _near_misses(passages: list[Passage]) -> Iterator[Finding]:
    """A customer's record may hold any key, so only those are doubted that look like a slip for another."""
    read = [
        (passage.place, use.path[1])
        for passage in passages
        for use in names_in(passage.source, expression=passage.is_expression)
        if use.path[0] == "requester" and use.path[1:]
    ]
    by_letters = {_letters(key): key for key in _REQUESTER_FIELDS}
    for place, key in read:
        meant = by_letters.setdefault(_letters(key), key)
        # A longer key such as `names` or `email2` is another key.
        if meant == key and not key.startswith(_REQUESTER_FIELDS):
            meant = nearest(key, ("email", "name"), cutoff=0.75) or key
        if meant != key:
            yield place, f"requester.{key} is missing unless your records have that key. Did you mean '{meant}'?"


def _letters(key: str) -> str:
    return "".join(sorted(key.casefold()))


def _untaught(policy: Policy) -> Iterator[Finding]:
    for name, fact in policy.facts.items():
        taught = {fact.parse(label) for label, texts in fact.examples.items() if texts}
        if fact.source == "text" and not taught:
            advice = "so the embedded model cannot read it. Give it some, unless you use an endpoint"
            yield ("facts", name), f"the text fact {quoted(name)} has no examples, {advice}"
        elif taught and (missing := [spell(value) for value in fact.values if value not in taught]):
            lacking = f"{name} has no examples of {', '.join(missing)}"
            yield ("facts", name, "examples"), f"{lacking}, so the embedded model never reads that"
