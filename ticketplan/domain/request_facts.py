"""The facts of a ticket's requests. They are computed from the stored answers and yes, and from fresh results."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ticketplan.domain.conversation import RequestState
from ticketplan.domain.keys import canonical, digest
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.expressions.evaluator import MISSING, TemplateError, evaluate, render, render_tree
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import (
    FAILED,
    GIVEN,
    MET,
    NEEDED,
    NO_OPTIONS,
    NOT_JUDGEABLE,
    NOT_NEEDED,
    PENDING,
    Cluster,
    numbered,
    read_fact,
)
from ticketplan.planner.policy.requests.model import Request, Wanted
from ticketplan.planner.policy.requests.obstacles import judged_parts, obstacle_of
from ticketplan.planner.policy.texts import in_language
from ticketplan.planner.policy.values import Value, spell

MOST_OPTIONS = 1000
MOST_ITEMS = 50

Scope = dict[str, Any]


class Offer(NamedTuple):
    key: str
    """It is the same in fresh data."""
    id: str
    """What a customer may know it by, or nothing."""
    value: Any


class Blank(NamedTuple):
    """One answer that can be given now."""

    key: str
    name: str
    wanted: Wanted
    scope: Scope
    offers: list[Offer]
    is_filled: bool

    def label(self, offer: Offer, language: str | None = None) -> str:
        """Raises TemplateError."""
        wanted, language = self.wanted, language or self.scope["language"]
        if text := wanted.label_of(offer.value) if wanted.values else wanted.label:
            scope = self.scope | {"option": offer.value, "language": language}
            return " ".join(render(in_language(text, language), scope).split())
        return name_of(offer.value)


@dataclass
class RequestView:
    state: RequestState
    request: Request
    cluster: Cluster
    scope: Scope
    """With `answers`, their `labels`, and the results of its own look-ups."""
    parts: dict[str, Value] = field(default_factory=dict)
    blanks: list[Blank] = field(default_factory=list)
    is_frozen: bool = False
    is_ready: bool = False
    """All is known and holds, so it can be confirmed."""
    binding: str | None = None
    """What a yes confirms, in the language of the yes if there is one."""

    def confirmation(self, language: str) -> tuple[str, str]:
        """The text to show, and its binding. Raises TemplateError."""
        assert self.request.confirm is not None
        scope = self.scope
        if language != scope["language"]:
            labels = {name: self.labels_of(name, language) for name in scope["labels"]}
            scope = scope | {"language": language, "labels": labels}
        text = render(in_language(self.request.confirm, language), scope).strip()
        # In the fallback language, so that the call is bound whatever language the customer goes on in.
        call = render_tree(self.request.do, self.scope | {"language": None})
        return text, digest(canonical([self.identity, call, text]))[:32]

    def labels_of(self, name: str, language: str | None = None) -> Any:
        """How a choice that has been made was shown, in the shape of its answer. Raises TemplateError."""
        wanted, labels = self.request.collect[name], []
        for blank in [one for one in self.blanks if one.name == name]:
            offers = {offer.key: offer for offer in blank.offers}
            chosen = [blank.label(offers[key], language) for key in self.state.answers[blank.key].value]
            labels.append(chosen if wanted.many else chosen[0])
        return labels if wanted.for_each else labels[0]

    @property
    def subject_key(self) -> str | None:
        """The answer that says which thing the request is about: an option or an id, or else whom it is for."""
        firsts = {
            name: wanted
            for name, wanted in self.request.collect.items()
            if not (wanted.many or wanted.for_each or any(p.startswith("answers.") for p in self._inputs_of(name)))
        }
        named = (name for name, wanted in firsts.items() if wanted.choose or wanted.pattern)
        return next(named, None) or next((name for name, one in firsts.items() if one.type in ("phone", "email")), None)

    def is_iterated(self, name: str) -> bool:
        """Another answer is asked for each of its items."""
        collect = self.request.collect
        return any(one.for_each and f"answers.{name}" in self._inputs_of(key) for key, one in collect.items())

    def _inputs_of(self, name: str) -> tuple[str, ...]:
        return self.cluster.inputs[f"answers.{name}"]

    @property
    def identity(self) -> list[Any]:
        answers = self.state.answers
        return [self.request.definition, {one.key: answers[one.key].value for one in self.blanks if one.is_filled}]


def view_requests(ticket: Ticket, policy: Policy, scope: Scope) -> dict[str, RequestView]:
    """By label. `policy` is as it is for this ticket."""
    states = (ticket.agenda.conversation.request(label) for label in policy.compiled)
    return {state.label: _view(ticket, policy, state, scope) for state in states if state}


def request_facts(policy: Policy, views: Iterable[RequestView], results: Mapping[str, Any]) -> dict[str, Value]:
    shared = (action.name for action in policy.actions if action.name not in policy.duties)
    facts: dict[str, Value] = {read_fact(name): name in results for name in shared if read_fact(name) in policy.facts}
    for view in views:
        name, number = view.state.name, view.state.number
        facts |= {numbered(f"{name}.{part}", number): value for part, value in view.parts.items()}
        for written, action in view.cluster.reads.items():
            if action in view.cluster.actions:
                facts[numbered(read_fact(action), number)] = written in view.scope["results"]
    return facts


def name_of(value: Any) -> str:
    """For an option with no `label`, and for an item."""
    if not isinstance(value, Mapping):
        return spell(value) if isinstance(value, bool) else str(value)
    named = [value[key] for key in ("label", "name", "title", "id") if isinstance(value.get(key), str | int)]
    return str(named[0]) if named else ", ".join(str(one) for one in value.values() if isinstance(one, str | int))


def _view(ticket: Ticket, policy: Policy, state: RequestState, scope: Scope) -> RequestView:
    request, cluster = policy.requests[state.name], policy.compiled[state.label]
    doing = [numbered(name, state.number) for name, duty in cluster.actions.items() if duty.role == "do"]
    own = [
        (name, numbered(action, state.number)) for name, action in cluster.reads.items() if action in cluster.actions
    ]
    own += [(state.name, action) for action in doing]
    results = {name: data for name, data in scope["results"].items() if name not in dict(own)}
    results |= {name: scope["results"][action] for name, action in own if action in scope["results"]}
    view = RequestView(state, request, cluster, scope | {"results": results, "answers": {}, "labels": {}})
    is_out = ticket.intent is not None and ticket.intent.open and ticket.intent.action in doing
    if state.frozen and (state.acted or is_out or not ticket.missions.keys().isdisjoint(doing)):
        view.scope |= {"answers": state.frozen["answers"], "results": results | state.frozen["results"]}
        view.scope["labels"] = state.frozen.get("labels", {})
        view.parts, view.is_frozen = dict(state.frozen["parts"]), True
    else:
        _judge(view)
    view.parts |= {"open": state.stage == "active", "ended": state.stage != "active"}
    view.parts |= {"done": state.acted} if request.do else {}
    return view


def _judge(view: RequestView) -> None:
    request, parts, known = view.request, view.parts, set[str]()
    for part, inputs in view.cluster.inputs.items():
        root, _, name = part.partition(".")
        is_ready = known.issuperset(inputs)
        if root == "answers":
            parts[part] = _answer(view, name) if is_ready else PENDING
        elif root == "require":
            holds = evaluate(request.require[int(name) - 1].that, view.scope) if is_ready else None
            parts[part] = PENDING if not is_ready else NOT_JUDGEABLE if holds is MISSING else MET if holds else FAILED
        elif root == "approval" and request.approval and request.approval.when:
            needed = evaluate(request.approval.when, view.scope) if is_ready else None
            parts[part] = PENDING if not is_ready else NEEDED if needed or needed is MISSING else NOT_NEEDED
        if parts.get(part) == GIVEN or (root == "results" and is_ready and name in view.scope["results"]):
            known.add(part)
    parts["obstacle"] = obstacle_of(request, parts)
    shown = (*view.cluster.inputs["confirmed"], *view.cluster.inputs["done"])
    view.is_ready = all(parts[part] in (MET, GIVEN) for part in judged_parts(request)) and known.issuperset(shown)
    if request.confirm:
        yes = view.state.yes
        try:
            view.binding = (
                view.confirmation(yes.language if yes else view.scope["language"])[1] if view.is_ready else None
            )
        except TemplateError:
            parts["obstacle"] = NOT_JUDGEABLE
        parts["confirmed"] = yes is not None and yes.binding == view.binding


def _answer(view: RequestView, name: str) -> str:
    wanted, values = view.request.collect[name], []
    try:
        scopes = {name: view.scope}
        if wanted.for_each:
            items = _offers(evaluate(wanted.for_each, view.scope), None, view.scope, MOST_ITEMS)
            scopes = {f"{name}@{item.key}": view.scope | {"item": item.value} for item in items}
        lists = {key: _options(wanted, scope) for key, scope in scopes.items()}
    except TemplateError:
        return NOT_JUDGEABLE
    if wanted.choose and not all(lists.values()):
        view.scope |= next(scopes[key] for key, offers in lists.items() if not offers)
        return NO_OPTIONS
    for key, offers in lists.items():
        answer = view.state.answers.get(key)
        value = answer.value if answer and answer.kind == wanted.signature else MISSING
        if wanted.is_choice and value is not MISSING:
            by_key = {offer.key: offer.value for offer in offers}
            chosen = [by_key[one] for one in value if one in by_key]
            value = MISSING if len(chosen) < len(value) else chosen if wanted.many else chosen[0]
        view.blanks.append(Blank(key, name, wanted, scopes[key], offers, value is not MISSING))
        values.append(value)
    if any(value is MISSING for value in values):
        return PENDING
    view.scope["answers"][name] = values if wanted.for_each else values[0]
    if wanted.is_choice:
        with suppress(TemplateError):  # A text that names the label then fails in its place.
            view.scope["labels"][name] = view.labels_of(name)
    return GIVEN


def _options(wanted: Wanted, scope: Scope) -> list[Offer]:
    if wanted.choose:
        return _offers(evaluate(wanted.choose, scope), wanted.id, scope, MOST_OPTIONS)
    return [Offer(spell(value), "", value) for value in wanted.values or ()]


def _offers(listed: object, id_of: str | None, scope: Scope, most: int) -> list[Offer]:
    if not isinstance(listed, list | tuple) or len(listed) > most:
        raise TemplateError(f"it is no list of at most {most:,}")
    offers, seen = [], Counter[str]()
    for value in listed:
        own = evaluate(id_of, scope | {"option": value}) if id_of else value
        own = own.get("id", MISSING) if isinstance(own, Mapping) else own
        name = "" if own is MISSING or own is None else str(own)
        key = name or digest(canonical(value))[:16]
        # An order may hold the same article twice.
        seen[key] += 1
        is_id = bool(id_of) or isinstance(value, Mapping)
        offers.append(Offer(key if seen[key] == 1 else f"{key}~{seen[key]}", name if is_id else "", value))
    return offers
