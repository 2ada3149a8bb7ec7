import json
from collections import Counter
from datetime import UTC, datetime

from ticketplan import load_policy
from ticketplan.domain.agent_state import Bar, Result
from ticketplan.domain.facts import refresh_facts, view_of
from ticketplan.domain.ticket import FIELD_GROUPS, Ticket


def test_every_field_belongs_to_exactly_one_group():
    assert Counter(name for group in FIELD_GROUPS for name in group.model_fields) == Counter(list(Ticket.model_fields))


def test_every_group_has_its_own_rules_for_an_erasure_and_a_merge():
    assert [group for group in FIELD_GROUPS if not {"after_erasure", "merge"} <= vars(group).keys()] == []


def test_the_stored_keys_are_flat_and_a_newer_release_s_are_carried_along():
    stored = {"source": "shop", "subject": "T-1", "heard": 2, "parked": "why", "ancestors": ["T-0"], "newer": 1}
    assert json.loads(Ticket.model_validate(stored).model_dump_json(exclude_defaults=True)) == stored


def test_a_view_leaves_the_ticket_as_it_is_and_a_refresh_drops_what_is_outdated():
    ticket, now = Ticket(source="shop", subject="T-1"), datetime(2026, 1, 1, tzinfo=UTC)
    policy = load_policy(None).with_requests(())
    ticket.agenda.results["removed"] = Result(fingerprint="old", data={"paid": True})
    ticket.agenda.barred["removed"] = Bar(reason="failed", fingerprint="old")
    before = ticket.model_dump()

    view = view_of(ticket, {}, policy, now)
    assert view.scope["results"] == {}
    assert ticket.model_dump() == before

    assert refresh_facts(ticket, {}, policy, now).values == view.values == ticket.facts
    assert (ticket.agenda.results, ticket.agenda.barred) == ({}, {})
