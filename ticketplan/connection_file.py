"""Reads the deployment's named connections."""

import os
import re
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ticketplan.actions.connections import Connections
from ticketplan.connectors.base import Helpdesk
from ticketplan.connectors.registry import KINDS, connector
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import Location, PolicyError, unknown
from ticketplan.planner.policy.document import Document, read_document
from ticketplan.planner.policy.shapes import shape_findings
from ticketplan.policy_files import read_text
from ticketplan.settings import Settings

M = TypeVar("M", bound=BaseModel)

_VARIABLE = re.compile(r"\$\{(\w+)\}")


def path_of(settings: Settings) -> Path:
    return settings.connections or settings.home / "connections.yaml"


def variables_in(settings: Settings) -> list[str]:
    try:
        return _VARIABLE.findall(read_text(path_of(settings)))
    except UsageError:
        return []


def load_connections(settings: Settings) -> Connections:
    file = path_of(settings)
    if settings.connections is None and not file.exists():
        return Connections()

    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise UsageError(f"{file} uses the environment variable {match[1]}, which is not set.")
        return os.environ[match[1]]

    # After parsing, so that a secret is a value whatever characters it has.
    def expanded(value: object) -> object:
        if isinstance(value, dict):
            return {key: expanded(item) for key, item in value.items()}
        if isinstance(value, list):
            return [expanded(item) for item in value]
        return _VARIABLE.sub(variable, value) if isinstance(value, str) else value

    document = read_document(read_text(file), str(file))
    data = expanded(document.data or {})
    if isinstance(data, dict) and isinstance(data.get("helpdesks"), dict):
        data["helpdesks"] = {name: _helpdesk(document, name, entry) for name, entry in data["helpdesks"].items()}
    return _validated(document, Connections, data, ())


def _helpdesk(document: Document, name: str, entry: object) -> Helpdesk:
    place = ("helpdesks", name)
    if not re.fullmatch(r"[\w.-]{1,100}", str(name), re.ASCII):
        raise PolicyError([document.problem(place, "a helpdesk's name is up to 100 letters, digits and . - _")])
    if not isinstance(entry, dict) or "kind" not in entry:
        raise PolicyError([document.problem(place, f"{name} needs a 'kind': one of {', '.join(KINDS)}")])
    if (kind := str(entry["kind"]).strip().lower()) not in KINDS:
        raise PolicyError([document.problem((*place, "kind"), unknown("kind of helpdesk", kind, KINDS))])
    return _validated(document, connector(kind), entry | {"name": name, "kind": kind}, place)


def _validated(document: Document, model: type[M], data: object, place: Location) -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        findings = shape_findings(error, model, data, place)
        raise PolicyError(document.problem(*finding) for finding in findings) from None
