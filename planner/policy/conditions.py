"""Conditions: the `when`, `needs` and `want` of a policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from ticketplan.planner.errors import quoted, unknown
from ticketplan.planner.policy.sections import VALUE_SCHEMA, check_value
from ticketplan.planner.policy.values import Facts, Value, among, spell


@dataclass(frozen=True)
class Term:
    """One fact has one of some values or, if `negated`, a known value that is none of them."""

    fact: str
    values: tuple[Value, ...]
    negated: bool = False

    def accepts(self, value: Value | None) -> bool:
        return value is not None and among(value, self.values) != self.negated

    def __str__(self) -> str:
        words = [spell(value) for value in self.values]
        if not self.negated:
            return f"{self.fact} is {' or '.join(words)}"
        return f"{self.fact} is {'not' if len(words) == 1 else 'neither'} {' nor '.join(words)}"


@dataclass(frozen=True)
class Condition:
    """Holds when all the terms of any one clause do. The default, one empty clause, always holds."""

    clauses: tuple[tuple[Term, ...], ...] = ((),)

    @property
    def facts(self) -> tuple[str, ...]:
        """The facts that it names."""
        return tuple(dict.fromkeys(term.fact for clause in self.clauses for term in clause))

    def __str__(self) -> str:
        return ", or ".join(" and ".join(map(str, clause)) or "always" for clause in self.clauses)


ALWAYS = Condition()


def holds(condition: Condition, facts: Facts) -> bool:
    """Unknown satisfies no term, not even a `not`."""
    return any(all(term.accepts(facts.get(term.fact)) for term in clause) for clause in condition.clauses)


def read_condition(written: object) -> Condition:
    if isinstance(written, Condition):
        return written
    clauses: Sequence[Any] = written if isinstance(written, list | tuple) else [written]
    if not clauses or not all(isinstance(clause, dict) for clause in clauses):
        raise ValueError("must be a map of facts to values, such as {intent: refund}, or a list of such maps")
    return Condition(tuple(tuple(_read_term(*entry) for entry in clause.items()) for clause in clauses))


def _read_term(fact: str, written: object) -> Term:
    negated = False
    if isinstance(written, dict):
        for key in written:
            if key != "not":
                raise ValueError("has an " + unknown("key", key, ["not"], f"for {quoted(fact)}"))
        negated, written = True, written.get("not")
    if written is None or written == []:
        raise ValueError(f"gives no value for {quoted(fact)}")
    try:
        values = tuple(map(check_value, written if isinstance(written, list | tuple) else [written]))
    except ValueError as error:
        raise ValueError(f"has a value for {quoted(fact)} that {error}") from None
    return Term(fact, values, negated)


def _write_condition(condition: Condition) -> object:
    clauses = [{term.fact: _write_term(term) for term in clause} for clause in condition.clauses]
    return clauses[0] if len(clauses) == 1 else clauses


def _write_term(term: Term) -> object:
    values = term.values[0] if len(term.values) == 1 else list(term.values)
    return {"not": values} if term.negated else values


_ANY_OF = [VALUE_SCHEMA, {"type": "array", "items": VALUE_SCHEMA, "minItems": 1}]
_NOT = {"type": "object", "properties": {"not": {"anyOf": _ANY_OF}}, "required": ["not"], "additionalProperties": False}
_CLAUSE = {"type": "object", "additionalProperties": {"anyOf": [*_ANY_OF, _NOT]}}

WrittenCondition = Annotated[
    Condition,
    PlainValidator(read_condition),
    PlainSerializer(_write_condition),
    WithJsonSchema({"anyOf": [_CLAUSE, {"type": "array", "items": _CLAUSE, "minItems": 1}]}),
]
