"""The policy language as frozen models. They check shapes; `parse_policy` also checks how the parts fit together."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.conditions import ALWAYS, Condition, WrittenCondition
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.manners import NO_MANNERS, Manners
from ticketplan.planner.policy.requests.clusters import Cluster, Duty, numbered, unnumbered
from ticketplan.planner.policy.requests.model import Request
from ticketplan.planner.policy.retries import USUAL_TIMEOUT, Retry, Timeout
from ticketplan.planner.policy.schedules import Calendar, Sla, Timer
from ticketplan.planner.policy.sections import Count, Name, NotBoolean, OneOrMore, Section, Written
from ticketplan.planner.policy.specialists import Specialist, Tool, Word
from ticketplan.planner.policy.steps import Approval, Do, Once
from ticketplan.planner.policy.texts import Language
from ticketplan.planner.policy.values import Value, among, match, spell

HAND_OFF = "hand_off"
REPLY = "conversation.reply"
"""The built-in step that sends a turn's texts and its one question."""

_COMPILED_SECTIONS = ("facts", "goals", "rules", "actions")


def _read_version(written: object) -> object:
    if str(written) not in ("1", "1.0"):
        raise ValueError("must be 1, the only version of the policy language that this release reads")
    return 1


class Fact(Section):
    """Something known about a ticket, with a finite list of values."""

    source: Literal["text", "record", "agent"] = Field(alias="from", description="Who sets it.")
    # Not defaulted to (False, True), which equals (0, 1) and would drop that list from the canonical form.
    listed: Annotated[tuple[Written, ...], Field(min_length=1, max_length=1000)] | None = Field(
        None, alias="values", description="No list means true or false."
    )
    describe: str = Field("", description="What it means. A model that reads the fact is told this.")
    sticky: bool = Field(False, description="Keeps its value until a later message confidently gives another.")
    default: Written | None = Field(None, description="Its value when nothing else gives one.")
    examples: dict[str, tuple[str, ...]] = Field(default_factory=dict, description="Texts by value, or a CSV file.")
    when_unsure: Written = Field("ask", description="A value to assume, likeliest for the model's best guess, or ask.")
    expr: str | None = Field(None, description="An expression over the ticket and its records.")
    per: Name | None = Field(None, description="Kept apart for each value of this detail.")
    reset: Literal["on_message"] | None = Field(
        None, description="Puts an agent's fact back to its start at each customer message."
    )

    @property
    def values(self) -> tuple[Value, ...]:
        return self.listed or (False, True)

    @property
    def start(self) -> Value | None:
        """Its value before anything has set it."""
        if self.default is None and self.source == "agent" and among(False, self.values):
            return False
        return self.default

    @property
    def assumed(self) -> Value | None:
        """The value to go on with when it is unsure, if the policy names one."""
        is_likeliest = self.when_unsure == "likeliest" and not among(self.when_unsure, self.values)
        return None if self.when_unsure == "ask" or is_likeliest else self.when_unsure

    def labelled(self) -> list[tuple[str, Value]]:
        """Every example as (text, value)."""
        labels = {label: self.parse(label) for label in self.examples}
        return [(text, labels[label]) for label, texts in self.examples.items() for text in texts]

    def parse(self, text: str) -> Value:
        """The value that a person typed. Raises ValueError, naming the nearest one."""
        value = match(text, self.values)
        if value is None:
            raise ValueError(unknown("value", text, map(spell, self.values)))
        return value

    def admit(self, result: object) -> Value | None:
        """An expression's result as this fact's value: itself if it is in the list, else the default or unknown."""
        return result if isinstance(result, Value) and among(result, self.values) else self.default


class Detail(Section):
    """Words that stand in the customer's text, or the value that they spell."""

    pattern: str | None = Field(None, max_length=2000, description="A regular expression.")
    type: Literal["money", "number", "date", "email", "phone"] | None = Field(
        None, description="In place of a pattern: the kind of value that code finds and normalises."
    )
    prefer: Literal["past", "future"] | None = Field(
        None,
        description="For a date: which Friday or March 3 is meant. By default, the sentence's tense decides.",
    )
    many: bool = Field(False, description="Whether its value is the list of all that a message names.")
    describe: str = Field("", description="What to look for. It takes an endpoint to find a detail by this alone.")

    @model_validator(mode="after")
    def _can_be_found(self) -> Self:
        if not (self.pattern or self.type or self.describe):
            raise ValueError("needs a 'pattern', a 'type' or a 'describe'")
        if self.pattern and self.type:
            raise ValueError("takes a 'pattern' or a 'type', and not both")
        if self.prefer and self.type != "date":
            raise ValueError("'prefer' goes only with 'type: date'")
        if self.many and not (self.pattern or self.type):
            raise ValueError("'many' needs a 'pattern' or a 'type'")
        return self


