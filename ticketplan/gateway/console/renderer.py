"""The templates, in which every value is escaped, and the files that the pages load."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ticketplan.audit.explain.phrases import hand_off_reason, origin
from ticketplan.domain.display import call_in_words, count, excerpt, printable
from ticketplan.domain.extraction import spelled
from ticketplan.domain.keys import digest, key_of
from ticketplan.gateway.console.expired_facts import lapse
from ticketplan.gateway.console.request_cards import open_question, request_cards
from ticketplan.planner.policy.values import spell

ASSETS = {"console.css": "text/css", "console.js": "text/javascript", "icon.svg": "image/svg+xml"}
LONGEST_SHOWN = 20_000
_LINE = 90


def render(template: str, context: Mapping[str, Any]) -> str:
    return _environment().get_template(template).render(context)


@cache
def asset(name: str) -> bytes:
    return (files(__package__) / "static" / name).read_bytes()


@cache
def versioned(name: str) -> str:
    return f"/static/{name}?v={digest(asset(name).decode())[:10]}"


def _moment(when: datetime | str) -> datetime:
    return (datetime.fromisoformat(when) if isinstance(when, str) else when).astimezone(UTC)


def _as_data(value: object) -> str:
    text = value if isinstance(value, str) else _as_json(json.loads(json.dumps(value, default=str)))
    left = len(text) - LONGEST_SHOWN
    return printable(text[:LONGEST_SHOWN]) + f"\n… and {left:,} more characters" * (left > 0)


def _as_json(value: Any, indent: str = "") -> str:
    """What fits on a line stays on one, or a reading of ten facts would fill two screens."""
    flat, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(inner + flat) <= _LINE or not (value and isinstance(value, dict | list)):
        return flat
    if isinstance(value, dict):
        parts = [f"{_as_json(name)}: {_as_json(one, inner)}" for name, one in value.items()]
    else:
        parts = [_as_json(one, inner) for one in value]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(parts) + f"\n{indent}{flat[-1]}"


def _as_call(arguments: Any) -> str:
    """All of it, and with nothing that would show otherwise than it is sent."""
    if isinstance(arguments, dict) and arguments.keys() == {"fields", "text"}:
        fields = (f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in arguments["fields"].items())
        return printable("\n\n".join(filter(None, (arguments["text"], "\n".join(fields)))))
    return printable(call_in_words(arguments))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(str(__package__)),
        autoescape=True,
        undefined=StrictUndefined,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: "" if value is None else value,
    )
    environment.globals |= {"asset": versioned, "count": count, "key_of": key_of, "lapse": lapse}
    environment.globals |= {"request_cards": request_cards, "open_question": open_question}
    environment.filters |= {
        "spell": spell,
        "spelled": spelled,
        "words": lambda name: str(name).replace("_", " "),
        "printable": printable,
        "excerpt": excerpt,
        "moment": _moment,
        "data": _as_data,
        "call": _as_call,
        "origin": origin,
        "hand_off_reason": hand_off_reason,
        "number": "{:,}".format,
        "share": "{:.0%}".format,
    }
    return environment
