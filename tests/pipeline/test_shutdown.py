"""SIGTERM ends a worker, whatever it waits for."""

import fcntl
import os
import struct
import termios
from contextlib import contextmanager
from pathlib import Path
from subprocess import TimeoutExpired
from unittest.mock import patch

import psutil
import pytest

from tests.support.deployment import Gate
from tests.support.shop import REFUND, changed, created
from tests.support.waiting import wait_until
from ticketplan.domain.jobs import Queue
from ticketplan.supervisor import Role


@contextmanager
def frozen(processes):
    for process in processes:
        process.suspend()
    try:
        yield
    finally:
        for process in processes:
            process.resume()


@contextmanager
def impatient(deployment, role):
    """A worker that counts as stuck after two seconds."""
    deployment.kill(role)
    with patch.dict(deployment.env, TICKETPLAN_STUCK_AFTER="2"):
        deployment.start(role)
    try:
        yield deployment.workers[role]
    finally:
        deployment.kill(role)


def unread_pipes(parent):
    """How many of its pipes hold a message. Each child has one of its own to read from."""
    found = set()
    for path in filter(Path.is_fifo, Path(f"/proc/{parent.pid}/fd").iterdir()):
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as pipe:
            if struct.unpack("i", fcntl.ioctl(pipe, termios.FIONREAD, bytes(4)))[0] > 4:
                found.add(path.readlink())
    return len(found)


def test_every_role_ends_cleanly_on_sigterm(deployment):
    deployment.revive()
    for role in Role:
        deployment.workers[role].terminate()

    assert {role: deployment.workers[role].wait(60) for role in Role} == dict.fromkeys(Role, 0)


@pytest.mark.parametrize("role", [Role.NLP, Role.EFFECTS])
def test_a_worker_ends_at_once_after_a_task_that_its_child_had_not_yet_begun_at_sigterm(deployment, role):
    tenant, worker = deployment.tenant(), deployment.workers[role]
    parent = psutil.Process(worker.pid)
    tenant.send(created("first", "#refund AB-000001"))
    deployment.at_rest(tenant, 1)
    with frozen(parent.children()):
        tenant.send(created("T", "#refund AB-123456"))
        wait_until(lambda: unread_pipes(parent), what="a task in a child's pipe")
        worker.terminate()
        wait_until(lambda: unread_pipes(parent) >= len(parent.children()), what="each child to be told to end")

    assert worker.wait(20) == 0
    deployment.at_rest(tenant, 2)
    assert list(deployment.remote.refunds) == ["AB-000001", "AB-123456"]


def test_every_role_ends_cleanly_while_the_broker_says_nothing(deployment):
    deployment.revive()
    with frozen(deployment.broker_server.processes()):
        for role in Role:
            deployment.workers[role].terminate()

        import subprocess
        import time

        t = time.time()
        left = set(Role)
        d = 0  # TMP
        while left and time.time() - t < 60:  # TMP
            if time.time() - t > 12 and not d:
                d = 1
                [
                    subprocess.run(
                        f"/tmp/steady-spy/bin/py-spy dump -p {deployment.workers[r].pid} | head -24", shell=True
                    )
                    for r in left
                ]  # TMP
            for r in list(left):  # TMP
                if deployment.workers[r].poll() is not None:
                    left.remove(r)
                    print(r, time.time() - t)  # TMP
            time.sleep(0.2)  # TMP
        assert {role: deployment.workers[role].wait(60) for role in Role} == dict.fromkeys(Role, 0)


@pytest.mark.parametrize("deployment", ["redis"], indirect=True)
def test_a_worker_that_is_stuck_in_the_database_ends_all_the_same_and_says_where(deployment):
    tenant = deployment.tenant()
    with impatient(deployment, Role.DECIDE) as worker, deployment.admin() as admin, admin.transaction():
        with deployment.paused(Role.DECIDE):
            tenant.send(created("T", "#refund AB-123456"))
            wait_until(lambda: deployment.broker.depth(Queue.DECIDE), what="the reading")
            admin.execute("LOCK ticketplan.audit_records IN SHARE MODE")
        wait_until(lambda: admin.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount, what="its write")
        worker.terminate()

        assert worker.wait(20) == 1
    assert "unit_of_work.py" in deployment.log(Role.DECIDE).rpartition("Timeout (")[2]
    deployment.at_rest(tenant, 1)
    assert list(deployment.remote.refunds) == ["AB-123456"]


@pytest.mark.parametrize("deployment", ["redis"], indirect=True)
def test_a_call_within_its_timeout_is_not_cut_off_for_being_slow(deployment):
    tenant, gate = deployment.tenant(changed("timeout: 2s", "timeout: 60s")), Gate()
    deployment.remote.fault = lambda request: request.method == "POST" and gate.hold()
    with impatient(deployment, Role.EFFECTS) as worker:
        tenant.send(created("T", "#refund AB-123456"))
        wait_until(gate.reached.is_set)
        worker.terminate()
        with pytest.raises(TimeoutExpired):
            worker.wait(4)
        gate.open()

        assert worker.wait(20) == 0
    deployment.at_rest(tenant, 1)
    assert tenant.outcomes("T") == [(step, "done") for step in REFUND]