class Goal(Section):
    """What should become true. The first listed matters most."""

    name: Name = Field(description="Its name, which explanations and the audit log show.")
    describe: str = Field("", description="What it is for, in your own words.")
    when: WrittenCondition = Field(ALWAYS, description="The goal is active while this holds. By default, always.")
    want: WrittenCondition = Field(description="What holds once the goal is reached.")


class Wait(Section):
    """The action's `gives` is judged when the answer comes."""

    on: Literal["customer"] = Field("customer", alias="for", description="Whose answer it waits for.")
    timeout: Duration | None = Field(None, description="How long to wait for each answer.")
    tries: Count = Field(1, description="How many times the step may ask in all.")


class Action(Section):
    """A step that the planner may take. With no `do` it is bookkeeping only."""

    never_empty = ("approval", "wait")

    name: Name = Field(description="Its name, which explanations and the audit log show.")
    describe: str = Field("", description="What it is for, in your own words.")
    needs: WrittenCondition = Field(ALWAYS, description="What must hold before it runs.")
    gives: dict[str, Written] = Field(default_factory=dict, description="The values that facts should have afterwards.")
    cost: Annotated[float, Field(gt=0, le=1e9), NotBoolean] = Field(
        1.0, description="The planner takes the plan whose costs add up to the least."
    )
    do: Do = None
    once: Once = Field(
        None, description="A key that is taken once across all tickets. With false, each ticket may make the write."
    )
    when_solved: bool = Field(False, description="It may also run on a ticket that others have solved.")
    fresh_for: Duration | None = Field(None, description="How long its result counts.")
    timeout: Timeout = Field(USUAL_TIMEOUT, description="The time limit of a whole call, at most 10m.")
    retry: Retry = Field(Retry(), description="How a call is tried again.")
    approval: Approval | None = Field(None, description="Who must agree before it starts.")
    wait: Wait | None = Field(None, description="Makes the step wait for the customer's answer.")

    @property
    def kind(self) -> str | None:
        return next(iter(self.do)) if self.do else None

    @property
    def arguments(self) -> Any:
        """What stands under the kind, as written."""
        return next(iter(self.do.values())) if self.do else None


class Rule(Section):
    """What must never happen. The planner does not see it; it is proved, and checked again before each step."""

    name: Name = Field(description="Its name, which explanations and the audit log show.")
    describe: str = Field("", description="What it is for, in your own words.")
    never: Name = Field(description="An action.")
    when: WrittenCondition = Field(ALWAYS, description="The action is forbidden while this holds. By default, always.")
    unless_approved: bool = Field(False, description="An approval lifts the rule for that call.")


class HandOff(Section):
    """Who gets the tickets that the agent cannot finish."""

    team: str | None = Field(None, description="The team to set, unless a person or an action has chosen one.")
    assignee: str | None = Field(None, description="The assignee to set, unless a person or an action has chosen one.")


