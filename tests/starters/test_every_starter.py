"""What holds for all the starters, and `policy init`, which copies them."""

import pytest

from tests.starters.playing import RELEASED_REFUNDS
from tests.support.tenant import ticketplan
from ticketplan.cli.policy_init import PURPOSES, init
from ticketplan.cli.policy_test import verdicts
from ticketplan.connection_file import load_connections
from ticketplan.planner.proofs.policy_check import check
from ticketplan.policy_files import STARTERS, load_policy, load_to_run
from ticketplan.settings import Settings

# Each dead end must have one of these among its causes. They are the cases that a starter leaves to people.
LEFT_TO_PEOPLE = {
    "shop": [{"intent": "other"}],
    "refunds": [],
    "it-desk": [],
    "alerts": [],
    "help-centre": [{"need": "case"}, {"has_had_an_answer": True}],
}

every_starter = pytest.mark.parametrize("starter", PURPOSES)


def test_init_offers_every_starter_that_there_is():
    listed = ticketplan("policy", "init", "--list", "--json").json
    assert {one["starter"] for one in listed} == {file.parent.name for file in STARTERS.glob("*/policy.yaml")}


def test_a_misspelt_starter_gets_the_nearest_name_and_writes_nothing(tmp_path):
    refusal = ticketplan("policy", "init", "--starter", "itdesk", cwd=tmp_path, status=2).stderr
    assert "Did you mean 'it-desk'?" in refusal
    assert list(tmp_path.iterdir()) == []


@every_starter
def test_a_starter_is_proved_uses_every_action_and_has_only_the_dead_ends_that_are_meant(starter):
    report = check(load_to_run(STARTERS / starter))
    assert report.proved and report.complete and report.unused_actions == report.missing_data == ()
    for dead_end in report.dead_ends:
        assert any(meant.items() <= dead_end.facts.items() for meant in LEFT_TO_PEOPLE[starter]), dead_end.words


@every_starter
def test_policy_check_has_no_warning_for_a_starter(starter):
    [report] = ticketplan("policy", "check", STARTERS / starter, "--json").json
    assert report["warnings"] == report["untranslated"] == []


def test_a_reworded_reply_is_listed_as_untranslated_and_its_old_translations_are_not_used(tmp_path):
    init(tmp_path, starter="shop")
    file = tmp_path / "policy.yaml"
    file.write_text(file.read_text().replace("Which order should we look at?", "Which order is it?"))

    [report] = ticketplan("policy", "check", tmp_path, "--json").json
    assert len(report["untranslated"]) == 1
    assert isinstance(load_policy(tmp_path).action("ask_for_order_id").arguments["text"], str)


@every_starter
def test_a_copy_of_a_starter_passes_its_scenarios_and_has_the_connections_that_it_calls(starter, tmp_path, capsys):
    init(tmp_path, starter=starter.upper())
    policy = load_policy(tmp_path)
    assert policy.name == starter

    results = list(verdicts(policy, [tmp_path / "scenarios.yaml"]))
    assert len(results) >= (5 if starter == "help-centre" else 11)
    assert [verdict for verdict in results if not verdict.passed] == []

    file = tmp_path / "connections.yaml"
    connections = load_connections(Settings(home=tmp_path)).connections
    assert set(connections) == {
        action.arguments.get("connection") for action in policy.actions if action.kind in ("http", "notify")
    }
    assert ("TICKETPLAN_CONNECTIONS" in capsys.readouterr().out) == file.exists()


def test_the_refunds_starter_from_before_requests_still_passes_its_scenarios():
    results = list(verdicts(load_to_run(RELEASED_REFUNDS), [RELEASED_REFUNDS / "scenarios.yaml"]))
    assert len(results) > 30 and [verdict for verdict in results if not verdict.passed] == []
