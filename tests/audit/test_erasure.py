import json
import os
import subprocess
import sys
from datetime import timedelta

import pytest

from tests.support.bench import Bench
from tests.support.logs import ASK, ORDER, Notary, as_superuser, forged, parsed, told
from tests.support.remote import DROP
from tests.support.shop import AGENT, REFUND, SHOP, changed, created, event, message, raw, updated
from tests.support.waiting import wait_until
from ticketplan.audit.chain.verification import verify
from ticketplan.audit.erasure.eraser import Eraser
from ticketplan.audit.erasure.people import Person, mentions
from ticketplan.domain.errors import UsageError
from ticketplan.domain.jobs import Queue
from ticketplan.domain.strangers import name_key
from ticketplan.service import maintenance
from ticketplan.store import customers
from ticketplan.store.migrator import migrate

ADDRESS = "zoë.quill@example.test"
ZOE = {"role": "customer", "id": "cust-7781", "email": ADDRESS, "name": "Zoë Quillfeather", "verified": True}
OTHER = {"role": "customer", "id": "cust-9", "email": "other@example.test"}
SECRETS = ["Quillfeather", "秘密", 'say "psst"', "+49-555-0101", "mail-id-", ORDER, ADDRESS, ZOE["id"]]
QUOTING = changed(
    'do: {note: {text: "An angry {{ facts.tier }} customer."}}',
    'do: {update: {title: "{{ message.body }}", add_tags: [angry], fields: {last: "{{ message.body }}"}}}',
    changed("It is on its way.", "You wrote: {{ message.body }}"),
)


@pytest.fixture
def found(bench, database_url):
    """Where any of the texts is, in any column of any table, in any spelling."""

    def search(texts=SECRETS):
        columns = as_superuser(
            database_url,
            """SELECT table_name, column_name, data_type FROM information_schema.columns
               WHERE table_schema = 'ticketplan' AND table_name IN (
                   SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id')""",
        )
        selects = [
            f"SELECT '{table}.{column}', "
            + (f'"{column}"' if kind == "bytea" else f"convert_to(\"{column}\"::text, 'UTF8')")
            + f" FROM {table} WHERE tenant_id = %(tenant)s"
            for table, column, kind in columns
        ]
        rows = as_superuser(database_url, " UNION ALL ".join(selects), {"tenant": bench.name})
        return {
            (place, text)
            for text in texts
            for spelling in (text, json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1])
            for place, value in rows
            if value and spelling.lower().encode() in value.lower()
        }

    return search


def eraser(bench, **how):
    return Eraser(bench.database, bench.name, "dpo", "asked to be forgotten", **how)


def hers(subject, body=f'{ASK} #angry 秘密 say "psst"', author=ZOE):
    data = {"title": "Quillfeather", "body": body, "author": author, "requester": {"phone": "+49-555-0101"}}
    data |= {"tags": ["Quillfeather"], "fields": {"秘密": "+49-555-0101"}}
    return event("created", subject, data, id=f"mail-id-{subject}")


def age(database_url, bench, days, *subjects):
    statement = "UPDATE tickets SET updated_at = now() - %s WHERE tenant_id = %s AND subject = ANY (%s)"
    as_superuser(database_url, statement, [timedelta(days=days), bench.name, list(subjects)])


