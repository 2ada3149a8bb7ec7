"""`explain`, on tickets that the roles worked on real Postgres and Redis."""

import json
import sys

import pytest

from tests.support import shop
from ticketplan.actions.registry import installed_kinds
from ticketplan.cli.main import main
from ticketplan.cli.output import console
from ticketplan.domain.keys import key_of
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.evaluation.scenarios.stage import Stage


@pytest.fixture
def explain(bench, capsys, monkeypatch):
    """In this process, since a new one for each question would take most of the time."""
    for name, value in (bench.env | {"COLUMNS": 80}).items():
        monkeypatch.setenv(name, str(value))

    def ask(*arguments, status=0):
        console.cache_clear()
        monkeypatch.setattr(sys, "argv", ["ticketplan", "explain", *arguments])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        assert ended.value.code == status, err
        assert "--json" in arguments or all(len(line) <= 80 for line in out.splitlines()), out
        return (
            [json.loads(line) for line in out.splitlines()] if "--json" in arguments else " ".join((out + err).split())
        )

    yield ask
    console.cache_clear()


def play(bench, *turns, policy=shop.SHOP):
    """Stores a scenario's records, for readings and answers that the bench's stand-ins do not give."""
    bench.publish_policy(policy)
    stage = Stage(Playbook(shop.policy(policy), installed_kinds()))
    bench.work(shop.updated("T-1", title="Help"))
    for turn in turns:
        stage.play(Turn.model_validate(turn))
        with bench.uow_factory.begin(bench.name) as uow:
            [ctx] = uow.open([key_of("shop", "T-1")]).values()
            for entry in stage.happened.entries:
                ctx.record(entry)


def test_it_gives_the_goals_the_origin_of_each_fact_and_the_plan_that_lost(bench, explain):
    bench.publish_policy(shop.changed("actions:\n", "actions:\n  - {name: phone, gives: {tracked: true}, cost: 3}\n"))
    bench.work(shop.created("T-1", "#delivery AB-123456"))
    [told] = explain("T-1", "--json")
    assert {goal["goal"]: goal["state"] for goal in told["goals"]} == {
        "escalate": "inactive",
        "settle_refund": "inactive",
        "track": "planned",
    }
    origins = {
        name: told["facts"][name]["origin"] for name in ("intent", "has_order_id", "tier", "order_is_theirs", "noted")
    }
    assert list(origins.values()) == ["model", "record", "default", "unknown", "agent"]
    shown = explain("T-1")
    assert "The goal 'track' is active because intent is delivery." in shown
    assert "intent delivery model, confidence" in shown
    assert "Without 'send_tracking', the best plan is 'phone', which costs 3." in shown


def test_the_decision_that_made_the_plan_comes_first_and_the_hand_off_is_explained(bench, explain):
    bench.work(shop.created("T-1", "#delivery"))
    bench.work(shop.message("T-1", "#angry #refund"))
    assert [(one["decision"], one["main"], one["hand_off"]) for one in explain("T-1", "--json")] == [
        (2, True, None),
        (1, False, None),
        (3, False, "unmet_goal"),
    ]
    shown = explain("T-1")
    assert "Handed to a person at decision 3: a goal cannot be reached." in shown
    assert "could not be reached while has_order_id is false" in shown
    assert "1. When the ticket was opened: planned send_tracking." in shown
    assert "Decision 3 of 3, after note_why was done" in explain("T-1", "--decision", "3")
    assert "T-1 has 3 decisions" in explain("T-1", "--decision", "4", status=2)


def test_it_uses_the_decisions_own_policy_and_needs_no_text(bench, explain):
    bench.work(shop.created("T-1", "#delivery"))
    before = explain("T-1", "--json")
    bench.publish_policy(shop.SHOP.replace("send_tracking", "send_link"))
    bench.cli("audit", "erase", "T-1")
    assert "#delivery" not in "".join(bench.export())
    assert explain("T-1", "--json") == before
    assert "in the policy that handled this ticket" in explain("T-1", "--why-not", "send_link", status=2)


def test_a_sticky_fact_is_marked_as_coming_from_an_earlier_message(bench, explain):
    bench.work(shop.created("T-1", "#delivery"))
    bench.work(shop.message("T-1", "Well?"))
    assert "kept from an earlier message" in explain("T-1")
    assert "kept from an earlier message" not in explain("T-1", "--decision", "1")


def test_why_not_names_the_blocking_facts_and_the_smallest_change(bench, explain):
    bench.work(shop.created("T-1", "#refund"))
    bench.work(shop.created("T-2", "#delivery"))
    [answer] = explain("T-1", "--why-not", "look_up_order", "--json")
    assert (answer["ran"], answer["blocked_by"], answer["change"]) == (False, ["has_order_id"], {"has_order_id": True})
    assert "It would be in the plan if angry were true." in explain("T-2", "--why-not", "escalate")
    assert "'send_tracking' did run." in explain("T-2", "--why-not", "send_tracking")
    assert "Did you mean 'refund'?" in explain("T-1", "--why-not", "refnd", status=2)


def test_why_not_chooses_the_turn_that_came_closest(bench, explain):
    bench.publish_policy(shop.changed("when: {angry: true}", "when: {angry: true, has_order_id: true}"))
    bench.work(shop.created("T-1", "#delivery AB-123456"))
    bench.work(shop.message("T-1", "#delivery AB-123456 or CD-654321"))
    [answer] = explain("T-1", "--why-not", "escalate", "--json")
    assert (answer["decision"], answer["change"]) == (1, {"angry": True})


def test_why_not_tells_of_a_step_that_was_planned_and_then_refused(bench, explain):
    calls = {"look_up_order": {"result": {"email": shop.EMAIL}}, "refund": "refused"}
    play(bench, {"message": "AB-123456", "facts": {"intent": "refund"}, "author": {"verified": True}, "calls": calls})
    shown = explain("T-1", "--why-not", "refund")
    assert "Decision 1 planned 'refund', and it was refused." in shown
    assert "It would be in the plan if it were not barred." in shown
    assert "planned again before its turn came" in explain("T-1", "--why-not", "confirm_refund")


def test_a_doubt_is_shown_with_its_plausible_values(bench, explain):
    play(bench, {"message": "Hm", "facts": {"angry": True, "intent": ["delivery", "other"]}})
    shown = explain("T-1")
    assert "model, confidence 50%; unsure between delivery and other" in shown
    assert "Only escalate → note_why went ahead" in shown
    assert "unsure whether intent is delivery or other" in explain("T-1", "--why-not", "send_tracking")


def test_a_ticket_with_no_decision_says_why(bench, explain):
    bench.work(shop.created("T-1", "#rubbish"))
    assert "Handed to a person: the text could not be read." in explain("T-1")
    assert explain("T-1", "--json")[0]["decision"] is None
    assert "there is no plan to ask about" in explain("T-1", "--why-not", "refund", status=2)
    assert "has no ticket 'T-9'" in explain("T-9", status=2)
