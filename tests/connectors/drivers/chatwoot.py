"""Chatwoot's application API, and its signed account webhooks."""

import json

from markdown_it import MarkdownIt

from tests.connectors.drivers._stand_in import (
    CUSTOMER,
    LOGINS,
    STAFF,
    TOKEN,
    US,
    StandIn,
    address,
    iso,
    paged,
    route,
    signed,
)
from ticketplan.connectors.base import Webhook
from ticketplan.text.markup import from_html

ACCOUNT = "/api/v1/accounts/1"
CONVERSATION = rf"{ACCOUNT}/conversations/(\d+)"


def user(id):
    return {"id": id, "name": LOGINS[id], "email": address(id), "type": "contact" if id == CUSTOMER else "user"}


def message(entry):
    about = {"id": entry.id, "content": entry.text, "private": not entry.public, "sender": user(entry.user)}
    return (
        about | {"message_type": int(entry.user != CUSTOMER), "created_at": int(entry.time.timestamp())} | entry.extra
    )


class Driver(StandIn):
    kind, lacks, reports_changes, opens_with_a_message = "chatwoot", ("title",), False, True
    fields_at_first = {"status": "open", "priority": None, "team_id": None, "assignee_id": None, "labels": []}
    priorities = {name: {"priority": name} for name in ("low", "high")}
    authorization = "api_access_token", TOKEN

    def settings(self):
        names = {"team": {"billing": 7}, "assignee": {"second-line": STAFF}}
        return {"url": self.server.url, "token": TOKEN, "account": US, "variables": {"account_id": 1}, "names": names}

    def shown(self, text):
        return from_html(MarkdownIt("commonmark", {"breaks": True}).render(text))

    def sign(self, raw):
        at = str(int(self.now().timestamp()))
        signature = signed("sha256", f"{at}.".encode() + raw).hexdigest()
        return {"x-chatwoot-signature": f"sha256={signature}", "x-chatwoot-timestamp": at}

    def announce(self, ticket, entry):
        if entry.changes:
            yield self.shape(ticket) | {"event": "conversation_updated"}
        else:
            named = {
                "message_type": "incoming" if entry.user == CUSTOMER else "outgoing",
                "created_at": iso(entry.time),
            }
            yield message(entry) | named | {"event": "message_created", "conversation": self.shape(ticket)}

    def fails_to_deliver(self, ticket):
        """Its last message, which is no activity. The webhook has the error and not the status."""
        entry = ticket.comments[-1]
        entry.extra["content_attributes"] |= {"external_error": "131047: Re-engagement message"}
        [body] = self.announce(ticket, entry)
        raw = json.dumps(body | {"event": "message_updated"}).encode()
        self._sent.append(Webhook(raw, self.sign(raw), self.now()))
        entry.extra["status"] = "failed"

    def shape(self, ticket):
        own, last = ticket.fields, int(ticket.last.time.timestamp())
        meta = {"sender": user(CUSTOMER), "hmac_verified": False}
        meta |= {name: own[f"{name}_id"] and {"id": own[f"{name}_id"]} for name in ("team", "assignee")}
        about = {"id": ticket.id, "inbox_id": 1, "meta": meta, "additional_attributes": {"mail_subject": own["title"]}}
        times = {"created_at": int(ticket.first.time.timestamp()), "updated_at": float(last), "last_activity_at": last}
        about["last_non_activity_message"] = message(ticket.comments[-1])
        return about | times | {name: own[name] for name in ("status", "priority", "labels")}

    @route("GET", f"{ACCOUNT}/conversations")
    def conversations(self, request):
        newest_first = sorted(self.tickets.values(), key=lambda one: one.last.time, reverse=True)
        return {"data": {"payload": paged(list(map(self.shape, newest_first)), request.query, 25)}}

    @route("GET", CONVERSATION)
    def show(self, _, id):
        return self.shape(self.ticket(id))

    @route("GET", f"{CONVERSATION}/messages")
    def messages(self, request, id):
        return {"payload": [message(one) for one in self.ticket(id).comments if one.id > int(request.query["after"])]}

    @route("POST", f"{CONVERSATION}/messages")
    def write(self, request, id):
        given = request.body
        self.comment(
            self.ticket(id), US, given["content"], not given["private"], content_attributes=given["content_attributes"]
        )

    @route("POST", f"{CONVERSATION}/(?:toggle_status|toggle_priority|assignments|labels)")
    def change(self, request, id):
        given = dict(request.body)
        # An agent whom the account lacks leaves the conversation with nobody.
        given |= {"assignee_id": None} if given.get("assignee_id") not in (None, STAFF) else {}
        self.update(self.ticket(id), US, **given)

    @route("GET", f"(?:/api/v1|{ACCOUNT})/(profile|teams|agents)")
    def lists(self, _, what):
        return {"profile": user(US), "agents": [user(STAFF)], "teams": [{"id": 7, "name": "Billing"}]}[what]