@pytest.mark.parametrize("name", [ZOE["id"], f" {ADDRESS.upper()} "])
def test_an_erased_customers_text_is_nowhere_in_the_database(bench, remote, found, tmp_path, name):
    remote.owners[ORDER] = ADDRESS
    bench.publish_policy(QUOTING)
    bench.work(
        hers("T"),
        hers("by address", "#delivery 秘密", {"role": "customer", "email": ADDRESS}),
        created("theirs", "my own words", author=OTHER, title="my own title", fields={"shop": "north"}),
        raw(hers("broken") | {"time": "yesterday"}),
        f'17,"Quillfeather",{ADDRESS}'.encode(),
        raw(message("T", None, author={"name": "Quillfeather"})),
        b"someone else's rubbish",
    )
    visit = event("message", "theirs", {"body": f"#delivery 秘密 {ORDER}", "author": ZOE}, id="mail-id-2")
    bench.work(visit, message("T", "Dear Ms Quillfeather", author=AGENT, public=False))
    bench.work(hers("dry"), run="00000000-0000-0000-0000-000000000001")
    bench.ingest(hers("unread"))
    notary = Notary(bench, tmp_path)
    notary.sign()
    before = found()
    tables = {"events", "messages", "audit_attachments", "tickets", "customers", "quarantine", "work"}
    assert {place.partition(".")[0] for place, _ in before} == tables
    assert {text for _, text in before} == set(SECRETS)

    foreseen = bench.cli("audit", "erase", "--customer", name, "--dry-run", "--json").json
    assert found() == before
    *erased, summary = bench.cli("audit", "erase", "--customer", name, "--json").json

    assert found() == set()
    assert foreseen == [*erased, summary | {"dry_run": True}]
    assert (summary["tickets"], summary["customer_records"], summary["quarantined"]) == (5, 2, 3)
    theirs = bench.ticket("theirs")
    assert (theirs.body, theirs.fields()["title"], theirs.fields()["fields.shop"]) == (
        "my own words",
        "my own title",
        "north",
    )
    assert len(found(["my own words"])) == 4 and found(["someone else's rubbish"])
    bench.work()
    assert found() == set()
    bench.assert_log_is_sound()
    assert not notary.sign().refused and told(notary.verify()) == []


def test_an_erased_ticket_keeps_its_story_and_says_who_and_why(bench, found):
    bench.publish_policy(QUOTING)
    bench.work(hers("T"), created("U", "other words"))
    fields = bench.ticket("T").fields()

    bench.cli("audit", "erase", "T", "--by", "dpo", "--reason", "request [b]17[/b]")

    assert found() == set() and found(["other words"])
    kept = {name: fields[name] for name in ("status", "priority", "team")}
    assert bench.ticket("T").fields() == kept | {"tags": ["angry"]}
    story = bench.cli("audit", "show", "T").stdout
    for words in ("Its text has been erased", "Did escalate", "dpo erased the ticket's text", "request [b]17[/b]"):
        assert words in story
    assert list(eraser(bench).ticket("T")) == []
    bench.assert_log_is_sound()


def test_a_record_that_other_tickets_need_or_that_was_imported_outlives_a_ticket(bench, found):
    bench.work(hers("first", "hello"), hers("second", "hello"))
    with bench.transaction() as transaction:
        customers.import_records(transaction, [{"id": ZOE["id"], "tier": "pro"}])

    def record():
        return bench.sql("SELECT record -> 'values' FROM customers")[0][0]

    list(eraser(bench).ticket("second"))
    assert record()["phone"] and not found(["mail-id-second"])
    list(eraser(bench).ticket("first"))
    assert record() == {"id": ZOE["id"], "email": ADDRESS, "tier": "pro"}


def test_erasing_by_id_spares_another_customer_at_the_same_address_and_says_so(bench):
    bench.work(hers("T", "hello"), created("partner", "mine", author=ZOE | {"id": "cust-2"}))
    bench.work(created("U", "x", author=OTHER), message("U", "staff words", author={"role": "agent", "id": ZOE["id"]}))
    request = eraser(bench)

    assert [one.ticket for one in request.customer(ZOE["id"])] == ["T"]
    assert (bench.ticket("partner").body, request.still_mentioned) == ("mine", ["partner"])


def test_a_redelivered_event_does_not_bring_the_text_back(bench, found):
    events = hers("T"), raw(hers("T") | {"time": "yesterday"})
    bench.work(*events)
    list(eraser(bench).ticket("T"))

    bench.work(*events)

    assert found() == set()
    assert bench.cli("parked", "list", "--json").json == []


RESULT_ONLY = changed(
    "refunded: {from: agent, per: order_id}",
    "refunded: {from: record, expr: results.refund is defined}",
    changed("refund_confirmed: {from: agent, per: order_id}", "refund_confirmed: {from: agent, reset: on_message}"),
).replace('    once: "refund {{ details.order_id }}"\n', "")


@pytest.mark.parametrize("policy", [changed("name: refunds", "name: guarded"), RESULT_ONLY], ids=["memory", "result"])
def test_a_later_message_is_worked_and_never_repeats_a_refund(bench, remote, policy):
    bench.publish_policy(policy)
    bench.work(created("T", ASK))
    list(eraser(bench).ticket("T"))

    bench.work(message("T", "#delivery"))
    assert bench.replies("T") == ["It is on its way."]
    bench.work(message("T", f"Any news? {ASK}"))

    assert remote.refunds == [ORDER] and len(remote.posts()) == 1
    assert bench.ticket("T").standing == "handed_off"
    bench.assert_log_is_sound()


