"""Freshdesk's API v2, and an automation whose webhook carries the secret."""

import html
from datetime import datetime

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
    paged,
    route,
)
from tests.connectors.loopback import SECRET
from ticketplan.connectors.api import basic
from ticketplan.text.markup import from_html

TICKET = r"/api/v2/tickets/(\d+)"


class Driver(StandIn):
    kind, title, reports_changes = "freshdesk", "subject", False
    fields_at_first = {"status": 2, "priority": 2, "group_id": None, "responder_id": None, "tags": []}
    priorities = {"low": {"priority": 1}, "high": {"priority": 3}}
    authorization = "Authorization", basic(TOKEN, "X")
    shown = staticmethod(from_html)

    def settings(self):
        names = {"team": {"billing": 7}, "assignee": {"second-line": STAFF}}
        return {"url": self.server.url, "token": TOKEN, "account": US, "names": names}

    def typed(self, text):
        return "<div>{}</div>".format(html.escape(text).replace("\n", "<br>"))

    def sign(self, raw):
        return {"x-ticketplan-secret": SECRET}

    def announce(self, ticket, entry):
        yield {"freshdesk_webhook": {"ticket_id": str(ticket.id)}}

    def shape(self, ticket):
        about = {"id": ticket.id, "description": ticket.first.text, "requester_id": CUSTOMER, "cc_emails": []}
        about |= {"created_at": iso(ticket.first.time), "updated_at": iso(ticket.last.time), "type": None}
        return ticket.fields | about | {"requester": {"email": address(CUSTOMER), "name": LOGINS[CUSTOMER]}}

    @route("GET", "/api/v2/tickets")
    def changed(self, request):
        since = datetime.fromisoformat(request.query["updated_since"])
        return paged(list(map(self.shape, self.changed_since(since))), request.query)

    @route("GET", TICKET)
    def show(self, _, id):
        return self.shape(self.ticket(id))

    @route("PUT", TICKET)
    def put(self, request, id):
        if request.body.get("responder_id") not in (None, STAFF):
            raise Refusal(400)
        self.update(self.ticket(id), US, **request.body)

    @route("GET", f"{TICKET}/conversations")
    def conversations(self, request, id):
        said = [
            {"id": one.id, "body": one.text, "created_at": iso(one.time), "user_id": one.user}
            | {"incoming": one.user == CUSTOMER, "private": not one.public, "from_email": address(one.user)}
            | one.extra
            for one in self.ticket(id).comments[1:]
        ]
        return paged(said, request.query)

    @route("POST", f"{TICKET}/(notes|reply)")
    def write(self, request, id, what):
        self.comment(
            self.ticket(id), US, request.body["body"], what == "reply" or not request.body.get("private", True)
        )

    @route("GET", "/api/v2/(agents/me|agents|groups)")
    def lists(self, _, what):
        return {"agents/me": {"id": US}, "agents": [{"id": STAFF}], "groups": [{"id": 7, "name": "Billing"}]}[what]
