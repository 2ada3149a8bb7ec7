"""A backup by pg_dump, work that goes on after it, and a restore that has forgotten that work."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import shop
from tests.support.bench import Bench
from tests.support.remote import Answer
from ticketplan.audit.chain import files
from ticketplan.audit.chain.signer import Signer
from ticketplan.domain.errors import CheckError
from ticketplan.domain.events import parse_event
from ticketplan.service import maintenance
from ticketplan.service.inbox import put
from ticketplan.service.ingestion import Arrival
from ticketplan.store.migrator import migrate

CHECKED = shop.changed("idempotent: true", 'idempotent: true, check: {get: "/refunds/{{ details.order_id }}"}')
WITHOUT_ONCE = shop.changed('once: "refund {{ details.order_id }}"', "once: false")


def ask(ticket, order):
    return shop.created(ticket, f"#refund {order}")


def later(event):
    return event | {"time": (datetime.now(UTC) + timedelta(seconds=1)).isoformat()}


@pytest.fixture
def disaster(postgres, new_database, redis, tag_reader, remote, tmp_path):
    """Refunds one order that was in hand at the backup, and one that was asked for after it. Then restores."""
    migrate(url := new_database())
    lost = ask("lost", "AB-000002")

    def run(program, *arguments):
        subprocess.run([postgres.server.bin / program, *arguments], check=True, capture_output=True)

    def strike(policy):
        bench.publish_policy(policy)
        bench.ingest(ask("in hand", "AB-000001"))
        bench.run_until(lambda: bench.ticket("in hand").agenda.done)
        run("pg_dump", "--format=custom", f"--file={tmp_path}/backup", url)
        bench.work(lost)
        assert remote.refunds == ["AB-000001", "AB-000002"]
        Signer(bench.database, files.private_key(tmp_path / "key"), bench.settings.home / "checkpoints").catch_up(
            bench.name
        )
        bench.database.close()
        run("pg_restore", "--clean", "--single-transaction", f"--dbname={url}", tmp_path / "backup")
        # The sweeper's part.
        bench.sql("UPDATE work SET alive_at = NULL")
        bench.lost = lost
        return bench

    files.create_key(tmp_path / "key")
    with Bench(url, redis.url, tag_reader.url, remote.url, tmp_path) as bench:
        bench.env["TICKETPLAN_SIGNING_KEY"] = tmp_path / "key"
        yield strike


def noted(bench):
    """As the clock does, within seconds."""
    list(maintenance.restores(bench.database).pieces("default"))
    return bench


def test_workers_that_nobody_tells_of_the_restore_repeat_no_refund(disaster, remote):
    bench = disaster(CHECKED)

    bench.work(bench.lost)

    assert len(remote.posts()) == 2
    assert [bench.ticket(name).standing for name in ("in hand", "lost")] == ["done", "done"]


def test_signing_goes_on_by_itself_and_the_lost_records_are_told_of_until_someone_accepts_that(disaster, tmp_path):
    bench = disaster(CHECKED)
    bench.work(bench.lost)
    signer = Signer(bench.database, files.private_key(tmp_path / "key"), bench.settings.home / "checkpoints")

    list(maintenance.checkpoints(signer, 60).pieces(bench.name))

    [verdict] = bench.cli("audit", "verify", "--json", status=1).json
    assert (verdict["unsigned_records"], verdict["problem_count"]) == (0, 1)
    assert f"{bench.name}.lost-" in verdict["problems"][0]["problem"]
    bench.cli("restored", "--over")
    bench.cli("audit", "verify")


def test_after_a_week_a_new_tickets_write_goes_through_with_no_command(disaster, remote):
    bench = disaster(shop.SHOP)
    bench.work()

    bench.uow_factory.ahead = timedelta(days=7, minutes=1)
    bench.work(*shop.now(ask("new", "AB-000003")))

    assert remote.refunds[2:] == ["AB-000003"]
    assert bench.ticket("in hand").standing == "parked"


def test_a_write_with_a_check_is_still_looked_for_when_a_lost_tickets_order_comes_up_weeks_later(disaster, remote):
    bench = disaster(CHECKED)
    bench.work()

    bench.uow_factory.ahead = timedelta(days=30)
    bench.work(later(ask("asked again", "AB-000002")))

    assert (bench.ticket("asked again").standing, len(remote.posts())) == ("done", 2)


def test_writes_that_can_be_checked_are_looked_for_and_only_the_missing_one_is_made(disaster, remote):
    bench = disaster(CHECKED)

    [told] = bench.cli("restored", "--json").json
    bench.work(bench.lost, later(ask("asked again", "AB-000002")), ask("never worked", "AB-000003"))

    assert remote.refunds == ["AB-000001", "AB-000002", "AB-000003"]
    replies = [reply for name in ("in hand", "lost", "never worked") for reply in bench.replies(name)]
    assert replies == [f"We have refunded order {order}." for order in remote.refunds]
    assert ".until-" in told["checkpoints_moved_to"]
    bench.cli("audit", "checkpoint")
    bench.cli("audit", "verify")
    bench.assert_log_is_sound()


@pytest.mark.parametrize("answer", [Answer(403), Answer(200, {"error": "busy"})])
def test_a_check_that_gets_no_clear_answer_is_not_taken_for_a_missing_write(disaster, remote, answer):
    bench = noted(disaster(CHECKED.replace('}}"}}}', '}}", found: result.order}}}')))
    remote.fault = lambda request: answer if request.path.startswith("/refunds/") else None

    bench.work()

    assert (bench.ticket("in hand").standing, len(remote.posts())) == ("parked", 2)


def test_a_step_from_before_the_restore_is_still_looked_for_if_it_goes_on_after_catching_up(disaster, remote):
    bench = noted(disaster(CHECKED))
    bench.controls.pause()
    bench.work()

    bench.controls.note_caught_up()
    bench.controls.resume()
    bench.work()

    assert (bench.ticket("in hand").standing, len(remote.posts())) == ("done", 2)


def test_a_tenant_that_is_made_again_after_the_restore_is_guarded_too(disaster):
    bench = noted(disaster(CHECKED))

    bench.cli("tenant", "create", "forgotten")

    assert "checked against the restore" in bench.cli("status", "--tenant", "forgotten").stdout


def test_writes_that_cannot_be_checked_wait_for_a_person_although_they_are_idempotent(disaster, remote):
    bench = noted(disaster(shop.SHOP))

    bench.work(bench.lost, later(ask("new", "AB-000003")))

    assert {bench.ticket(name).standing for name in ("in hand", "lost", "new")} == {"parked"}
    with pytest.raises(CheckError, match="cannot be checked"):
        bench.staff("lead", "lost").retry_parked()
    bench.staff("lead", "lost").resolve_parked(done=True)
    bench.staff("lead", "new").resolve_parked(done=False)
    bench.cli("restored", "--over")
    bench.work(later(ask("after", "AB-000004")), later(ask("asked again", "AB-000002")))
    assert sorted(remote.refunds) == [f"AB-00000{n}" for n in (1, 2, 3, 4)]
    assert bench.ticket("in hand").standing == "parked"


def test_only_a_ticket_that_says_it_is_newer_than_the_restore_goes_straight_through(disaster, remote):
    bench = noted(disaster(WITHOUT_ONCE))
    undated, listed = (shop.raw(one) for one in shop.now(bench.lost, ask("listed", "AB-000002")))

    put(bench.uow_factory, bench.name, [Arrival(parse_event(listed), listed)])
    bench.work(undated, later(ask("new", "AB-000003")))

    assert remote.refunds[2:] == ["AB-000003"]
    assert {bench.ticket(name).standing for name in ("lost", "listed")} == {"parked"}
