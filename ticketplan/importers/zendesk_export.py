"""Reads the tickets of Zendesk's JSON export, and tickets saved from its API, which have the same shape."""

from collections.abc import Iterator
from typing import Any

from ticketplan.connectors.event_builders import author, event, expecting, fingerprint, moment, said
from ticketplan.domain.events import Event
from ticketplan.text.keywords import PRIORITIES, STATUSES, plain
from ticketplan.text.markup import from_html, without_quotes

Json = dict[str, Any]

_SYSTEM_USER = -1


def is_ticket(document: object) -> bool:
    return (
        isinstance(document, dict)
        and {"id", "subject", "created_at"} <= document.keys()
        and not document.keys().isdisjoint(("requester", "requester_id"))
        and not document.keys().isdisjoint(("via", "raw_subject", "submitter", "submitter_id", "description"))
    )


def events_of(ticket: Json, source: str) -> list[Event]:
    """Raises InvalidEventError."""
    with expecting("a Zendesk ticket"):
        return list(_events(ticket, source))


def _events(ticket: Json, source: str) -> Iterator[Event]:
    number, requester = ticket["id"], _linked(ticket, "requester")
    people = [requester, *(one for one in ticket.get("collaborator") or () if isinstance(one, dict))]
    customers = {one.get("id"): one for one in people if one is requester or one.get("role") == "end-user"}
    first, *later = ticket.get("comments") or [{}]
    state = _state(ticket)
    data = {"title": ticket["subject"] or "", "author": _customer(requester)} | state
    data |= _said(first, ticket.get("description") or "", is_reply=False)
    if first.get("public") is False and first.get("author_id") not in customers:
        data |= {"public": False, "author": author("staff", first.get("author_id"))}
        data["requester"] = {key: value for key, value in _customer(requester).items() if key != "role"}
    if copied := [str(person) for person in customers if person != requester.get("id")]:
        data["cc"] = copied
    yield event(source, "created", number, f"{number}/created", moment(ticket["created_at"]), data)
    for comment in later:
        by, public = comment.get("author_id"), comment.get("public") is not False
        if by in customers:
            writer = _customer(customers[by])
        else:
            writer = author("helpdesk" if by == _SYSTEM_USER else "staff", by)
        data = _said(comment, "", is_reply=True) | {"author": writer, "public": public}
        name = f"{number}/comment/{comment.get('id') or fingerprint(comment)}"
        yield event(source, "message", number, name, moment(comment["created_at"]), data)
    if later and ticket.get("updated_at"):
        # The status is that of the export, and so newer than every comment.
        name = f"{number}/updated/{fingerprint([ticket['updated_at'], state])}"
        yield event(source, "updated", number, name, moment(ticket["updated_at"]), state)


def _linked(ticket: Json, name: str) -> Json:
    """The export holds the whole user or group, and the API only its id."""
    found = ticket.get(name)
    return found if isinstance(found, dict) else {"id": ticket.get(f"{name}_id") or found}


def _customer(user: Json) -> Json:
    return author("customer", user.get("id"), user.get("email"), user.get("name"))


def _said(comment: Json, otherwise: str, *, is_reply: bool) -> Json:
    text = comment.get("body") or comment.get("plain_body") or from_html(comment.get("html_body") or "") or otherwise
    names = [f"[attachment: {one['file_name']}]" for one in comment.get("attachments") or () if one.get("file_name")]
    new = without_quotes(text) if is_reply else text
    return said("\n\n".join([new, *names]), "\n\n".join([text, *names]))


def _state(ticket: Json) -> Json:
    group, assignee, via = _linked(ticket, "group"), _linked(ticket, "assignee"), ticket.get("via")
    fields = {
        f"field_{one['id']}": one.get("value") for one in ticket.get("custom_fields") or ticket.get("fields") or ()
    }
    fields |= {
        "channel": via.get("channel") if isinstance(via, dict) else via,
        "type": ticket.get("type"),
        "organization": _linked(ticket, "organization").get("name"),
    }
    state = {
        "status": STATUSES.get(plain(ticket.get("status") or "")),
        "priority": PRIORITIES.get(plain(ticket.get("priority") or "")),
        "team": group.get("name") or group.get("id"),
        "assignee": assignee.get("email") or assignee.get("name") or assignee.get("id"),
        "tags": ticket.get("tags"),
        "fields": {name: value for name, value in fields.items() if value not in (None, "")},
    }
    return {name: value for name, value in state.items() if value}
