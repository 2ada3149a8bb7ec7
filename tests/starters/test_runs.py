"""The same conversations through `ticketplan run`, with real workers and the example order service."""

import json

import pytest

from tests.starters.expectations import End, order, wordings
from tests.support.shop import write_events
from tests.support.tenant import ticketplan
from ticketplan.policy_files import STARTERS

pytestmark = pytest.mark.timeout(600)
STILL_ASKED = {"thanks_after_a_refund": "confirm", "other_parcel": "confirm", "new_address": "address"}
every_starter = pytest.mark.parametrize("starter", ["refunds", "shop", "help-centre"])


class Desk:
    def __init__(self, starter, service, folder):
        self.starter, self.folder, self.shop = starter, folder, service.server.shop
        self.wordings = [one for one in wordings("wordings.yaml") if one.starter == starter]
        for one in self.wordings:
            self.shop.orders |= {number: order(number, f"{one.name}@example.test") for number in one.orders.values()}
        connections = folder / "connections.yaml"
        connections.write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": str(service.base_url)}}}))
        self.env = {"TICKETPLAN_HOME": folder / "home", "TICKETPLAN_CONNECTIONS": connections}
        self.tickets = {}

    def run(self, *turns):
        events = [event_of(one, turn) for one in self.wordings for turn in turns if turn < len(one.written)]
        if events:
            file = write_events(self.folder / "events.jsonl", *events)
            done = ticketplan("run", file, "--policy", STARTERS / self.starter, "--live", "--json", env=self.env)
            self.tickets |= {one["ticket"]: one for one in done.json}

    def end_of(self, wording):
        ticket = self.tickets[wording.name]
        return End(
            replies=ticket["replies"],
            actions=ticket["actions"],
            requests=[(one["name"], one["status"]) for one in ticket["requests"]],
            asks=next((one["name"] for one in ticket["asks"]), None),
            status=ticket["fields"]["status"],
            team=ticket["fields"].get("team"),
            outcome=ticket["outcome"],
            paid=[one["order"] for one in self.shop.refunds if one["order"] in wording.orders.values()],
            staff_questions=[],
        )


def event_of(wording, turn):
    author = {"role": "customer", "email": f"{wording.name}@example.test", "verified": True}
    return {
        "specversion": "1.0",
        "id": f"{wording.name}-{turn}",
        "source": "shop",
        "type": "ticket.message" if turn else "ticket.created",
        "subject": wording.name,
        "data": wording.messages[turn] | {"author": author} | ({} if turn else {"title": ""}),
    }


def missed(desk, wordings):
    for wording in wordings:
        try:
            wording.check(end := desk.end_of(wording))
        except AssertionError:
            yield wording.name, end


@pytest.fixture
def desk(starter, service, tmp_path):
    return Desk(starter, service, tmp_path)


@every_starter
def test_turn_by_turn_each_conversation_ends_rightly(desk):
    for turn in range(3):
        desk.run(turn)
    assert list(missed(desk, desk.wordings)) == []


@every_starter
def test_in_one_file_they_do_too_but_nothing_answers_a_question_that_was_not_yet_sent(desk):
    desk.run(0, 1, 2)

    early = [one for one in desk.wordings if one.kind in STILL_ASKED]
    assert list(missed(desk, [one for one in desk.wordings if one not in early])) == []
    for one in early:
        end = desk.end_of(one)
        assert (end.asks, end.paid, len(end.replies)) == (STILL_ASKED[one.kind], [], 1), one.name
        assert {status for _, status in end.requests} == {"open"}, one.name


def test_the_sample_tickets_of_refunds_and_their_answers_show_each_way_that_a_request_ends(service, tmp_path):
    env = Desk("refunds", service, tmp_path).env
    folder, tickets = STARTERS / "refunds", {}
    for file in ("tickets.jsonl", "answers.jsonl"):
        done = ticketplan("run", folder / file, "--policy", folder, "--live", "--json", env=env)
        tickets |= {one["ticket"]: one["needs"] or one["requests"][0]["status"] for one in done.json}

    assert [one["order"] for one in service.server.shop.refunds] == ["AB-100001"]
    ends = ["done", ["approval"], ["approval"], "done", "open", "refused", ["hand_off"], ["hand_off"]]
    assert list(tickets.values()) == ends
