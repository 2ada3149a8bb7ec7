"""How two policies' requests differ, as their author would say it."""

from collections.abc import Iterator

from ticketplan.audit.diff.request_facts import is_same
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.texts import in_language
from ticketplan.planner.proofs.request_promises import approval_in_words

_OTHER_KEYS = [key for key in Request.model_fields if key not in ("collect", "require", "confirm", "approval", "do")]


def request_changes(old: Policy, new: Policy) -> Iterator[str]:
    for name, request in new.requests.items():
        if (before := old.requests.get(name)) is None:
            yield f"{name} is new: customers can ask to {in_language(request.describe, None)}."
            continue
        yield from (f"{name} {change}." for change in _changes(before, request))
        if before.confirm and request.confirm and before.definition != request.definition:
            yield f"Whoever has confirmed {name} and still waits for it is asked again."
    for name in [name for name in old.requests if name not in new.requests]:
        yield f"{name} is removed. Where it is open, a person takes it over."


def _changes(old: Request, new: Request) -> Iterator[str]:
    for verb, some, others in (("now requires", new, old), ("no longer requires", old, new)):
        for one in some.require:
            if not any(is_same(one.that, other.that) for other in others.require):
                yield f"{verb} `{' '.join(one.that.split())}`"
    for one in new.require:
        before = next((other for other in old.require if is_same(one.that, other.that)), one)
        if (before.otherwise, before.hand_off) != (one.otherwise, one.hand_off):
            yield f"ends in another way if `{' '.join(one.that.split())}` does not hold"
    asked = {
        "now asks for {}": [key for key in new.collect if key not in old.collect],
        "no longer asks for {}": [key for key in old.collect if key not in new.collect],
        "asks for {} in another way": [key for key, one in new.collect.items() if old.collect.get(key, one) != one],
    }
    yield from (words.format(listing(keys)) for words, keys in asked.items() if keys)
    if old.confirm != new.confirm:
        if not new.confirm:
            yield "no longer asks the customer to confirm"
        else:
            yield "has another text to confirm" if old.confirm else "now asks the customer to confirm"
    if (was := approval_in_words(old.approval)) != (now := approval_in_words(new.approval)):
        yield f"needed {was}, and now needs {now}"
    if old.do != new.do:
        yield "has another `do`" if old.do and new.do else "now has a `do`" if new.do else "no longer has a `do`"
    if keys := [f"`{key}`" for key in _OTHER_KEYS if getattr(old, key) != getattr(new, key)]:
        yield f"differs in its {listing(keys)}"
