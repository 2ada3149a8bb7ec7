"""Checks that a request's parts fit together, in the words and on the lines of its author."""

from collections.abc import Iterator
from graphlib import CycleError

from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.expressions.names import names_in
from ticketplan.planner.policy.manners import STOCK_NAMES
from ticketplan.planner.policy.model import HAND_OFF, REPLY, Action, Policy
from ticketplan.planner.policy.references import Roots, source_problems, template_findings, template_roots
from ticketplan.planner.policy.requests.inputs import inputs_of
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.requests.sources import Source, sources
from ticketplan.planner.policy.validation import Kinds, kind_findings, pattern_findings
from ticketplan.planner.policy.values import spell

# The yes is a message too, so what names these would never be the same as when it was shown.
_CHANGE_WITH_THE_YES = {("message", "body"), ("message", "time"), ("message", "attachments")}
_LONGEST_NAME = 40


def request_findings(policy: Policy, kinds: Kinds) -> Iterator[Finding]:
    taken = {HAND_OFF, *(action.name for action in policy.actions)}
    yield from template_findings(("conversation", "texts"), policy.conversation.texts, STOCK_NAMES)
    for at in (at for at, code in enumerate(policy.languages) if code in policy.languages[:at]):
        yield ("languages", at), f"the language {quoted(policy.languages[at])} is listed twice"
    for name, request in policy.requests.items():
        place = ("requests", name)
        findings = [*_names(policy, place, request, taken), *_collected(place, request)]
        for source in sources(request):
            findings += _source(place, source, roots_of(policy, name, source))
        findings += _steps(policy, place, request, kinds)
        yield from findings or _order(policy, place, name, kinds)


def roots_of(policy: Policy, name: str, source: Source) -> Roots:
    request, roots = policy.requests[name], template_roots(policy)
    results = roots["results"]
    assert isinstance(results, dict)
    own = [one.name for one in request.look_up] + [name] * bool(request.do and source.part == "ended")
    own_roots = {"results": results | dict.fromkeys(own), "answers": dict.fromkeys(request.collect)}
    if source.is_text and source.place[-1] != "label":  # they follow the reply's language, which a call must not
        own_roots["labels"] = dict.fromkeys(key for key, wanted in request.collect.items() if wanted.is_choice)
    return {**roots, **own_roots, **dict.fromkeys(source.names)}


def _names(policy: Policy, place: Location, request: Request, taken: set[str]) -> Iterator[Finding]:
    name = str(place[-1])
    if REPLY.startswith(f"{name}."):
        yield place, f"the name {quoted(name)} is kept for the built-in steps. Rename this request"
    for word in (name, *request.collect, *(one.name for one in request.look_up)):
        if len(word) > _LONGEST_NAME:
            yield place, f"the name {quoted(word)} is longer than {_LONGEST_NAME} characters"
    chosen = [request.names.do or (name if request.do else None), request.names.approved, request.names.reply]
    look_ups = [one.name for other in policy.requests.values() for one in other.look_up]
    for step in filter(None, chosen):
        if step in taken or (step != name and step in look_ups):
            yield place, f"two actions would be named {quoted(step)}. Rename one of them"
        taken.add(step)
    written = [*policy.facts, *(one.name for one in policy.goals), *(one.name for one in policy.actions)]
    written += [one.name for one in policy.rules]
    clashes = [other for other in written if other.startswith(f"{name}.")]
    for other in clashes + [name] * any(goal.name == name for goal in policy.goals):
        yield place, f"the name {quoted(other)} is kept for what this request compiles to. Rename one of them"
    for index, look_up in enumerate(request.look_up):
        if look_up.name in (name, *(one.name for one in request.look_up[:index])):
            yield (*place, "look_up", index), f"the name {quoted(look_up.name)} is taken in this request"


def _collected(place: Location, request: Request) -> Iterator[Finding]:
    for name, wanted in request.collect.items():
        within, values = (*place, "collect", name), [spell(value) for value in wanted.values or ()]
        yield from pattern_findings((*within, "pattern"), wanted.pattern)
        for key in ("labels", "examples"):
            for value in getattr(wanted, key).keys() - set(values):
                yield (*within, key, value), unknown("value", value, values, f"for {quoted(name)}")


def _source(place: Location, source: Source, roots: Roots) -> Iterator[Finding]:
    place = (*place, *source.place)
    if source.is_expression and isinstance(source.written, str):
        yield from ((place, message) for message in source_problems(source.written, roots, expression=True))
    else:
        yield from template_findings(place, source.written, roots)


def _steps(policy: Policy, place: Location, request: Request, kinds: Kinds) -> Iterator[Finding]:
    if request.do:
        yield from kind_findings(policy, place, Action(name="do", do=request.do), kinds)
    for index, look_up in enumerate(request.look_up):
        within, action = (*place, "look_up", index), Action(name=look_up.name, do=look_up.do)
        if findings := list(kind_findings(policy, within, action, kinds)):
            yield from findings
        elif not _only_reads(action, kinds):
            yield within, f"the look-up {quoted(look_up.name)} needs a 'do' that only reads, such as an http 'get'"


def _order(policy: Policy, place: Location, name: str, kinds: Kinds) -> Iterator[Finding]:
    request = policy.requests[name]
    try:
        inputs = inputs_of(policy, name)
    except CycleError as error:
        yield place, f"these parts each need the one before, so none can come first: {', '.join(error.args[1])}"
        return
    own = {f"results.{one.name}" for one in request.look_up}
    for action in policy.actions:
        if f"results.{action.name}" in inputs.keys() - own and not _only_reads(action, kinds):
            yield place, f"it names results.{action.name}, which would run unasked, and that action does not only read"
    for source in sources(request):
        if request.confirm and source.place[0] in ("confirm", "do"):
            named = {use.path[:2] for use in names_in(source.written)} & _CHANGE_WITH_THE_YES
            for path in named:
                advice = "so what was confirmed would never be what is done. Collect it as an answer"
                yield (*place, *source.place), f"{'.'.join(path)} changes when the customer says yes, {advice}"


def _only_reads(action: Action, kinds: Kinds) -> bool:
    if action.kind is None or action.kind not in kinds:
        return action.kind is not None
    return bool(getattr(kinds[action.kind].model_validate(action.arguments), "only_reads", True))
