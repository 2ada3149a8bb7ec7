"""Reads RT's transactions as native events."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from email.parser import HeaderParser
from functools import cache, partial
from itertools import count
from typing import Any

from ticketplan.connectors import marker
from ticketplan.connectors.api import ApiHelpdesk, refused, segment
from ticketplan.connectors.event_builders import Gathered, Who, author, bounce, event, message, moment, said
from ticketplan.connectors.feed import Change
from ticketplan.connectors.history import State, Step, replay
from ticketplan.connectors.mail.automatic import is_automatic
from ticketplan.http.client import CallError
from ticketplan.text.markup import from_html, without_quotes

NOBODY = "Nobody"
PAGE = 100

_TYPES = ("Create", "Correspond", "Comment", "Status", "Set", "CustomField", "AddLink", "AddWatcher", "DelWatcher")
_NOT_SENT = "SystemError"
_WANTED = "ObjectType = 'RT::Ticket' AND (" + " OR ".join(f"Type = '{name}'" for name in (*_TYPES, _NOT_SENT)) + ")"
_COLUMNS = ("Subject", "Status", "Priority", "Queue", "Owner")
_TEXT_PARTS = json.dumps([{"field": "ContentType", "operator": "STARTSWITH", "value": "text/"}])
_SIGNED_IN = ("web", "mobile", "rest", "rest2")

Item = dict[str, Any]


def state_of(record: Item) -> dict[str, Any]:
    state = {name: record[name] for name in ("Subject", "Status", "Priority")}
    state |= {"Queue": record["Queue"].get("Name"), "Owner": record["Owner"]["id"]}
    fields = record.get("CustomFields") or ()
    # The value of a field that holds a file is an object.
    return state | {f"fields.{one['name']}": [v for v in one["values"] if isinstance(v, str)] for one in fields}


class Reading:
    """One poll, which asks for each user and queue once."""

    def __init__(self, desk: ApiHelpdesk, translate: Callable[[State], Item], since: datetime) -> None:
        self._desk, self._translate, self._since = desk, translate, since
        self._user, self._queue = cache(partial(user_of, desk)), cache(self._queue_name)

    def listing(self, start: str | None) -> Iterator[Item]:
        """RT drops what we may not see after it has cut the page, so not even an empty page is the end."""
        # RT reads a date in the account's zone, which it does not tell.
        first = f"id >= {int(start)}" if start else f"Created >= '{self._since - timedelta(days=1):%Y-%m-%d %H:%M:%S}'"

        def page(where: str, number: int, order: str) -> list[Item]:
            how = {"orderby": "id", "order": order, "page": number, "per_page": PAGE}
            query = f"{where} AND {_WANTED}"
            items: list[Item] = self._desk.get("/transactions", query=query, fields="ObjectId,Created", **how)["items"]
            return items

        newest = next(filter(None, (page(first, number, "DESC") for number in (1, 2, 3))), None)
        last, where = newest and int(newest[0]["id"]), first
        while last:
            # The newest one may have gone out of our sight meanwhile.
            items = next(filter(None, (page(where, number, "ASC") for number in range(1, 1000))), None)
            yield from items or ()
            if not items or int(items[-1]["id"]) >= last:
                return
            where = f"id > {int(items[-1]['id'])}"

    def describe(self, item: Item) -> Change:
        return Change(str(item["id"]), moment(item["Created"]), str(item["id"]), str(item["ObjectId"]))

    def ticket(self, ticket: str, gathered: Gathered) -> None:
        """The history of a ticket also holds those of the tickets that were merged into it."""
        record, _ = record_of(self._desk, ticket)
        own = str(record["id"])
        columns = {"fields": "Type,Field,OldValue,NewValue,Created,Creator,ObjectId"}
        history = list(all_items(self._desk, f"/ticket/{own}/history", **columns))
        parts = self._parts(own)
        steps = [step for item in history if str(item["ObjectId"]) == own and (step := self._step(item, record))]
        at_first, updates = replay(self._desk.name, own, state_of(record), steps, self._translate)
        gathered.events += updates
        cc = [user["id"] for role in ("Requestor", "Cc") for user in record[role]]
        for item in history:
            with gathered.reading(item, "a transaction of RT's"):
                subject = str(item["ObjectId"])
                if told := self._told(item, record, parts[str(item["id"])], at_first if subject == own else {}, cc):
                    time = moment(item["Created"])
                    gathered.events.append(event(self._desk.name, told[0], subject, _id(item), time, told[1]))

    def _told(
        self, item: Item, record: Item, parts: list[Item], at_first: Item, cc: list[str]
    ) -> tuple[str, Item] | None:
        kind, is_own = item["Type"], str(item["ObjectId"]) == str(record["id"])
        if kind == "AddLink" and item["Field"] == "MergedInto" and not is_own:
            return "merged", {"into": item["NewValue"].rpartition("/")[2], "author": self._author(item, record)[1]}
        if kind in ("AddWatcher", "DelWatcher") and is_own:
            return "updated", {"cc": cc}
        if kind == _NOT_SENT:
            return "message", bounce(None)
        if kind not in ("Create", "Correspond", "Comment"):
            return None
        headers = dict(HeaderParser().parsestr(parts[0].get("Headers", "") if parts else "").items())
        # RT writes this header itself, over any that a mail brings.
        who, by = self._author(item, record, verified=headers.get("X-RT-Interface", "").lower() in _SIGNED_IN)
        text, key = _text(parts, ours=who == "us", is_first=kind == "Create")
        data = message(who, by, text, public=kind != "Comment", key=key, automatic=is_automatic(headers))
        if kind != "Create":
            return "message", data
        del data["public"]
        if who != "customer" and record["Requestor"]:
            name = record["Requestor"][0]["id"]
            data["requester"] = {"id": name, "email": self._user(name).get("EmailAddress") or None}
        return "created", at_first | data | {"cc": cc}

    def _parts(self, ticket: str) -> dict[str, list[Item]]:
        """By transaction, the first with the mail's headers. The content of files is not asked for."""
        path, parts = f"/ticket/{ticket}/attachments", defaultdict(list)
        texts = {
            part["id"]: part["Content"] for part in all_items(self._desk, path, query=_TEXT_PARTS, fields="Content")
        }
        for part in all_items(self._desk, path, fields="ContentType,TransactionId,Filename,Headers"):
            parts[str(part["TransactionId"])].append(part | {"Content": texts.get(part["id"])})
        return parts

    def _author(self, item: Item, record: Item, *, verified: bool = False) -> tuple[Who, Item]:
        name = item["Creator"]["id"]
        user = self._user(name)
        who: Who = "customer"
        if name == "RT_System" or self._desk.is_us(name):
            who = "helpdesk" if name == "RT_System" else "us"
        # At an IT desk, a member of staff may be the one who asks.
        elif (
            item["Type"] == "Comment"
            or (user.get("Privileged") and name not in (u["id"] for u in record["Requestor"]))
            or (user.get("Privileged") and item["Type"] not in ("Create", "Correspond"))
        ):
            who = "staff"
        return who, author(who, name, user.get("EmailAddress"), user.get("RealName"), verified=verified)

    def _step(self, item: Item, record: Item) -> Step | None:
        field, old, new = item["Field"], item["OldValue"], item["NewValue"]
        if item["Type"] == "CustomField":
            named = (one["name"] for one in record.get("CustomFields") or () if str(one["id"]) == str(field))
            if (name := next(named, None)) is None:
                return None
            field = f"fields.{name}"
        elif item["Type"] not in ("Set", "Status") or field not in _COLUMNS:
            return None
        elif field == "Owner":
            old, new = (self._user(str(one)).get("Name", str(one)) for one in (old, new))
        elif field == "Queue":
            old, new = self._queue(old), self._queue(new)
        return Step(_id(item), moment(item["Created"]), self._author(item, record)[1], field, old, new)

    def _queue_name(self, number: str) -> str:
        try:
            return str(self._desk.get(f"/queue/{segment(number)}").get("Name") or number)
        except CallError as failure:
            if failure.status not in (403, 404):
                raise
            return number


