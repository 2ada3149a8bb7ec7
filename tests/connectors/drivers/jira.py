"""A Jira Service Management project in Jira Cloud."""

import html
import re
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
    route,
    signed,
)
from ticketplan.connectors.api import basic

API = "/rest/api/2"
STATUSES = {"1": "Waiting for support", "2": "Waiting for customer", "3": "Resolved", "4": "Declined"}
PRIORITIES = ("Lowest", "Low", "Medium", "High", "Highest")


def stamp(time):
    return f"{time:%Y-%m-%dT%H:%M:%S}.000+0000"


def user(id):
    return id and {
        "accountId": f"id-{id}",
        "displayName": LOGINS[id],
        "accountType": "customer" if id == CUSTOMER else "atlassian",
    }


def status(id):
    return {"id": id, "name": STATUSES[id], "statusCategory": {"key": "done" if id > "2" else "indeterminate"}}


def comment(entry):
    about = {"id": str(entry.id), "author": user(entry.user), "created": stamp(entry.time), "body": entry.text}
    return about | {"jsdPublic": entry.public} | entry.extra


def logged(entry):
    def side(name, value):
        if name in ("status", "assignee"):
            return (value, STATUSES[value]) if name == "status" else (value and f"id-{value}", LOGINS.get(value))
        return None, " ".join(value) if name == "labels" else value

    items = [
        {"field": name, "fieldId": name, "fieldtype": "jira"}
        | dict(zip(("from", "fromString", "to", "toString"), (*side(name, old), *side(name, new)), strict=True))
        for name, (old, new) in entry.changes.items()
    ]
    return {"id": str(entry.id), "author": user(entry.user), "created": stamp(entry.time), "items": items}


class Driver(StandIn):
    kind, title = "jira", "summary"
    fields_at_first = {"status": "1", "priority": "Medium", "assignee": None, "labels": []}
    priorities = {name: {"priority": name.title()} for name in ("low", "high")}
    authorization = "Authorization", basic(address(US), TOKEN)
    project_type = "service_desk"
    teams_must_exist = False

    def settings(self):
        names = {"assignee": {"second-line": f"id-{STAFF}"}}
        signing_in = {"token": TOKEN, "email": address(US), "account": f"id-{US}"}
        return {"url": self.server.url, "projects": ["HELP"], "names": names} | signing_in

    def name_of(self, ticket):
        return f"HELP-{ticket.id}"

    def shown(self, text):
        assert not re.search(r"(?<!\\)(\*\w|\[\w|\{\w)", text), "Jira would take that for markup"
        return re.sub(r"&#\d+;", lambda entity: html.unescape(entity[0]), re.sub(r"\\(\W|_)", r"\1", text))

    def sign(self, raw):
        return {"x-hub-signature": f"sha256={signed('sha256', raw).hexdigest()}"}

    def announce(self, ticket, entry):
        body = {"timestamp": entry.time.timestamp() * 1000, "issue": self.shape(ticket)}
        if entry is ticket.first:
            yield body | {"webhookEvent": "jira:issue_created", "user": user(entry.user)}
        elif entry.changes:
            yield body | {"webhookEvent": "jira:issue_updated", "user": user(entry.user), "changelog": logged(entry)}
        else:
            # A comment's webhook has only a few of the fields.
            few = {name: body["issue"]["fields"][name] for name in ("summary", "project", "status", "priority")}
            yield body | {
                "webhookEvent": "comment_created",
                "comment": comment(entry),
                "issue": body["issue"] | {"fields": few},
            }

    def shape(self, ticket):
        own = ticket.fields
        fields = own | {
            "status": status(own["status"]),
            "priority": {"name": own["priority"]},
            "assignee": user(own["assignee"]),
        }
        fields |= {"description": ticket.first.text, "reporter": user(CUSTOMER), "creator": user(CUSTOMER)}
        fields |= {
            "created": stamp(ticket.first.time),
            "updated": stamp(ticket.last.time),
            "project": self.project(None),
        }
        return {"key": self.name_of(ticket), "fields": fields}

    @route("GET", f"{API}/search/jql")
    def search(self, request):
        start = datetime.fromtimestamp(int(re.search(r"updated >= (\d+)", request.query["jql"])[1]) / 1000, UTC)
        return {"issues": list(map(self.shape, self.changed_since(start)))}

    @route("GET", f"{API}/issue/([^/]+)")
    def show(self, _, key):
        log = [logged(entry) for entry in self.ticket(key).entries if entry.changes]
        return self.shape(self.ticket(key)) | {"changelog": {"histories": log[::-1], "total": len(log)}}

    @route("GET", f"{API}/issue/([^/]+)/comment")
    def comments(self, request, key):
        every = list(map(comment, self.ticket(key).comments[1:]))
        return {"comments": every[int(request.query["startAt"]) :][:2], "total": len(every)}

    @route("POST", "/rest/servicedeskapi/request/([^/]+)/comment")
    def answer(self, request, key):
        self.comment(self.ticket(key), US, request.body["body"], request.body["public"])

    @route("POST", f"{API}/issue/([^/]+)/comment")
    def remark(self, request, key):
        limit = {name: value for name, value in request.body.items() if name == "visibility"}
        self.comment(self.ticket(key), US, request.body["body"], not limit, **limit)

    @route("PUT", f"{API}/issue/([^/]+)")
    def put(self, request, key):
        ticket, fields = self.ticket(key), dict(request.body["fields"])
        labels = set(ticket.fields["labels"])
        for step in request.body.get("update", {}).get("labels", ()):
            labels = labels | {step["add"]} if "add" in step else labels - {step["remove"]}
        fields |= {"priority": fields["priority"]["name"]} if "priority" in fields else {}
        self.update(ticket, US, **fields, labels=sorted(labels))

    @route("PUT", f"{API}/issue/([^/]+)/assignee")
    def assign(self, request, key):
        known = {f"id-{STAFF}": STAFF, None: None}
        if request.body["accountId"] not in known:
            raise Refusal(404)
        self.update(self.ticket(key), US, assignee=known[request.body["accountId"]])

    @route("GET", f"{API}/issue/([^/]+)/transitions")
    def transitions(self, _, key):
        return {"transitions": [{"id": f"9{id}", "to": status(id)} for id in reversed(STATUSES)]}

    @route("POST", f"{API}/issue/([^/]+)/transitions")
    def move(self, request, key):
        self.update(self.ticket(key), US, status=request.body["transition"]["id"][1:])

    @route("GET", f"{API}/project/HELP")
    def project(self, _):
        return {"key": "HELP", "projectTypeKey": self.project_type}

    @route("GET", f"{API}/(serverInfo|myself|status|priority|field|mypermissions|project/HELP/statuses|user)")
    def lists(self, request, what):
        if what == "user" and request.query["accountId"] != f"id-{STAFF}":
            raise Refusal(404)
        rights = request.query.get("permissions", "").split(",")
        return {
            "serverInfo": {"deploymentType": "Cloud"},
            "myself": user(US),
            "user": user(STAFF),
            "status": list(map(status, STATUSES)),
            "priority": [{"name": name} for name in PRIORITIES],
            "field": [{"id": name} for name in ("labels", "updated", "project", "issuetype")],
            "mypermissions": {"permissions": {right: {"havePermission": True} for right in rights}},
            "project/HELP/statuses": [{"statuses": list(map(status, STATUSES))}],
        }[what]
