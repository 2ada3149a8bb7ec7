"""Judges the answer to a `check`. A write counts as made only where the answer plainly shows it."""

from collections.abc import Mapping
from typing import Any

from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import MISSING, compile_source, evaluate

_UNCLEAR = Outcome.refused("the check's answer does not say whether the write is there; give the check a `found`")
_ABSENT = Outcome.absent("the check did not find the write")
_COMPLAINTS = {"error", "errors", "message", "detail"}
_MADE = {"ok", "success", "succeeded", "done", "complete", "completed", "created", "refunded"}


def is_found(answer: Outcome, found: str | None, sent: object = None) -> Outcome:
    """`sent` is the body of the write, by which another record is told from its own."""
    if answer.status != "done":
        return answer
    if found is None:
        if is_empty(answer.result):
            return _ABSENT
        return answer if _shows(answer.result, sent if isinstance(sent, Mapping) else {}) else _UNCLEAR
    verdict = evaluate(found, {"result": answer.result})
    return _UNCLEAR if verdict is MISSING else answer if verdict else _ABSENT


def check_found_expression(check: Any) -> Any:
    if check.found is not None:
        compile_source(check.found, True)
    return check


def is_empty(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(is_empty, value.values() if isinstance(value, dict) else value))
    return not value


def _shows(result: Any, sent: Mapping[str, Any]) -> bool:
    if isinstance(result, list):
        return any(_shows(one, sent) if isinstance(one, dict) else bool(one) for one in result)
    if not isinstance(result, dict):
        return result is True
    if any(result.get(name) for name in _COMPLAINTS):
        return False
    state = str(result.get("status", result.get("state", "ok"))).lower()
    is_another = any(name in result and not _alike(result[name], value) for name, value in sent.items())
    if state not in _MADE or is_another:
        return False
    inner = [value for value in result.values() if isinstance(value, dict | list)]
    # Beside a list or a record, there may be page numbers and the like.
    return all(value and _shows(value, sent) for value in inner) if inner else not any(map(is_empty, result.values()))


def _alike(one: object, other: object) -> bool:
    try:
        return float(str(one)) == float(str(other))
    except ValueError:
        return str(one).lower() == str(other).lower()
