"""Speaks of what requests compile to as their author wrote them. Any other name stays as it is."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TypeVar

from ticketplan.domain.reasons import BAR_REASONS
from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import REPLY, Policy
from ticketplan.planner.policy.requests.clusters import (
    GIVEN,
    MET,
    NEEDED,
    NO_OBSTACLE,
    NOT_JUDGEABLE,
    PENDING,
    Duty,
    numbered,
    read_fact,
    unnumbered,
)
from ticketplan.planner.policy.requests.step_names import is_built_in, written_name
from ticketplan.planner.policy.texts import in_language
from ticketplan.planner.policy.values import Facts

T = TypeVar("T")


class Wording:
    """`policy` is the whole, with every request."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def duty(self, step: str) -> tuple[str, Duty] | tuple[None, None]:
        """The label of the request that a step belongs to, and what it does for it."""
        name = written_name(step, self.policy)
        request, duty = self.policy.duties.get(name) or (None, None)
        return (request + step.removeprefix(name), duty) if request and duty else (None, None)

    def role(self, step: str) -> str | None:
        duty = self.duty(step)[1]
        return duty.role if duty else None

    def is_built_in(self, step: str) -> bool:
        return is_built_in(step, self.policy)

    def is_compiled(self, name: str, section: str = "facts") -> bool:
        base, _, number = name.rpartition("#")
        return (section, base if number.isdecimal() else name) in self._compiled

    def own(self, facts: Mapping[str, T]) -> dict[str, T]:
        """Those that the author wrote."""
        return {name: one for name, one in facts.items() if not self.is_compiled(name)}

    def own_goals(self, goals: Iterable[str]) -> list[str]:
        return [name for name in goals if not self.is_compiled(name, "goals")]

    def own_bars(self, barred: Mapping[str, str]) -> dict[str, str]:
        return {name: why for name, why in barred.items() if not (self.is_built_in(name) and self.duty(name)[0])}

    @cached_property
    def _compiled(self) -> set[tuple[str, str]]:
        clusters = self.policy.compiled.values()
        names = {
            (section, name) for one in clusters for section in ("facts", "goals") for name in getattr(one, section)
        }
        return names | {("facts", read_fact(name)) for name in self.policy.shared_reads}

    @property
    def askable(self) -> list[str]:
        """What staff can ask "why not" of."""
        return [*(one.name for one in self.policy.actions if not self.duty(one.name)[0]), *self.policy.requests]

    def wish(self, label: str) -> str:
        """What follows "asked to"."""
        request = self.policy.requests.get(name := label.partition("#")[0])
        return in_language(request.describe, None) if request else name.replace("_", " ")

    def step(self, name: str) -> str:
        """As a noun."""
        label, duty = self.duty(name)
        if not (label and duty and self.is_built_in(name)):
            return "the reply" if name == REPLY else name
        what = {
            "ask": f"the question for {duty.part.removeprefix('answers.')}",
            "confirm": "the confirmation",
            "check": "a check",
            "reply": "the result",
            "refuse": "the refusal",
        }
        return f"{what[duty.role]} of {label}"

    def plan(self, steps: Iterable[str]) -> str:
        """A request's run of questions is one entry. What follows its read is only a hope, so it is not spelled out."""
        entries: list[tuple[str | None, list[str]]] = []
        has_read, may_skip_approval = False, set()
        for step in steps:
            label, duty = self.duty(step)
            if not (label and duty) or duty.role == "read":
                entries.append((None, [step]))
                has_read |= duty is not None or step in self.policy.shared_reads
            elif has_read:
                entry = (None, [f"go on with {label}"])
                entries += [entry] * (entry not in entries)
            elif duty.role == "check":
                may_skip_approval |= {label} if duty.part == "approval" else set()
            elif duty.role == "ask":
                entries += [(label, [])] * (not entries or entries[-1][0] != label)
                entries[-1][1].append(duty.part.removeprefix("answers."))
            else:
                entries.append((None, [self._planned(step, label, duty, label in may_skip_approval)]))
        return " → ".join(f"ask for {listing(names)}" if label else names[0] for label, names in entries)

    def _planned(self, step: str, label: str, duty: Duty, may_skip_approval: bool) -> str:
        if duty.role == "do" and may_skip_approval:
            return f"{label} (with an approval, if it needs one)"
        if self.is_built_in(step):
            return {"confirm": "ask to confirm", "reply": "tell the result", "refuse": f"refuse {label}"}[duty.role]
        return step

    def failure(self, label: str, part: str) -> str:
        """Why a request ends at this part."""
        root, _, name = part.partition(".")
        return (
            f"{self._requirement(label, part)} does not hold" if root == "require" else f"there is no {name} to choose"
        )

    def is_for_staff(self, label: str, part: str) -> bool:
        """Whether a person takes over a request that ends at this part."""
        root, _, name = part.partition(".")
        request = self.policy.requests[unnumbered(label)[0]]
        if root == "require":
            return (requirement := request.require[int(name) - 1]).hand_off or not requirement.otherwise
        return not request.collect[name].none

    def standings(self, labels: Iterable[str], values: Facts, barred: Mapping[str, str]) -> Iterator[str]:
        for label in labels:
            if values.get(_of(label, "open")):
                yield f"For {label}, {self.standing(label, values, barred)}."

    def standing(self, label: str, values: Facts, barred: Mapping[str, str]) -> str:
        """The first thing that keeps an open request from its end, as a clause."""
        name, number = unnumbered(label)
        request, cluster = self.policy.requests[name], self.policy.compiled[name]
        parts = {part: values.get(_of(label, part)) for part in (*cluster.inputs, "obstacle", "confirmed", "done")}
        reads = {
            f"results.{result}": (numbered(step, number), numbered(read_fact(step), number))
            if step in cluster.actions
            else (step, read_fact(step))
            for result, step in cluster.reads.items()
        }
        parts |= {part: GIVEN if values.get(fact) else PENDING for part, (_, fact) in reads.items()}
        if parts["done"]:
            return "it has been carried out"
        if parts["obstacle"] == NOT_JUDGEABLE:
            part = next((part for part in cluster.inputs if parts[part] == NOT_JUDGEABLE), "")
            return f"a value is missing for {self._what_is_computed(label, part)}"
        if parts["obstacle"] != NO_OBSTACLE:
            return self.failure(label, str(parts["obstacle"]))
        # Of the two forms of `do`, the approved one is the second.
        doing = [numbered(step, number) for step, duty in cluster.actions.items() if duty.role == "do"] or [""]
        step = doing[-1 if values.get(_of(label, "approval")) == NEEDED else 0]
        if barred.get(step, "waiting") != "waiting":
            return _barred(step, barred[step])
        for part, (read, _) in reads.items():
            if parts[part] == PENDING and all(parts[one] == GIVEN for one in cluster.inputs[part]):
                return _barred(read, barred[read]) if read in barred else f"{read} must be read first"
        if missing := [one for one in request.collect if parts[f"answers.{one}"] != GIVEN]:
            return f"the customer has not given {listing(missing)}"
        if request.confirm and not parts["confirmed"]:
            return "the customer has not confirmed"
        if step and self.policy.action(written_name(step, self.policy)).approval:
            when = request.approval and request.approval.when
            return "it needs an approval" + (f", which the policy asks for if {_code(when)}" if when else "")
        if step in barred:
            return _barred(step, barred[step])
        return "nothing stands in its way"

    def requirements(self, label: str, values: Facts) -> Iterator[str]:
        for number in range(1, len(self.policy.requests[unnumbered(label)[0]].require) + 1):
            state = values.get(_of(label, part := f"require.{number}"))
            words = {MET: "holds", PENDING: "is not checked yet", NOT_JUDGEABLE: "cannot be judged"}
            yield f"{self._requirement(label, part)} {words.get(str(state), 'does not hold')}."

    def _requirement(self, label: str, part: str) -> str:
        return _code(self.policy.requests[unnumbered(label)[0]].require[int(part.partition(".")[2]) - 1].that)

    def _what_is_computed(self, label: str, part: str) -> str:
        root, _, name = part.partition(".")
        if root == "require":
            return self._requirement(label, part)
        return f"the options of {name}" if root == "answers" else "its confirmation"


PLAIN = Wording(Policy(version=1, name="none"))
"""For a ticket that has no decision yet, and so names no policy."""


def _of(label: str, part: str) -> str:
    name, number = unnumbered(label)
    return numbered(f"{name}.{part}", number)


def _barred(step: str, why: str) -> str:
    return f"{step} is under way" if why == "waiting" else f"{step} is barred, as {BAR_REASONS.get(why, why)}"


def _code(expression: str) -> str:
    return f"`{' '.join(expression.split())}`"
