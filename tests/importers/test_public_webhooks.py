"""Every public webhook body is read as what it says, or ignored on purpose."""

import json

import pytest

from tests.support.shared_data import shared_file
from ticketplan.importers.files import ReadOptions, read_file
from ticketplan.text.markup import from_adf

IGNORED = []
# For each event: its type, its author's role, and what else it must say.
EXPECTED = {
    "alertmanager/alert": [("created", "system", {"priority": "urgent"})] * 2,
    "alertmanager/single_alert_resolved": [("created", "system", {}), ("updated", "system", {"status": "solved"})],
    "chatwoot/message_created.outgoing": [("message", "agent", {"body": "Hi there!", "public": True})],
    "freshdesk/priority_changed": [("updated", "agent", {"priority": "low", "status": "solved"})],
    "freshdesk/public_note": IGNORED,
    "freshdesk/status_changed": [("updated", "agent", {"status": "pending"})],
    "freshdesk/ticket_created": [("created", "customer", {"body": "Test ticket description ☃.", "priority": "high"})],
    "github/issue_comment.created": [("message", "agent", {"public": True})],
    "github/issue_comment.deleted": IGNORED,
    "github/issue_comment.edited": IGNORED,
    "github/issues.assigned": [("updated", "agent", {"assignee": "Codertocat"})],
    "github/issues.deleted": [("updated", "agent", {"status": "closed"})],
    "github/issues.edited": [("updated", "agent", {"title": "Spelling error in the README file"})],
    "github/issues.labeled": [("updated", "agent", {"tags": ["bug"]})],
    "github/issues.opened": [("created", "customer", {"title": "Spelling error in the README file"})],
    "github/issues.opened.with-empty-body": [("created", "customer", {"body": ""})],
    "github/issues.reopened": [("updated", "agent", {"status": "open"})],
    "github/issues.transferred": [("merged", None, {"into": "codertocat/hello-world#1"})],
    "github/ping": IGNORED,
    "jira/cloud-comment-created": [("message", "agent", {"body": "Added a comment"})],
    "jira/cloud-comment-created-mention-user": [("message", "agent", {"public": True})],
    "jira/cloud-comment-updated": IGNORED,
    "jira/cloud-issue-created-many-fields": [("created", "customer", {"body": "The good description"})],
    "jira/issue-comment-created-indentation": [("message", "customer", {"public": True})],
    "jira/issue-created": [("created", "customer", {"priority": "high"})],
    "jira/issue-created-no-description": [("created", "customer", {"body": ""})],
    "jira/issue-deleted": [("updated", "agent", {"status": "closed"})],
    "jira/issue-updated-assigned": [("updated", "agent", {"assignee": "5c5f880629be9642ba529340"})],
    "jira/issue-updated-edited": IGNORED,
    "jira/issue-updated-labels": [("updated", "agent", {"tags": ["sad", "test-label"]})],
    "jira/issue-updated-raised-priority": [("updated", "agent", {"priority": "high"})],
    "jira/issue-updated-reopened": [("updated", "agent", {"status": "new"})],
    "jira/issue-updated-resolved": [("updated", "agent", {"status": "solved"})],
    "jira/server-comment-created": IGNORED,
    "jira/server-issue-updated-commented-2": [("message", "agent", {"public": True})],
    **{f"request-tracker/webhook_{number:02}": IGNORED for number in range(1, 12)},
    "zammad/default_payload": [
        ("created", "customer", {"body": "This is a simple Webhook Test."}),
        ("updated", "agent", {}),
    ],
    "zendesk/ticket.comment_added.abridged": [("message", "customer", {"public": False})],
    "zendesk/ticket.created": [("created", "customer", {"priority": "low"})],
    "zendesk/ticket.priority_changed.abridged": [("updated", None, {"priority": "urgent"})],
    "zendesk/ticket.status_changed.abridged": [("updated", None, {"status": "open"})],
}


def test_no_body_is_left_out():
    folder = shared_file("webhooks")
    bodies = {f"{path.parent.name}/{path.stem}" for path in folder.glob("*/*.json") if not path.name.startswith("api_")}
    assert bodies == EXPECTED.keys()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_body_is_read_alike_whether_or_not_its_source_is_named(name):
    path, remarks = shared_file(f"webhooks/{name}.json"), []
    events = list(read_file(path, ReadOptions(remark=remarks.append)))
    assert events == list(read_file(path, ReadOptions(source=name.partition("/")[0].title())))
    assert len(remarks) == (not events)

    for event, (kind, role, said) in zip(events, EXPECTED[name], strict=True):
        data = event.data.model_dump()
        assert (event.type, event.data.author and event.data.author.role) == (f"ticket.{kind}", role)
        assert {key: data[key] for key in said} == said


@pytest.mark.parametrize("name", ["document", "rest-v3-issue"])
def test_no_text_of_an_atlassian_document_is_lost(name):
    texts, documents = [], []

    def note(node):
        texts.extend([node["text"]] if node.get("type") == "text" else [])
        documents.extend([node] if node.get("type") == "doc" else [])
        return node

    json.loads(shared_file(f"webhooks/jira/adf/{name}.json").read_bytes(), object_hook=note)
    plain = "".join("".join(map(from_adf, documents)).split())
    assert texts and all("".join(text.split()) in plain for text in texts)
