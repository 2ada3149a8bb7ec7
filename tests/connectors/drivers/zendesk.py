"""Zendesk's event webhooks, ticket audits and incremental export."""

import base64
import html
from datetime import UTC, datetime

from tests.connectors.drivers._stand_in import (
    CUSTOMER,
    LOGINS,
    STAFF,
    TOKEN,
    US,
    Refusal,
    StandIn,
    address,
    iso,
    route,
    signed,
)
from ticketplan.text.markup import from_html

EVENTS = {"subject": "subject", "status": "status", "priority": "priority", "tags": "tags"}
EVENTS |= {"group_id": "group_assignment", "assignee_id": "agent_assignment"}


def user(id):
    return {"id": id, "name": LOGINS[id], "email": address(id), "role": "end-user" if id == CUSTOMER else "admin"}


def comment(entry):
    return {
        "id": entry.id,
        "type": "Comment",
        "author_id": entry.user,
        "public": entry.public,
        "html_body": entry.text,
        "body": from_html(entry.text),
    }


class Driver(StandIn):
    kind, conditional, title = "zendesk", True, "subject"
    fields_at_first = {"status": "new", "priority": None, "group_id": None, "assignee_id": None, "tags": []}
    priorities = {name: {"priority": name} for name in ("low", "high")}
    authorization = "Authorization", f"Bearer {TOKEN}"
    shown = staticmethod(from_html)

    def settings(self):
        names = {"team": {"billing": 7}, "assignee": {"second-line": STAFF}}
        return {"url": self.server.url, "token": TOKEN, "account": US, "names": names}

    def typed(self, text):
        return html.escape(text).replace("\n", "<br>")

    def sign(self, raw):
        signature = base64.b64encode(signed("sha256", iso(self.now()).encode() + raw).digest()).decode()
        return {"x-zendesk-webhook-signature": signature, "x-zendesk-webhook-signature-timestamp": iso(self.now())}

    def announce(self, ticket, entry):
        def told(what, change):
            detail = self.shape(ticket) | {"id": str(ticket.id), "actor_id": str(entry.user)}
            detail |= {name: detail[name] and detail[name].upper() for name in ("status", "priority")}
            return {"type": f"zen:event-type:ticket.{what}", "time": iso(entry.time), "detail": detail, "event": change}

        if entry is ticket.first:
            yield told("created", {})
        if entry.text is not None:
            writer = {"id": str(entry.user), "is_staff": entry.user != CUSTOMER, "name": LOGINS[entry.user]}
            yield told("comment_added", {"comment": comment(entry) | {"is_public": entry.public, "author": writer}})
        for name, (old, new) in entry.changes.items():
            yield told(f"{EVENTS[name]}_changed", {"previous": old, "current": new})

    def shape(self, ticket):
        times = {"created_at": iso(ticket.first.time), "updated_at": iso(ticket.last.time)}
        about = {"id": ticket.id, "description": from_html(ticket.first.text), "via": {"channel": "web"}}
        people = {"requester_id": CUSTOMER, "submitter_id": ticket.first.user, "is_public": ticket.first.public}
        return ticket.fields | times | about | people | {"generated_timestamp": int(ticket.last.time.timestamp())}

    @route("GET", "/api/v2/incremental/tickets/cursor")
    def export(self, request):
        start = datetime.fromtimestamp(int(request.query["start_time"]), UTC)
        return {"tickets": list(map(self.shape, self.changed_since(start))), "end_of_stream": True}

    @route("GET", r"/api/v2/tickets/(\d+)")
    def show(self, _, id):
        return {"ticket": self.shape(self.ticket(id))}

    @route("GET", r"/api/v2/tickets/(\d+)/audits")
    def audits(self, _, id):
        def audit(entry):
            events = [
                {"type": "Change", "field_name": name, "previous_value": old, "value": new}
                for name, (old, new) in entry.changes.items()
            ]
            return {
                "id": entry.id,
                "author_id": entry.user,
                "created_at": iso(entry.time),
                "events": events or [comment(entry)],
            }

        return {"audits": list(map(audit, self.ticket(id).entries)), "users": list(map(user, LOGINS))}

    @route("GET", r"/api/v2/tickets/(\d+)/comments")
    def comments(self, _, id):
        return {"comments": list(map(comment, self.ticket(id).comments))}

    @route("PUT", r"/api/v2/tickets/(\d+)")
    def put(self, request, id):
        ticket, given = self.ticket(id), request.body["ticket"]
        if given.pop("safe_update", False) and given.pop("updated_stamp") != iso(ticket.last.time):
            raise Refusal(409)
        if said := given.pop("comment", None):
            self.comment(ticket, US, said["html_body"], said.get("public", True))
        self.update(ticket, US, **given)
        return self.show(request, id)

    @route("GET", "/api/v2/users/me")
    def me(self, _):
        return {"user": user(US)}

    @route("GET", "/api/v2/users")
    def users(self, _):
        return {"users": [user(US), user(STAFF)]}

    @route("GET", "/api/v2/groups")
    def groups(self, _):
        return {"groups": [{"id": 7, "name": "Billing"}]}
