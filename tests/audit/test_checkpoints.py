import json
import shutil
import stat
import subprocess
import threading
from datetime import UTC, datetime

import psycopg
import pytest

from tests.support import servers
from tests.support.bench import Bench
from tests.support.logs import (
    ASK,
    NO_SERVERS,
    Notary,
    as_superuser,
    forged,
    parsed,
    rehashed,
    rewrite_in_database,
    told,
    written,
)
from tests.support.shop import created, message, write_events
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from ticketplan.audit.chain import files
from ticketplan.audit.chain.signatures import PrivateKey
from ticketplan.audit.chain.signer import Signed, Signer
from ticketplan.audit.chain.verification import verify
from ticketplan.audit.records.entries import Entry, append
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.keys import key_of
from ticketplan.service import maintenance
from ticketplan.store import tickets
from ticketplan.store.database import Database


@pytest.fixture
def notary(bench, tmp_path):
    return Notary(bench, tmp_path)


@pytest.fixture
def signed(bench, notary):
    """The parsed export of three tickets, each in a checkpoint of its own."""
    for subject in "ABC":
        bench.work(created(subject, ASK if subject == "A" else "#delivery"))
        notary.sign()
    return parsed(bench.export())


def calmer(line):
    if line.get("ticket") == "A" and line["kind"] == "extraction":
        line["data"]["model"] = "another"
    return line


def without(lines, *, ticket=None, checkpoints=()):
    return [line for line in lines if line.get("ticket", "") != ticket and line.get("number") not in checkpoints]


def note(transaction, subject):
    tickets.create(transaction, [("shop", subject)])
    [locked] = tickets.lock(transaction, [key_of("shop", subject)])
    append(locked, transaction.tenant, Entry("parked", {"reason": "a test"}), datetime.now(UTC))
    tickets.save(transaction, [locked])


def test_each_checkpoint_holds_only_the_heads_that_changed(bench, notary, signed):
    checkpoints = [line for line in signed if line["kind"] == "checkpoint"]

    assert [[head["ticket"] for head in line["heads"]] for line in checkpoints] == [["A"], ["B"], ["C"]]
    assert [line["prev"] for line in checkpoints] == [None, *(line["hash"] for line in checkpoints[:2])]
    assert [json.loads(path.read_text()) for path in notary.copies()] == checkpoints
    assert notary.sign().checkpoints == 0
    result = notary.verify()
    assert (told(result), result.coverage.checkpoints, result.coverage.unsigned_records) == ([], 3, 0)


@pytest.mark.parametrize(
    ("attack", "problem"),
    [
        (lambda lines: without(lines, ticket="A"), "this ticket was removed"),
        (lambda lines: [line for line in lines if line.get("ticket") != "A" or line["seq"] < 4], "is missing"),
        (lambda lines: list(map(calmer, lines)), "the chain was rewritten"),
    ],
    ids=["removed ticket", "cut tail", "rewritten chain"],
)
def test_a_forgery_with_every_hash_recomputed_is_exposed(notary, signed, attack, problem):
    doctored = attack(signed)
    stripped = forged(without(doctored, checkpoints=(1, 2, 3)))

    assert told(verify(stripped)) == []
    for result in (notary.verify(forged(doctored), outside=False), notary.verify(stripped)):
        assert [ticket for ticket, said in told(result) if problem in said] == ["A"]


def test_a_checkpoint_changed_to_match_a_forgery_fails_its_signature(notary, signed):
    lines = without(signed, ticket="C")
    lines[-2] = rehashed(lines[-2] | {"heads": []})

    assert told(verify(forged(lines))) == []
    assert told(notary.verify(forged(lines), outside=False)) == [
        (None, "checkpoint 3 is forged: its signature does not match")
    ]


def test_missing_and_reordered_checkpoints_are_named(notary, signed):
    gap = notary.verify(forged(without(signed, ticket="B", checkpoints=[2])), outside=False)
    swapped = notary.verify(forged([*signed[:-3], signed[-2], signed[-3], signed[-1]]), outside=False)
    notary.copies()[1].unlink()

    assert (None, "checkpoint 2 is missing or moved") in told(gap)
    assert (None, "checkpoint 2 is out of order or repeated") in told(swapped)
    assert "checkpoint 2 is missing" in str(told(notary.verify()))


def test_only_the_outside_copy_exposes_a_cut_that_took_the_newest_checkpoint(notary, signed, tmp_path):
    cut = forged(without(signed, ticket="C", checkpoints=[3]))
    newest_alone = files.outside_checkpoints(notary.copies()[-1], "")

    blind = notary.verify(cut, outside=False)

    assert (told(blind), blind.coverage.signed_until) == ([], signed[-3]["time"])
    assert [ticket for ticket, _ in told(verify(cut, [notary.key.public_key()], newest_alone))] == ["C"]


