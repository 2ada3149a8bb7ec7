"""The issues of one GitHub repository."""

from datetime import datetime

from markdown_it import MarkdownIt

from tests.connectors.drivers._stand_in import (
    CUSTOMER,
    LOGINS,
    STAFF,
    TOKEN,
    US,
    Refusal,
    StandIn,
    iso,
    paged,
    route,
    signed,
)
from ticketplan.text.markup import from_html

REPOSITORY = "/repos/acme/shop"
ISSUE = rf"(?i:{REPOSITORY})/issues/(\d+)"


def user(id):
    return {"id": id, "login": LOGINS[id], "type": "User"}


def comment(entry):
    about = {"id": entry.id, "user": user(entry.user), "body": entry.text, "created_at": iso(entry.time)}
    return about | {"author_association": "NONE" if entry.user == CUSTOMER else "MEMBER"}


class Driver(StandIn):
    kind, reports_changes = "github", False
    fields_at_first = {"state": "open", "labels": [], "assignees": []}
    priorities = {name: {"labels": [f"priority:{name}"]} for name in ("low", "high")}
    authorization = "Authorization", f"Bearer {TOKEN}"

    def settings(self):
        names = {"team": {"billing": "Billing EU"}, "assignee": {"second-line": "alice"}}
        return {
            "url": self.server.url,
            "token": TOKEN,
            "account": "ticketplan",
            "repositories": ["Acme/Shop"],
            "names": names,
        }

    def name_of(self, ticket):
        return f"acme/shop#{ticket.id}"

    def shown(self, text):
        assert "@alice" not in text and "#1" not in text, "GitHub would notify someone, or link an issue"
        return from_html(MarkdownIt("commonmark", {"breaks": True}).render(text))

    def sign(self, raw):
        return {"x-hub-signature-256": f"sha256={signed('sha256', raw).hexdigest()}"}

    def announce(self, ticket, entry):
        body = {"issue": self.shape(ticket), "repository": {"full_name": "Acme/Shop"}, "sender": user(entry.user)}
        if entry is ticket.first or entry.changes:
            yield body | {"action": "edited" if entry.changes else "opened"}
        else:
            yield body | {"action": "created", "comment": comment(entry)}

    def shape(self, ticket):
        own = ticket.fields
        about = {
            "number": ticket.id,
            "labels": [{"name": name} for name in own["labels"]],
            "comments": len(ticket.comments) - 1,
        }
        about |= {"assignee": user(STAFF) if own["assignees"] else None, "updated_at": iso(ticket.last.time)}
        return comment(ticket.first) | {"title": own["title"], "state": own["state"]} | about

    @route("GET", f"(?i:{REPOSITORY})/issues")
    def issues(self, request):
        return paged(
            list(map(self.shape, self.changed_since(datetime.fromisoformat(request.query["since"])))), request.query
        )

    @route("GET", ISSUE)
    def show(self, _, number):
        return self.shape(self.ticket(number))

    @route("PATCH", ISSUE)
    def patch(self, request, number):
        given = dict(request.body)
        # Someone who cannot be assigned is dropped without a word.
        given |= {"assignees": [one for one in given["assignees"] if one == "alice"]} if "assignees" in given else {}
        self.update(self.ticket(number), US, **given)

    @route("GET", f"{ISSUE}/comments")
    def comments(self, request, number):
        return paged(list(map(comment, self.ticket(number).comments[1:])), request.query)

    @route("POST", f"{ISSUE}/comments")
    def write(self, request, number):
        self.comment(self.ticket(number), US, request.body["body"])

    @route("POST", f"{ISSUE}/labels")
    def label(self, request, number):
        self.update(
            self.ticket(number), US, labels=sorted({*self.ticket(number).fields["labels"], *request.body["labels"]})
        )

    @route("DELETE", f"{ISSUE}/labels/(.+)")
    def unlabel(self, _, number, name):
        labels = self.ticket(number).fields["labels"]
        if name not in labels:
            raise Refusal(404)
        self.update(self.ticket(number), US, labels=sorted({*labels} - {name}))

    @route("GET", f"(?i:{REPOSITORY})(/labels)?")
    def repository(self, _, labels):
        return [{"name": "Billing EU"}] if labels else {"permissions": {"push": True}}

    @route("GET", "/user")
    def me(self, _):
        return user(US)