def test_another_order_can_be_refunded_on_an_erased_ticket(bench, remote):
    bench.work(created("T", ASK))
    list(eraser(bench).ticket("T"))

    bench.work(message("T", "#refund CD-654321"))

    assert (remote.refunds, bench.ticket("T").agenda.done) == ([ORDER, "CD-654321"], REFUND * 2)


def test_an_erased_ticket_is_not_planned_on_the_facts_that_it_lost(bench):
    bench.publish_policy(changed("when: {intent: delivery}", "when: {intent: other}"))
    bench.work(created("T", ASK))
    list(eraser(bench).ticket("T"))

    bench.work(updated("T", priority="low"))

    assert [record["kind"] for record in bench.records("T")[-2:]] == ["erasure", "event"]


@pytest.mark.parametrize("queue", [Queue.NLP, Queue.DECIDE, Queue.ACTIONS, Queue.EFFECTS])
def test_pending_work_is_stopped_and_its_message_counts_for_nothing(bench, remote, found, queue):
    bench.ingest(hers("T"))
    bench.run_until(lambda: bench.broker.depth(queue))

    [erased] = eraser(bench).ticket("T")
    bench.turn(queue)
    bench.run_until(lambda: not any(map(bench.broker.depth, Queue)))

    assert (erased.work, found(), remote.requests) == ("stopped", set(), [])
    assert bench.records("T")[-1]["kind"] == "erasure"


@pytest.mark.parametrize("answer", [None, DROP], ids=["answered", "unanswered"])
def test_an_erasure_during_a_refund_parks_the_ticket_and_names_the_call(bench, remote, found, answer):
    remote.owners[ORDER], said = ADDRESS, []

    def erase_meanwhile(request):
        if request.method == "POST":
            said.append(bench.cli("audit", "erase", "--ticket", "T").stdout)
            return answer
        return None

    bench.publish_policy(changed("timeout: 2s", "timeout: 60s"))
    remote.fault = erase_meanwhile
    bench.work(hers("T"))
    assert found() == set()
    bench.work(message("T", ASK, author=ZOE), hers("U"))

    [post] = remote.posts()
    assert "unknown whether refund took effect" in said[0] and post.headers["Idempotency-Key"].strip('"') in said[0]
    assert bench.ticket("T").standing == "parked"
    bench.assert_log_is_sound()


def test_another_persons_pending_work_goes_on_without_the_erased_message(bench, found):
    opening, visit = created("T", "hello", author=OTHER), message("T", "#angry 秘密", author=ZOE)
    bench.ingest(opening, visit, message("T", "#delivery", author=OTHER))
    bench.publish_policy(SHOP + "strangers: allow")

    [erased] = eraser(bench).customer(ADDRESS)
    bench.work()

    assert (erased.whole, erased.work, found()) == (False, "planned_again", set())
    assert bench.ticket("T").agenda.done == ["send_tracking"]


def test_a_partial_erasure_excuses_only_the_text_that_it_names(bench):
    bench.work(created("T", "mine", author=OTHER), message("T", "秘密", author=ZOE))
    list(eraser(bench).customer(ADDRESS))
    lines = parsed(bench.export())
    next(line for line in lines if line.get("seq") == 1)["attached"] = None

    assert told(verify(forged(lines))) == [("T", "the text beside this record is gone")]


def test_retention_erases_only_idle_tickets_in_batches_and_again_after_new_text(bench, database_url, found):
    old = [f"old{number}" for number in range(5)]
    bench.work(*map(hers, old), created("recent", "fresh words"), b"old rubbish")
    bench.work(*(updated(subject, status="solved") for subject in old))
    bench.ingest(created("busy", "waiting words"))
    age(database_url, bench, 31, *old, "busy")
    age(database_url, bench, 29, "recent")
    as_superuser(database_url, "UPDATE quarantine SET received_at = '2001-01-01' WHERE tenant_id = %s", [bench.name])

    foreseen = bench.cli("audit", "erase", "--older-than", "30d", "--dry-run", "--json").json[-1]
    sizes = [len(batch) for batch in eraser(bench, batch=2).older_than(timedelta(days=30)) if batch]

    assert (foreseen["tickets"], foreseen["customer_records"], foreseen["quarantined"]) == (5, 1, 1)
    assert (sizes, found([*SECRETS, "old rubbish"])) == ([2, 2, 1], set())
    assert found(["fresh words"]) and found(["waiting words"]) and bench.count("customers") == 1
    bench.work(message("old0", "秘密", author=ZOE), updated("old0", status="solved"))
    age(database_url, bench, 31, *old)
    list(maintenance.retention(bench.database, 30).pieces(bench.name))
    assert found() == set()
    assert [len(bench.records(subject, "erasure")) for subject in old] == [2, 1, 1, 1, 1]
    bench.assert_log_is_sound()