def test_an_old_export_raises_no_alarm_and_says_what_it_covers(bench, notary, signed, tmp_path):
    old = written(tmp_path / "old.jsonl", bench.export())
    bench.work(created("D", "#delivery"), message("A", "thanks"))
    notary.sign()
    check = "audit", "verify", old, "--public-key", notary.public_file, "--checkpoints", notary.folder

    [result] = ticketplan(*check, "--json", env=NO_SERVERS).json
    said = ticketplan(*check, env=NO_SERVERS).stdout

    assert (result["ok"], result["later_checkpoints"], result["later_tickets"]) == (True, 1, 2)
    assert result["signed_until"] == signed[-2]["time"]
    assert f"signed up to {signed[-2]['time'][:19].replace('T', ' ')}" in said and "not the current log" in said


def test_a_cut_log_passed_off_as_an_old_one_shows(notary, signed):
    long_ago = {"time": "2020-01-01T00:00:00.000000Z"}

    tail = notary.verify(forged(without(signed, ticket="C", checkpoints=[3]), **long_ago))
    middle = notary.verify(forged(without(signed, ticket="B", checkpoints=[2, 3]), **long_ago))

    assert (told(tail), tail.coverage.later_tickets, tail.coverage.signed_until) == ([], 1, signed[-3]["time"])
    assert [ticket for ticket, _ in told(middle)] == ["B"]


def test_records_after_the_last_checkpoint_are_counted_as_unsigned(bench, notary, signed):
    bench.work(created("D", "#delivery"))

    assert notary.verify().coverage.unsigned_records == len(bench.records("D"))


def test_a_wrong_key_fails_and_a_new_key_carries_on(bench, notary, signed):
    new = PrivateKey.generate()
    assert "was signed by the key" in str(told(verify(bench.export(), [new.public_key()])))

    bench.work(created("D", "#delivery"))
    Signer(bench.database, new, notary.folder).catch_up(bench.name)

    both = verify(bench.export(), [new.public_key(), notary.key.public_key()])
    assert (told(both), both.coverage.checkpoints) == ([], 4)


def test_a_key_check_with_no_checkpoints_is_not_ok(bench, notary, tmp_path):
    bench.work(created("A", "#delivery"))
    export = written(tmp_path / "log", bench.export())

    [result] = bench.cli("audit", "verify", export, "--public-key", notary.public_file, "--json", status=1).json

    assert not result["ok"] and "no checkpoint" in result["problems"][0]["problem"]
    keyless = {"env": {"TICKETPLAN_SIGNING_KEY": ""}, "status": 2}
    assert "--public-key" in bench.cli("audit", "verify", export, "--checkpoints", tmp_path, **keyless).stderr


def test_a_rewritten_chain_is_not_signed_over_and_stays_exposed(bench, notary, signed, database_url):
    rewrite_in_database(database_url, bench, "A", calmer)
    bench.work(message("A", "thanks"), message("B", "#delivery"))

    result = notary.sign()

    assert (result.refused, result.heads) == ({key_of("shop", "A")}, 1)
    # Emptying the signer's notes gets the chain signed, and the first checkpoint still contradicts it.
    for table in ("signed_heads", "checkpoint_cursors"):
        as_superuser(database_url, f"DELETE FROM {table} WHERE tenant_id = %s", [bench.name])
    assert not notary.sign().refused
    [found] = bench.cli("audit", "verify", "--json", status=1).json[0]["problems"]
    assert found["ticket"] == "A" and "not what checkpoint 1" in found["problem"]


def test_a_database_that_lost_its_newest_checkpoint_is_exposed_and_not_signed(bench, notary, signed, database_url):
    as_superuser(database_url, "DELETE FROM checkpoints WHERE tenant_id = %s AND number = 3", [bench.name])
    bench.work(created("D", "#delivery"))
    before = [path.read_bytes() for path in notary.copies()]

    with pytest.raises(CheckError, match="holds checkpoints that the database does not"):
        notary.sign()

    assert [path.read_bytes() for path in notary.copies()] == before
    assert "was removed from the log" in str(told(notary.verify()))


def test_a_transaction_that_commits_late_is_neither_skipped_nor_waited_for(bench, notary, database_url):
    slow = Database(database_url)
    with slow.transaction(bench.name) as transaction:
        note(transaction, "late")
        for subject in ("first", "second"):
            bench.work(created(subject, "#delivery"))
            assert notary.sign().heads == 1
    slow.close()

    assert notary.sign().heads == 1
    assert notary.verify().coverage.unsigned_records == 0


def test_two_signers_and_a_writer_leave_one_unbroken_series(bench, tmp_path):
    notary = Notary(bench, tmp_path, piece=3)
    done, failures = threading.Event(), []

    def keep_signing():
        try:
            while not done.is_set():
                assert not notary.sign().refused
        except Exception as error:
            failures.append(error)

    signers = [threading.Thread(target=keep_signing) for _ in range(2)]
    for signer in signers:
        signer.start()
    for number in range(40):
        with bench.transaction() as transaction:
            note(transaction, f"T{number % 7}")
    done.set()
    for signer in signers:
        signer.join()
    notary.sign()

    result = notary.verify()
    assert (failures, told(result), result.coverage.unsigned_records) == ([], [], 0)
    assert max(len(json.loads(path.read_text())["heads"]) for path in notary.copies()) <= 3


