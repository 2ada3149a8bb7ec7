"""Compiles each request to ordinary facts, goals, actions and rules, which the one planner and prover take.

Every fact is computed from what the ticket holds. A question or a check only hopes for its `gives`, as a read does.
"""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ticketplan.planner.policy.conditions import Condition, Term
from ticketplan.planner.policy.model import Action, Fact, Goal, Policy, Rule, Wait
from ticketplan.planner.policy.requests.clusters import (
    FAILED,
    GIVEN,
    MET,
    NEEDED,
    NO_OBSTACLE,
    NO_OPTIONS,
    NOT_JUDGEABLE,
    NOT_NEEDED,
    PENDING,
    Cluster,
    Duty,
    Role,
    read_fact,
)
from ticketplan.planner.policy.requests.inputs import inputs_of
from ticketplan.planner.policy.steps import Approval
from ticketplan.planner.policy.texts import Text, in_language
from ticketplan.planner.policy.values import Value

Needs = dict[str, Value]


def compile_requests(policy: Policy) -> Policy:
    """`policy` is as it was written, and has been checked."""
    if not policy.requests:
        return policy
    taken = Counter(look_up.name for request in policy.requests.values() for look_up in request.look_up)
    taken.update([*policy.requests, *(action.name for action in policy.actions)])
    compilers = {name: _Compiler(policy, name, taken) for name in policy.requests}
    clusters = {name: compiler.compile() for name, compiler in compilers.items()}
    shared = {name: needs for compiler in compilers.values() for name, needs in compiler.shared.items()}
    facts = policy.facts | {read_fact(name): _fact(f"{name} has been read") for name in shared}
    actions = [_as_read(action, shared[action.name]) if action.name in shared else action for action in policy.actions]
    parts = compilers.values()
    return policy.model_copy(
        update={
            "facts": facts | {name: fact for one in parts for name, fact in one.facts.items()},
            "goals": (*policy.goals, *(goal for one in parts for goal in one.goals)),
            "actions": (*actions, *(action for one in parts for action in one.actions)),
            "rules": (*policy.rules, *(rule for one in parts for rule in one.rules)),
            "compiled": clusters,
        }
    )


def as_written(policy: Policy) -> Policy:
    """The policy without what its requests compiled to."""
    if not policy.compiled:
        return policy
    bare, reads = policy.with_requests(()), {read_fact(name) for name in policy.shared_reads}

    def restored(action: Action) -> Action:
        clauses = tuple(tuple(term for term in clause if term.fact not in reads) for clause in action.needs.clauses)
        gives = {name: value for name, value in action.gives.items() if name not in reads}
        return action.model_copy(update={"needs": Condition(clauses), "gives": gives})

    facts = {name: fact for name, fact in bare.facts.items() if name not in reads}
    return bare.model_copy(update={"facts": facts, "actions": tuple(map(restored, bare.actions)), "compiled": {}})


