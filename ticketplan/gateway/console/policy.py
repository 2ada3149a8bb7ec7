"""The policy: its graph, its check, its versions, and a draft with what that would have changed."""

import difflib
from functools import lru_cache, partial
from typing import Any

from fastapi import Response

from ticketplan.actions.registry import edit_kinds, installed_kinds
from ticketplan.audit.diff.comparison import Diff
from ticketplan.audit.diff.request_changes import request_changes
from ticketplan.audit.diff.summary import summarise
from ticketplan.audit.records.export import recent_decisions
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.graph import graph_of
from ticketplan.gateway.console.pages import Pages, PageView, act
from ticketplan.gateway.console.policy_text import kept_examples, text_of
from ticketplan.gateway.problems import Problem
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.compiler import as_written
from ticketplan.planner.proofs.policy_check import Report, check
from ticketplan.planner.proofs.prover import prove
from ticketplan.policy_warnings import errors_in
from ticketplan.store import policies

COMPARED_TICKETS = 2000
_NOTE_LENGTH = 1000

pages = Pages()


@lru_cache(maxsize=16)
def _checked(policy: Policy) -> Report:
    return check(policy, edits=edit_kinds(installed_kinds()))


@pages.get("/policy", (Scope.READ, Scope.POLICIES), slow=True)
def policy_page(view: PageView) -> Response:
    with view.visit.reading() as transaction:
        history = policies.history(transaction)
        if (number := view.number("version") or len(history)) > len(history):
            raise Problem(404, f"There is no version {number}; the newest is {len(history)}.")
        policy = view.visit.playbook(transaction, history[number - 1].hash).policy
    shown = {
        "policy": as_written(policy),
        "shown": history[number - 1],
        "history": history[::-1],
        "text": text_of(policy),
    }
    return view.page("policy.html", report=_checked(policy), graph=graph_of(policy), **shown)


@pages.get("/policy/draft", (Scope.POLICIES,))
def draft_form(view: PageView) -> Response:
    version, policy = _in_force(view)
    return _draft(view, text_of(policy), version)


@pages.post("/policy/draft", (Scope.POLICIES,), slow=True)
def weigh_or_publish(view: PageView) -> Response:
    text, (version, old) = view.given.get("text", "").replace("\r\n", "\n"), _in_force(view)
    try:
        new = view.services.wiring.read_policy(text, partial(kept_examples, old))
    except PolicyError as error:
        return _draft(view, text, view.number("based_on"), 422, problems=error.problems)
    overtaken = view.number("based_on") != version
    # A draft that was edited after it was weighed is weighed again.
    if view["act"] == "publish" and view["weighed"] == new.hash and not overtaken and prove(new).proved:
        with view.visit.writing() as transaction:
            policies.lock(transaction)
            if not (overtaken := policies.in_force(transaction).version != version):
                note = view["note"][:_NOTE_LENGTH]
                version, is_new = policies.publish(transaction, new, note=note, by=view.caller.name)
                said = f"Published as version {version}." if is_new else "That policy is in force already."
        if not overtaken:
            return view.go("/policy", said)
    return _draft(view, text, version, weighed=_weighed(view, old, new, text), overtaken=overtaken)


@pages.post("/policy/roll-back", (Scope.POLICIES,))
@act
def roll_back(view: PageView) -> str:
    with view.visit.writing() as transaction:
        earlier, version, changed = policies.roll_back(
            transaction, view.number("version"), note="", by=view.caller.name
        )
    return f"Version {earlier.version} is in force again, as version {version}." if changed else "Nothing changed."


def _in_force(view: PageView) -> tuple[int, Policy]:
    with view.visit.reading() as transaction:
        current = policies.in_force(transaction)
        return current.version, view.visit.playbook(transaction, current.hash).policy


def _draft(view: PageView, text: str, based_on: int, status: int = 200, **found: Any) -> Response:
    nothing = {"problems": (), "weighed": None, "overtaken": False}
    return view.page("draft.html", status, text=text, based_on=based_on, **nothing | found)


def _weighed(view: PageView, old: Policy, new: Policy, text: str) -> dict[str, Any]:
    speaking = {name for name, kind in installed_kinds().items() if kind.speaks_to_customer}
    diff = Diff(new, lambda action: action.kind in speaking)
    with view.visit.reading() as transaction:
        lines = list(recent_decisions(transaction, COMPARED_TICKETS))
    edits = difflib.unified_diff(text_of(old).splitlines(), text_of(new).splitlines(), n=2, lineterm="")
    changed_examples = [
        name for name, fact in new.facts.items() if name in old.facts and fact.examples != old.facts[name].examples
    ]
    changed_examples += [
        name
        for name, one in new.requests.items()
        if (was := old.requests.get(name))
        and (one.examples, one.counter_examples) != (was.examples, was.counter_examples)
    ]
    return {
        "report": _checked(new),
        "summary": summarise(diff.compare(lines) if lines else ()),
        "notes": [
            *request_changes(old, new),
            *map(str, errors_in(new, text, "draft")),
            *view.services.wiring.policy_warnings(new),
            *diff.notes,
        ],
        "edits": list(edits)[2:],
        "changed_examples": changed_examples,
        "is_same": new == old,
        "hash": new.hash,
    }