def test_a_pass_that_is_abandoned_or_cannot_copy_loses_nothing(bench, tmp_path):
    notary = Notary(bench, tmp_path, piece=4)
    bench.work(created("A", ASK), created("B", "#delivery"))
    next(notary.signer.pieces(bench.name, Signed()))
    shutil.rmtree(notary.folder)
    notary.folder.symlink_to(tmp_path / "unmounted")
    with pytest.raises(UsageError, match="TICKETPLAN_CHECKPOINT_DIR"):
        notary.sign()
    notary.folder.unlink()

    notary.sign()

    assert len(notary.copies()) == bench.count("checkpoints") > 2
    assert (told(notary.verify()), notary.verify().coverage.unsigned_records) == ([], 0)


def test_signing_goes_on_after_a_restore_into_another_cluster(
    bench, notary, postgres, database_url, redis, tag_reader, remote, tmp_path
):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("SET synchronous_commit = off")
        connection.execute("DO $$ BEGIN FOR i IN 1..5000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$")
    bench.work(created("signed", "#delivery"))
    notary.sign()
    bench.work(created("not yet signed", "#delivery"))
    programs = postgres.server.bin
    dump = subprocess.run([programs / "pg_dump", "-O", database_url], capture_output=True, check=True).stdout

    with servers.postgres() as other:
        as_superuser(other.url, "CREATE ROLE ticketplan_app")
        subprocess.run([programs / "psql", "-v", "ON_ERROR_STOP=1", other.url], input=dump, check=True)
        assert as_superuser(other.url, "SELECT pg_current_xact_id()::text::int")[0][0] < 5000
        with Bench(other.url, redis.url, tag_reader.url, remote.url, tmp_path) as restored:
            restored.name = bench.name
            moved = Notary(restored, tmp_path)
            for subject, heads in (("new", 2), ("newer", 1)):
                with restored.transaction() as transaction:
                    note(transaction, subject)
                assert moved.sign().heads == heads
            result = moved.verify()

    assert (told(result), result.coverage.checkpoints, result.coverage.unsigned_records) == ([], 3, 0)


def test_chores_run_when_due_and_one_that_fails_stops_no_other(bench, notary):
    def broken(tenant):
        yield 1 / 0

    signing = maintenance.checkpoints(notary.signer, 60)
    own = maintenance.MaintenanceTask(
        "checkpoints", 60, lambda tenant: signing.pieces(tenant) if tenant == bench.name else iter(())
    )
    now = [0.0]
    duties = maintenance.Maintenance(
        bench.database, [maintenance.MaintenanceTask("broken", 1, broken), own], lambda: now[0]
    )
    counts = []
    for now[0] in (0, 59, 60):
        bench.work(created(f"T{now[0]}", "#delivery"))
        wait_until(lambda: not duties.turn())
        counts.append(bench.count("checkpoints"))

    assert counts == [1, 1, 2]


def test_keygen_writes_a_private_key_once(tmp_path):
    key = tmp_path / "keys" / "signing.pem"

    public = ticketplan("audit", "keygen", key).stdout

    assert stat.S_IMODE(key.stat().st_mode) == 0o600
    assert "exists already" in ticketplan("audit", "keygen", key, status=2).stderr
    assert ticketplan("audit", "public-key", env={"TICKETPLAN_SIGNING_KEY": key}).stdout == public
    with pytest.raises(UsageError, match="not an Ed25519 public key"):
        files.public_keys(key)
    with pytest.raises(UsageError, match="not an unencrypted Ed25519 private key"):
        files.private_key(written(tmp_path / "public.pem", [public]))


def test_embedded_mode_makes_its_key_and_its_clock_and_run_both_sign(tmp_path, tag_reader):
    home = tmp_path / "home"
    (tmp_path / "policy.yaml").write_text(
        "version: 1\nname: notes\nfacts: {seen: {from: agent}}\ngoals: [{name: see, want: {seen: true}}]\n"
        "actions: [{name: look, gives: {seen: true}, do: {note: Seen.}}]\n"
    )
    env = {"TICKETPLAN_HOME": home, "TICKETPLAN_LLM_BASE_URL": tag_reader.url, "TICKETPLAN_LLM_MODEL": "fake"}
    events = write_events(tmp_path / "events.jsonl", created("A", "Hello"))

    ticketplan("run", events, "--policy", tmp_path / "policy.yaml", env=env)

    [result] = ticketplan("audit", "verify", "--json", env=env).json
    assert result["ok"] and result["outside_checkpoints"] == result["checkpoints"] > 0 == result["unsigned_records"]
    assert stat.S_IMODE((home / "signing-key.pem").stat().st_mode) == 0o600
    assert "signing_key_generated" not in (home / "workers.log").read_text()