class Policy(Section):
    """What Ticketplan reads from a ticket, what it aims for, and what it may do."""

    version: Annotated[Literal[1], BeforeValidator(_read_version, json_schema_input_type=Literal[1, "1", "1.0"])] = (
        Field(description="The version of the policy language.")
    )
    name: Name = Field(description="Its name, which explanations and the audit log show.")
    describe: str = Field("", description="What it is for, in your own words.")
    facts: dict[Name, Fact] = Field(default_factory=dict, description="What can be known about a ticket, by name.")
    details: dict[Name, Detail] = Field(
        default_factory=dict, max_length=1000, description="Strings to find in the customer's text, by name."
    )
    goals: tuple[Goal, ...] = Field((), description="What should become true, the most important first.")
    actions: tuple[Action, ...] = Field((), description="The steps that the planner may take.")
    rules: tuple[Rule, ...] = Field((), description="What must never happen.")
    hand_off: HandOff = Field(HandOff(), description="Who gets the tickets that the agent cannot finish.")
    notify: Annotated[tuple[Name, ...], OneOrMore] = Field(
        (), max_length=10, description="Connections on which staff hear of approvals, questions and hand-offs."
    )
    burst: Duration | None = Field(None, description="A reply waits until the customer has been quiet this long.")
    strangers: Literal["review", "allow"] = Field(
        "review", description="Whether a message from someone other than the requester goes to a person."
    )
    timezone: Name = Field(
        "UTC", description="An IANA name, such as Europe/Berlin. Days begin and end in it, in texts and expressions."
    )
    timers: dict[Name, Timer] = Field(
        default_factory=dict, description="Timers by name, which expressions read as `timers.NAME`."
    )
    calendars: dict[Name, Calendar] = Field(default_factory=dict, description="Working hours and holidays, by name.")
    slas: tuple[Sla, ...] = Field((), description="Targets in working time. The first whose `when` holds applies.")
    specialists: dict[Word, Specialist] = Field(
        default_factory=dict, max_length=100, description="Models that investigate with read-only tools, by name."
    )
    requests: dict[Word, Request] = Field(
        default_factory=dict, max_length=200, description="What customers can ask for, by name."
    )
    languages: Annotated[tuple[Language, ...], OneOrMore] = Field(
        (), max_length=50, description="The languages of the replies. The first is the fallback."
    )
    translations: str | None = Field(None, description="A YAML file with the policy's texts in those languages.")
    conversation: Manners = Field(Manners(), description="Turns manners off, and rewords stock texts.")
    compiled: SkipJsonSchema[dict[str, Cluster]] = Field(default_factory=dict)

    def action(self, name: str) -> Action:
        """Raises KeyError if there is none of that name."""
        return self._actions_by_name[name]

    def with_requests(self, labels: Iterable[str]) -> Self:
        """The policy as it is for a ticket with these requests, such as `refund` and `refund#2`, and no others."""
        clusters = self.compiled.values()
        facts, goals, rules, actions = (
            {name for cluster in clusters for name in getattr(cluster, section)} for section in _COMPILED_SECTIONS
        )
        kept: dict[str, Any] = {
            "facts": {name: fact for name, fact in self.facts.items() if name not in facts},
            "goals": tuple(goal for goal in self.goals if goal.name not in goals),
            "rules": tuple(rule for rule in self.rules if rule.name not in rules),
            "actions": tuple(action for action in self.actions if action.name not in actions),
            "compiled": {},
        }
        for label in labels:
            name, number = unnumbered(label)
            if (cluster := self.compiled.get(name)) is None:
                continue
            own = {one: numbered(one, number) for section in _COMPILED_SECTIONS for one in getattr(cluster, section)}
            kept["facts"] |= {own[one]: self.facts[one] for one in cluster.facts}
            for section in _COMPILED_SECTIONS[1:]:
                names = getattr(cluster, section)
                kept[section] += tuple(_renamed(one, own) for one in getattr(self, section) if one.name in names)
            kept["compiled"][label] = cluster
        return self.model_copy(update=kept)

    @cached_property
    def duties(self) -> dict[str, tuple[str, Duty]]:
        """For each action that belongs to a request: that request's label, and what the action does for it."""
        return {
            numbered(action, unnumbered(label)[1]): (label, duty)
            for label, cluster in self.compiled.items()
            for action, duty in cluster.actions.items()
        }

    @property
    def shared_reads(self) -> list[str]:
        """The policy's own actions whose results its requests name."""
        reads = (name for one in self.compiled.values() for name in one.reads.values() if name not in one.actions)
        return list(dict.fromkeys(reads))

    @cached_property
    def speaks(self) -> bool:
        """One that never writes to the customer has no manners, and stays silent."""
        return bool(self.requests) or any(action.kind == "reply" for action in self.actions)

    @property
    def manners(self) -> Manners:
        return self.conversation if self.speaks else NO_MANNERS

    def reply_language(self, spoken: str | None) -> str:
        return spoken if spoken and spoken in self.languages and self.manners.language else (*self.languages, "en")[0]

    def starting_facts(self) -> dict[str, Value | None]:
        """Every fact as it is before anything has set it."""
        return {name: fact.start for name, fact in self.facts.items()}

    def canonical(self) -> str:
        """The whole policy as JSON. Defaults are left out, so keys that a later release adds do not change it."""
        data = self.model_dump(mode="json", by_alias=True, exclude_defaults=True)
        return json.dumps(data, ensure_ascii=False, separators=(",", ":"))

    @classmethod
    def from_canonical(cls, text: str | bytes) -> Self:
        return cls.model_validate(json.loads(text))

    @property
    def tools(self) -> list[Tool]:
        return [tool for specialist in self.specialists.values() for tool in specialist.tools.values()]

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(self.canonical().encode()).hexdigest()

    @cached_property
    def _actions_by_name(self) -> dict[str, Action]:
        return {action.name: action for action in self.actions}

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        copy = super().model_copy(update=update, deep=deep)
        for cached in ("hash", "_actions_by_name", "duties", "speaks"):
            vars(copy).pop(cached, None)
        return copy

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Policy) and self.hash == other.hash

    def __hash__(self) -> int:
        return int(self.hash[:15], 16)


def _renamed(entry: Goal | Action | Rule, names: Mapping[str, str]) -> Goal | Action | Rule:
    changes: dict[str, Any] = {}
    for key, value in entry:
        if isinstance(value, Condition):
            clauses = (tuple(replace(t, fact=names.get(t.fact, t.fact)) for t in terms) for terms in value.clauses)
            changes[key] = Condition(tuple(clauses))
        elif key == "gives":
            changes[key] = {names[fact]: given for fact, given in value.items()}
        elif key in ("name", "never"):
            changes[key] = names[value]
    return entry.model_copy(update=changes)