def record_of(desk: ApiHelpdesk, ticket: str) -> tuple[dict[str, Any], str | None]:
    """The ticket or, if it was merged, the one that it went into; and its version."""
    answer = desk.request("GET", ticket_path(ticket), query={"fields[Queue]": "Name"})
    return answer.data, answer.headers.get("etag")


def user_of(desk: ApiHelpdesk, name: str) -> dict[str, Any]:
    try:
        user: dict[str, Any] = desk.get(f"/user/{segment(name)}")
    except CallError as failure:
        if failure.status not in (403, 404):
            raise
        return {}
    return user


def ticket_path(ticket: str) -> str:
    if not (ticket.isascii() and ticket.isdecimal()):
        raise refused("an RT ticket's id is a number")
    return f"/ticket/{ticket}"


def all_items(desk: ApiHelpdesk, path: str, **query: object) -> Iterator[Item]:
    for number in count(1):
        answer = desk.get(path, page=number, per_page=PAGE, orderby="id", **query)
        yield from answer["items"]
        if not answer["items"] or number == answer.get("pages"):
            return


def _id(item: Item) -> str:
    """Padded, since events of one second are ordered by their ids as text."""
    return f"{int(item['id']):012}"


def _text(parts: list[Item], *, ours: bool, is_first: bool) -> tuple[Item, str | None]:
    written = [part for part in parts if part["Content"] and not part["Filename"]]
    chosen = [part for part in written if part["ContentType"] != "text/html"] or written
    source = "\n\n".join(part["Content"] for part in chosen)
    content, key = marker.take(source) if ours else (source, None)
    plain = from_html(content) if chosen and chosen[0]["ContentType"] == "text/html" else content
    return said(plain if ours or is_first else without_quotes(plain), source), key
