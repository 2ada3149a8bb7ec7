"""A worker that freezes, and an event of which ingest dies."""

import os
import signal

from tests.support import shop
from tests.support.waiting import wait_until
from ticketplan.supervisor import Role

TRAP = """
CREATE FUNCTION hang() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(60); RETURN NEW; END';
CREATE TRIGGER hang BEFORE INSERT ON ticketplan.tickets FOR EACH ROW
WHEN (NEW.subject = 'deadly') EXECUTE FUNCTION hang()
"""
TRAPPED = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


def refunds(count):
    return [shop.created(f"T{number}", f"#refund AB-{number:06}") for number in range(count)]


def test_an_event_that_kills_ingest_is_quarantined_and_its_neighbours_go_on(deployment):
    tenant, (before, after), deaths = deployment.tenant(), refunds(2), []

    def kill_if_trapped():
        for (pid,) in admin.execute(TRAPPED).fetchall():
            deployment.kill(Role.INGEST)
            deaths.append(admin.execute("SELECT pg_terminate_backend(%s, 10000)", [pid]))
            deployment.revive()
        return tenant.count("quarantine")

    with deployment.admin() as admin:
        admin.execute(TRAP)
        tenant.send(before, shop.created("deadly", "Hello"), after)
        wait_until(kill_if_trapped, 120, "the quarantine")
        deployment.at_rest(tenant, 2)
        admin.execute("DROP FUNCTION hang CASCADE")

    [(key, reason)] = tenant.sql("SELECT id::text, reason FROM quarantine")
    assert (len(deaths), "ingest died" in reason, len(deployment.remote.refunds)) == (4, True, 2)
    tenant.cli("parked", "retry", key)
    deployment.at_rest(tenant, 3)


def test_what_frozen_workers_hold_goes_to_the_others_and_they_go_on_when_they_thaw(deployment):
    tenant, roles = deployment.tenant(), [role for role in Role if role != Role.CLOCK]
    first, *rest, last = refunds(12)
    tenant.send(first)
    deployment.at_rest(tenant, 1)
    frozen = {role: deployment.workers.pop(role) for role in roles}
    try:
        for worker in frozen.values():
            os.killpg(worker.pid, signal.SIGSTOP)
        tenant.send(*rest)

        wait_until(lambda: tenant.cli("status", "--json").json[0]["backlog"]["events"]["waiting"] == 10, 20, "status")
        deployment.at_rest(tenant, 11)
    finally:
        for role, worker in frozen.items():
            if role in deployment.workers:
                deployment.kill(role)
            deployment.workers[role] = worker
            os.killpg(worker.pid, signal.SIGCONT)
    tenant.send(last)
    deployment.at_rest(tenant, 12)

    assert len(deployment.remote.posts()) == 12
    assert {role: deployment.workers[role] for role in roles} == frozen
