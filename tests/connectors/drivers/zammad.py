"""Zammad's REST API with `expand`, and its default webhook payload."""

import re
from datetime import datetime

from tests.connectors.drivers._stand_in import (
    CUSTOMER,
    STAFF,
    TOKEN,
    US,
    Refusal,
    StandIn,
    address,
    iso,
    paged,
    route,
    signed,
)

API = "/api/v1"
NAMES = {
    "ticket_states": ["new", "open", "pending reminder", "closed", "merged", "pending close"],
    "ticket_priorities": ["1 low", "2 normal", "3 high"],
}


def article(entry):
    about = {"id": entry.id, "body": entry.text, "content_type": "text/plain", "created_at": iso(entry.time)}
    about |= {"created_by_id": entry.user, "created_by": address(entry.user), "internal": not entry.public}
    return (
        about
        | {
            "sender": "Customer" if entry.user == CUSTOMER else "Agent",
            "type": "email" if entry.public else "note",
        }
        | entry.extra
    )


class Driver(StandIn):
    kind = "zammad"
    fields_at_first = {"state": "new", "priority": "2 normal", "group": "Users", "owner": "-", "tags": []}
    priorities = {"low": {"priority": "1 low"}, "high": {"priority": "3 high"}}
    authorization = "Authorization", f"Token token={TOKEN}"
    shown = staticmethod(str)

    def settings(self):
        names = {"team": {"billing": "Billing EU"}, "assignee": {"second-line": address(STAFF)}}
        return {"url": self.server.url, "token": TOKEN, "account": address(US), "names": names}

    def sign(self, raw):
        return {"x-hub-signature": f"sha1={signed('sha1', raw).hexdigest()}"}

    def announce(self, ticket, entry):
        shaped = self.shape(ticket)
        shaped |= {name: {"name": shaped[name]} for name in ("priority", "group")}
        shaped |= {name: {"login": shaped[name], "email": shaped[name]} for name in ("owner", "customer", "updated_by")}
        said = article(entry) | {"created_by": {"login": address(entry.user)}} if entry.text is not None else {}
        yield {"ticket": shaped, "article": said}

    def shape(self, ticket):
        about = {"id": ticket.id, "number": f"10{ticket.id}", "article_ids": [one.id for one in ticket.comments]}
        about |= {"created_at": iso(ticket.first.time), "updated_at": iso(ticket.last.time)}
        about |= {"updated_by_id": ticket.last.user, "updated_by": address(ticket.last.user)}
        about |= {
            "customer_id": CUSTOMER,
            "customer": address(CUSTOMER),
            "owner_id": 1 if ticket.fields["owner"] == "-" else STAFF,
        }
        return {name: value for name, value in ticket.fields.items() if name != "tags"} | about

    @route("GET", f"{API}/tickets/search")
    def search(self, request):
        start = datetime.fromisoformat(re.fullmatch(r"updated_at:\[(\S+) TO \*\]", request.query["query"])[1])
        return paged(list(map(self.shape, self.changed_since(start.astimezone()))), request.query)

    @route("GET", f"{API}/tickets")
    def every(self, request):
        return paged(list(map(self.shape, self.tickets.values())), request.query)

    @route("GET", rf"{API}/tickets/(\d+)")
    def show(self, _, id):
        return self.shape(self.ticket(id))

    @route("PUT", rf"{API}/tickets/(\d+)")
    def put(self, request, id):
        given = dict(request.body)
        given |= {"owner": "-"} if given.pop("owner_id", None) == 1 else {}
        untimed = given.get("state", "").startswith("pending") != bool(given.pop("pending_time", None))
        if untimed or given.get("owner", "-") not in ("-", address(STAFF)):
            raise Refusal(422)
        self.update(self.ticket(id), US, **given)

    @route("GET", rf"{API}/ticket_articles/by_ticket/(\d+)")
    def articles(self, _, id):
        return list(map(article, self.ticket(id).comments))

    @route("POST", f"{API}/ticket_articles")
    def write(self, request):
        given = request.body
        mailed = given["type"] == "email"
        if mailed and not given.get("to"):
            raise Refusal(422)
        self.comment(self.ticket(given["ticket_id"]), US, given["body"], mailed or not given["internal"])

    @route("GET", f"{API}/tags")
    def tags(self, request):
        return {"tags": self.ticket(request.query["o_id"]).fields["tags"]}

    @route("POST", f"{API}/tags/add")
    def tag(self, request):
        ticket = self.ticket(request.body["o_id"])
        self.update(ticket, US, tags=sorted({*ticket.fields["tags"], request.body["item"]}))

    @route("DELETE", f"{API}/tags/remove")
    def untag(self, request):
        ticket = self.ticket(request.body["o_id"])
        self.update(ticket, US, tags=sorted({*ticket.fields["tags"]} - {request.body["item"]}))

    @route("GET", rf"{API}/users/(me|\d+)")
    def user(self, _, id):
        login = address(US if id == "me" else int(id))
        return {"login": login, "email": login, "groups": {"Users": ["full"], "Billing EU": ["full"]}}

    @route("GET", f"{API}/(ticket_states|ticket_priorities)")
    def names(self, request, what):
        return paged([{"name": name} for name in NAMES[what]], request.query)