class _Compiler:
    def __init__(self, policy: Policy, name: str, taken: Counter[str]) -> None:
        self._name, self._request = name, policy.requests[name]
        self._inputs = inputs_of(policy, name)
        self._own = {one.name: one for one in self._request.look_up}
        results = [part.removeprefix("results.") for part in self._inputs if part.startswith("results.")]
        self._reads = {one: f"{name}.{one}" if one in self._own and taken[one] > 1 else one for one in results}
        self._duties: dict[str, Duty] = {}
        self._obstacles: list[Value] = [NO_OBSTACLE, NOT_JUDGEABLE]
        self._answers = [f"answers.{one}" for one in self._request.collect]
        self._requirements = [f"require.{number}" for number in range(1, len(self._request.require) + 1)]
        self.facts: dict[str, Fact] = {}
        self.goals: list[Goal] = []
        self.actions: list[Action] = []
        self.rules: list[Rule] = []
        self.shared: dict[str, Needs] = {}
        """The policy's own actions that it reads, each with the reads that must come before."""

    def compile(self) -> Cluster:
        self._add_fact("open", "the customer has asked for it, and it has not ended")
        self._read()
        self._collect()
        self._require()
        self._act()
        self._add_fact("obstacle", "what stops it", self._obstacles)
        self._add_fact("ended", "the customer has been told how it ended")
        wish = in_language(self._request.describe, None)
        self._add_goal(self._name, wish, {self._of("open"): True}, {self._of("ended"): True})
        return Cluster(
            facts=tuple(self.facts),
            goals=tuple(goal.name for goal in self.goals),
            rules=tuple(rule.name for rule in self.rules),
            actions=self._duties,
            reads=self._reads,
            inputs=self._inputs,
        )

    def _read(self) -> None:
        """A read has a goal of its own, so that it never waits behind a question that it does not need."""
        early = [*self._requirements, *self._answers, "approval", "confirmed", "done"]
        wanted = dict.fromkeys(
            one for part in early for one in self._inputs.get(part, ()) if one.startswith("results.")
        )
        for name, action in self._reads.items():
            part = f"results.{name}"
            if look_up := self._own.get(name):
                self.facts[read_fact(action)] = _fact(f"{name} has been read")
                limits = {key: getattr(look_up, key) for key in ("describe", "do", "fresh_for", "timeout", "retry")}
                self._add_action(action, "read", part, self._ready(part), self._known([part]), **limits)
            else:
                self.shared[name] = self._known(self._inputs[part])
        for part in wanted:
            answers = self._known(one for one in self._inputs[part] if one.startswith("answers."))
            when = self._going() | answers | ({self._of("done"): False} if self._request.do else {})
            self._add_goal(self._of(part), f"read {part}", when, self._known([part]))

    def _collect(self) -> None:
        before: list[str] = []
        blind = [part for part in self._requirements if set(self._answers).isdisjoint(self._inputs[part])]
        waiting = list(self._answers)
        # Among the questions that are ready, the first listed goes first.
        while part := next((one for one in waiting if not set(waiting) & set(self._inputs[one])), None):
            waiting.remove(part)
            name = part.removeprefix("answers.")
            wanted, action = self._request.collect[name], self._of(f"ask.{name}")
            values = [PENDING, GIVEN, NOT_JUDGEABLE, *[NO_OPTIONS] * bool(wanted.choose)]
            self._add_fact(part, wanted.describe or f"the customer's answer to {name}", values)
            needs = self._ready(part) | self._known([*blind, *before]) | {self._of(part): PENDING}
            self._add_action(action, "ask", part, needs, self._known([part]), wait=Wait(), describe=f"ask for {name}")
            for requirement in blind:
                self._never(action, requirement, MET)
            if wanted.choose:
                self._refuse(part, NO_OPTIONS, wanted.none)
            before.append(part)

    def _require(self) -> None:
        for part, requirement in zip(self._requirements, self._request.require, strict=True):
            self._add_fact(part, requirement.that, [PENDING, MET, FAILED, NOT_JUDGEABLE])
            self._check(part, MET, f"check that {requirement.that}")
            self._refuse(part, FAILED, requirement.otherwise)

    def _act(self) -> None:
        request, approval = self._request, self._request.approval
        needs = self._ready("done") | self._known([*self._answers, *self._requirements])
        if request.confirm:
            self._add_fact("confirmed", "the customer has said yes to exactly this")
            asking = needs | self._ready("confirmed") | {self._of("confirmed"): False}
            gives = {self._of("confirmed"): True}
            words = "ask the customer to confirm"
            self._add_action(self._of("confirm"), "confirm", "confirmed", asking, gives, wait=Wait(), describe=words)
            needs |= gives
        if request.do:
            self._add_fact("done", "it has been carried out")
            needs |= {self._of("done"): False}
            plain = request.names.do or self._name
            asks = approval and Approval(role=approval.role, person=approval.person, expires=approval.expires)
            if approval and approval.when:
                self._add_fact("approval", f"an approval is needed if {approval.when}", [PENDING, NEEDED, NOT_NEEDED])
                # The cautious hope, so that a waiting approval stays in the plan while the reads are made again.
                self._check("approval", NEEDED, "see whether an approval is needed")
                self._do(plain, needs | {self._of("approval"): NOT_NEEDED}, None)
                self._never(plain, "approval", NOT_NEEDED)
                self._do(request.names.approved or self._of("approved"), needs | {self._of("approval"): NEEDED}, asks)
            else:
                self._do(plain, needs, asks)
            # The reply sees what `do` saw, so only what it alone names is read after the write.
            seen = {name for part, inputs in self._inputs.items() if part != "ended" for name in inputs}
            unseen = (part for part in self._inputs["ended"] if part not in seen)
            needs = {self._of("open"): True, self._of("done"): True} | self._known(unseen)
        else:
            needs |= self._ready("ended")
        reply = request.names.reply or self._of("reply")
        self._say(reply, "reply", "ended", needs, request.reply, "tell the result")
        for part, value in [("done", True)] if request.do else [(part, MET) for part in self._requirements]:
            self._never(reply, part, value)

    def _do(self, name: str, needs: Needs, approval: Approval | None) -> None:
        request = self._request
        keys = {key: getattr(request, key) for key in ("do", "once", "timeout", "retry")}
        words = in_language(request.describe, None)
        self._add_action(name, "do", "done", needs, {self._of("done"): True}, approval=approval, describe=words, **keys)
        for part in self._requirements:
            self._never(name, part, MET)
        for part, value in (("open", True), ("done", False), *[("confirmed", True)] * bool(request.confirm)):
            self._never(name, part, value)
        if approval:
            self.rules.append(Rule(name=f"{name}.needs.its_approver", never=name, unless_approved=True))

    def _check(self, part: str, hope: Value, words: str) -> None:
        """It stands in plans and never runs: once its inputs are known, its fact is no longer pending."""
        needs = self._ready(part) | {self._of(part): PENDING}
        self._add_action(self._of(f"check.{part}"), "check", part, needs, {self._of(part): hope}, describe=words)

    def _refuse(self, part: str, value: Value, text: Text | None) -> None:
        self._obstacles.append(part)
        needs: Needs = {self._of("open"): True, self._of("obstacle"): part, self._of(part): value}
        self._say(self._of(f"refuse.{part}"), "refuse", part, needs, text, f"end the request, as {part} is {value}")

    def _say(self, name: str, role: Role, part: str, needs: Needs, text: Text | None, words: str) -> None:
        do = {"reply": {"text": text, "counts_as_response": True}} if text else None
        self._add_action(name, role, part, needs, {self._of("ended"): True}, do=do, describe=words)

    def _never(self, action: str, part: str, unless: Value) -> None:
        when = Condition(((Term(self._of(part), (unless,), negated=True),),))
        self.rules.append(Rule(name=f"{action}.needs.{part}"[-100:], never=action, when=when))

    def _add_fact(self, part: str, words: str, values: list[Any] | None = None) -> None:
        self.facts[self._of(part)] = _fact(words, values)

    def _add_goal(self, name: str, words: str, when: Needs, want: Needs) -> None:
        self.goals.append(Goal.model_validate({"name": name, "describe": words, "when": when, "want": want}))

    def _add_action(self, name: str, role: Role, part: str, needs: Needs, gives: Any, **keys: Any) -> None:
        self._duties[name] = Duty(role=role, part=part)
        given = {key: value for key, value in keys.items() if value is not None}
        self.actions.append(Action.model_validate({"name": name, "needs": needs, "gives": gives} | given))

    def _of(self, part: str) -> str:
        return f"{self._name}.{part}"

    def _going(self) -> Needs:
        return {self._of("open"): True, self._of("obstacle"): NO_OBSTACLE}

    def _ready(self, part: str) -> Needs:
        return self._going() | self._known(self._inputs[part])

    def _known(self, parts: Iterable[str]) -> Needs:
        known: Needs = {}
        for part in parts:
            root, _, name = part.partition(".")
            if root == "results":
                known[read_fact(self._reads[name])] = True
            else:
                known[self._of(part)] = GIVEN if root == "answers" else MET
        return known


def _fact(words: str, values: list[Any] | None = None) -> Fact:
    return Fact.model_validate({"from": "record", "describe": words, "values": values})


def _as_read(action: Action, earlier: Needs) -> Action:
    terms = tuple(Term(name, (value,)) for name, value in earlier.items())
    needs = Condition(tuple(clause + terms for clause in action.needs.clauses))
    return action.model_copy(update={"needs": needs, "gives": action.gives | {read_fact(action.name): True}})
