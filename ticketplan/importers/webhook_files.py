"""Reads the body of a webhook that was saved to a file, as its connector would."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ticketplan.connectors.base import Heard, Webhook
from ticketplan.connectors.registry import connector

# For each kind, the sets of keys of which its bodies have one.
_SHAPES = {
    "alertmanager": [{"alerts", "receiver"}],
    "zendesk": [{"type", "detail"}, {"zendesk_event_version"}, {"zendesk_trigger"}],
    "jira": [{"webhookEvent"}],
    "zammad": [{"ticket", "article"}],
    "github": [{"repository", "sender"}, {"hook_id", "zen"}],
    "freshdesk": [{"freshdesk_webhook"}],
    "chatwoot": [{"event", "conversation"}, {"event", "inbox_id"}],
    "request-tracker": [{"ticket_id", "transaction_id"}],
}


def hear_saved(document: Any, text: str, source: str | None) -> Heard | None:
    """None if it is no webhook. `source` names the events' source and, if it is a kind of helpdesk, the connector."""
    if not isinstance(document, Mapping) or "specversion" in document:
        return None
    # A request bin saves the body inside a record of the request.
    if {"headers", "body"} <= document.keys() and isinstance(document["body"], Mapping):
        return hear_saved(document["body"], json.dumps(document["body"]), source)
    named = (source or "").strip().lower()
    fitting = (kind for kind, shapes in _SHAPES.items() if any(keys <= document.keys() for keys in shapes))
    if (kind := named if named in _SHAPES else next(fitting, None)) is None:
        return None
    helpdesk = connector(kind).model_validate({"kind": kind, "name": kind if named == kind else source or kind})
    return helpdesk.hear(Webhook(text.encode(), {}, datetime.now(UTC)))