def test_the_clock_process_applies_retention_and_signs(new_database, redis, tag_reader, remote, tmp_path):
    migrate(url := new_database())
    with Bench(url, redis.url, tag_reader.url, remote.url, tmp_path) as bench:
        notary = Notary(bench, tmp_path)
        bench.work(hers("T"), updated("T", status="solved"))
        age(url, bench, 31, "T")
        env = os.environ | {name: str(value) for name, value in bench.env.items()}
        env |= {"TICKETPLAN_RETENTION_DAYS": "30", "TICKETPLAN_CHECKPOINT_EVERY": "0.2"}
        clock = subprocess.Popen([sys.executable, "-m", "ticketplan", "worker", "clock"], env=env)
        try:
            wait_until(lambda: bench.ticket("T").erased and notary.copies(), 60)
            wait_until(lambda: not notary.verify().coverage.unsigned_records)
        finally:
            clock.terminate()
        assert clock.wait(30) == 0
        assert bench.records("T")[-1]["data"]["reason"] == "no activity for 30 days"


def test_another_tenants_customer_is_untouched(bench, database_url, redis, tag_reader, remote, tmp_path, found):
    bench.work(hers("T"))
    before = found()
    with Bench(database_url, redis.url, tag_reader.url, remote.url, tmp_path) as other:
        other.work(hers("T"))
        assert len(list(eraser(other).customer(ADDRESS))) == 1

    assert found() == before


def test_a_request_that_is_unclear_or_would_put_the_address_on_the_chain_is_refused(bench):
    bench.work(hers("T"))

    assert "Say what to erase" in bench.cli("audit", "erase", "T", "--customer", "x", status=2).stderr
    assert "number of days" in bench.cli("audit", "erase", "--older-than", "3m", status=2).stderr
    assert "Nothing is stored" in bench.cli("audit", "erase", "--customer", "nobody", status=1).stderr
    with pytest.raises(UsageError, match="no ticket 'U'"):
        list(eraser(bench).ticket("U"))
    with pytest.raises(UsageError, match="Leave the customer's address out"):
        list(Eraser(bench.database, bench.name, "dpo", f"{ADDRESS} asked").customer(ZOE["id"]))
    assert not bench.ticket("T").erased


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (b'{"body": "hi\\nPat\\u0040example.test.", ', True),
        ("邮箱pat@example.test".encode(), True),
        ("pat@example.test".encode("utf-16"), True),
        (b"spat@example.test, pat@example.test.uk", False),
        (b'{"subject": "x", "data": {"author": {"id": 1}}}', True),
        (b'{"specversion": "1.0", "id": "1", "subject": "x", "data": {"body": "1 parcel"}}', False),
        (b'{"subject": "T-1", "source": "shop"}', True),
        (b'{"subject": "T-1", "source": "elsewhere"}', False),
        (b"T-1;cut off", True),
        (b"T-12;cut off", False),
    ],
)
def test_a_quarantined_event_is_matched_however_it_is_broken(content, expected):
    person = Person(frozenset(["1"]), frozenset(["pat@example.test"]))

    assert mentions(content, person, [("shop", "T-1")]) is expected


def test_no_plain_hash_of_an_erased_address_is_left_in_bounces_or_on_another_ticket(bench, found):
    bounce = message("theirs", "Undeliverable", author=AGENT, public=False, bounces=[{"address": ADDRESS}])
    bench.work(hers("T"), created("theirs", "my own words", author=OTHER, cc=[ADDRESS]), bounce)
    hashes = [name_key(ADDRESS), name_key(ZOE["id"])]
    assert found(hashes) and bench.count("bounces") == 1

    list(eraser(bench).customer(ADDRESS))
    assert found(hashes) == set()
