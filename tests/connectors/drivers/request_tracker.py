"""A real Request Tracker, with a loopback proxy before it for the faults."""

from datetime import UTC, datetime

from tests.connectors.driving import BaseDriver, Posted
from tests.connectors.loopback import Loopback, passing_to
from tests.support.waiting import wait_until
from ticketplan.connectors.base import Webhook
from ticketplan.text.markup import from_html


class Driver(BaseDriver):
    kind = "request-tracker"
    conditional = True

    def start(self):
        self.rt = self.request.getfixturevalue("rt")
        self.server = self.stack.enter_context(Loopback(passing_to(self.rt.url)))
        self.rt.receiver.requests.clear()
        self.rt.receiver.fault = lambda _: None
        # RT's times are whole seconds, and the last test's tickets must be from before this one's cut-over.
        ended = self.now().replace(microsecond=0)
        wait_until(lambda: self.now().replace(microsecond=0) > ended)

    def settings(self):
        names = {"team": {"billing": "Billing EU"}, "assignee": {"second-line": "alice"}}
        return {"url": self.server.url, "token": self.rt.tokens["ticketplan"], "account": "ticketplan", "names": names}

    def file_ticket(self, title, body, **columns):
        ticket = {"Queue": "General", "Subject": title, "Requestor": "pat", "Priority": 50} | columns
        return str(self.rt.call("pat", "POST", "/ticket", ticket | _plain(body))["id"])

    def customer_writes(self, ticket, text):
        self.rt.call("pat", "POST", f"/ticket/{ticket}/correspond", _plain(text))

    def staff_replies(self, ticket, text):
        self.rt.call("alice", "POST", f"/ticket/{ticket}/correspond", _plain(text))

    def staff_notes(self, ticket, text):
        self.rt.call("alice", "POST", f"/ticket/{ticket}/comment", _plain(text))

    def staff_sets_priority(self, ticket, priority):
        self.rt.call("alice", "PUT", f"/ticket/{ticket}", {"Priority": {"low": 0, "high": 100}[priority]})

    def person_replies_as_us(self, ticket, text):
        self.rt.call("ticketplan", "POST", f"/ticket/{ticket}/correspond", _plain(text))

    def webhooks(self):
        sent, now = self.rt.receiver.requests, datetime.now(UTC)
        hooks = [Webhook(one.raw, {name.lower(): value for name, value in one.headers.items()}, now) for one in sent]
        del sent[: len(hooks)]
        return hooks

    def posted(self, ticket):
        return [Posted(from_html(text), kind == "Correspond") for kind, text in self._ours(ticket)]

    def last_comment_as_stored(self, ticket):
        return self._ours(ticket)[-1][1]

    def _ours(self, ticket):
        def items(what, fields):
            return self.rt.call("alice", "GET", f"/ticket/{ticket}/{what}", fields=fields, per_page=100)["items"]

        texts = {str(part["TransactionId"]): part["Content"] for part in items("attachments", "Content,TransactionId")}
        return [
            (item["Type"], texts[item["id"]])
            for item in items("history", "Type,Creator")
            if item["Type"] in ("Correspond", "Comment") and item["Creator"]["id"] == "ticketplan"
        ]


def _plain(text):
    return {"Content": text, "ContentType": "text/plain"}
