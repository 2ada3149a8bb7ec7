import pytest

from tests.support.shop import AGENT, changed, created, updated

POLICY = """
version: 1
name: desk
facts:
  assigned: {from: record, expr: ticket.assignee is defined}
goals: [{name: find_someone, want: {assigned: true}}]
actions:
  - {name: assign, needs: {assigned: false}, gives: {assigned: true}, do: {assign: {by: least_load}}}
"""


def hire(bench, **staff):
    for name, flags in staff.items():
        bench.cli("user", "create", name, *flags.split())


def assignees(bench, names):
    return [bench.ticket(name).fields().get("assignee") for name in names]


def open_each(bench, names, **data):
    for name in names:
        bench.work(created(name, "hello", **data))


@pytest.mark.parametrize(("by", "expected"), [("round_robin", "abab"), ("least_load", "bbab")])
def test_round_robin_takes_turns_and_least_load_counts_what_people_hold_already(bench, by, expected):
    bench.publish_policy(changed("least_load", by, POLICY))
    hire(bench, a="--email a@example.test", b="")
    open_each(bench, "XY", assignee="A@example.test")
    open_each(bench, "1234")

    assert assignees(bench, "1234") == list(expected)


def test_tickets_of_one_batch_are_shared_out_and_nobody_gets_more_than_their_capacity(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="--capacity 2", b="--capacity 3")
    bench.work(*(created(name, "hello") for name in "1234567"))

    assert sorted(map(str, assignees(bench, "1234567"))) == ["None", "None", "a", "a", "b", "b", "b"]
    assert [user["tickets"] for user in bench.cli("user", "list", "--json").json] == [2, 3]


def test_skills_come_from_the_ticket_and_one_that_nobody_has_is_handed_off(bench):
    bench.publish_policy(changed("least_load", 'least_load, skills: ["{{ ticket.fields.language }}"]', POLICY))
    hire(bench, a="--skill en", b="--skill DE --skill en")
    for language in ("De", "fr"):
        open_each(bench, [language], fields={"language": language})

    assert (assignees(bench, ["De", "fr"]), bench.ticket("fr").standing) == (["b", None], "handed_off")


def test_the_waiting_line_drains_as_room_comes_free_with_the_urgent_first(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="--capacity 1")
    open_each(bench, "123")
    open_each(bench, "4", priority="urgent")
    assert "Waiting for someone to have room for it" in bench.cli("explain", "2").stdout

    bench.work(updated("1", status="solved", author=AGENT), created("5", "hello"))
    assert assignees(bench, "2345") == [None, None, "a", None]
    bench.cli("user", "update", "a", "--capacity", "2")
    bench.work()
    assert assignees(bench, "2345") == ["a", None, "a", None]
    hire(bench, b="")
    bench.work()
    assert (assignees(bench, "35"), bench.count("places")) == (["b", "b"], 0)
    bench.assert_log_is_sound()


def test_someone_who_is_away_gets_nothing_until_they_are_back(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="")
    bench.cli("user", "update", "a", "--away")
    open_each(bench, "1")
    assert bench.ticket("1").standing == "waiting"

    bench.cli("user", "update", "a", "--back")
    bench.work()
    assert assignees(bench, "1") == ["a"]


def test_a_ticket_that_a_person_picks_up_leaves_the_line_and_one_that_they_unassign_stays_so(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="--capacity 1")
    open_each(bench, "12")
    bench.work(updated("2", assignee="lead", author=AGENT), updated("1", assignee=None, author=AGENT))

    assert (assignees(bench, "12"), bench.count("places")) == ([None, "lead"], 0)


def test_an_assignment_in_shadow_takes_nobodys_room(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="--capacity 1")
    bench.controls.set_mode("shadow")
    open_each(bench, "1")
    bench.controls.set_mode("live")
    open_each(bench, "2")

    assert assignees(bench, "2") == ["a"]


def test_a_dry_run_respects_capacity_and_takes_none_from_live_tickets(bench):
    bench.publish_policy(POLICY)
    hire(bench, a="--capacity 1")
    bench.work(created("1", "hello"), created("2", "hello"), run="a run that is dry")
    open_each(bench, "3")

    assert (assignees(bench, "12").count("a"), assignees(bench, "3")) == (1, ["a"])
