"""Which mails share a ticket, and which are repeats: posted one by one, read from an mbox, and run from files."""

# ruff: noqa: F811
import hashlib
import json

import psycopg
import pytest

from tests.field_faults.test_by_mail import deliver, mail  # noqa: F401
from ticketplan.connectors.mail.threads import ticket_named_for
from ticketplan.importers.files import read_file
from ticketplan.importers.input_files import ReadOptions
from ticketplan.service.mail_threads import with_mails_placed
from ticketplan.store import runs

ROBIN, SAM, ALEX, HELP = "robin@a.test", "sam@b.test", "alex@c.test", "help@example.test"
DATE, LATER = "Tue, 03 Mar 2026 09:15:00 +0000", "Wed, 11 Mar 2026 14:00:00 +0000"


def sent(name, sender, answers="", text=None, **headers):
    thread = {"References": " ".join(f"<{one}@x.test>" for one in answers.split())} if answers else {}
    usual = {"From": sender, "Message_ID": f"<{name}@x.test>", "Date": DATE}
    return mail(text or f"#delivery {name}", **usual | thread | headers)


ANSWERS = [sent("r", ROBIN, "news"), sent("s", SAM, "news"), sent("a", ALEX, "news")]
AWAY = {"Auto_Submitted": "auto-replied"}
# The mails in the order of their arrival, and a letter for each one's ticket.
STORIES = {
    "three answer a mailing": (ANSWERS, "ABC"),
    "the mailing came here too": ([sent("news", HELP, To=f"{ROBIN}, {SAM}, {ALEX}"), *ANSWERS], "ABCD"),
    "a bulk mailing came here too": ([sent("news", "shop@d.test", Precedence="bulk"), *ANSWERS], "ABCD"),
    "each follows up, on their own mail or on the mailing": (
        [*ANSWERS, sent("s2", SAM, "news s unseen"), sent("a2", ALEX, "news"), sent("r2", ROBIN, "news")],
        "ABCBCA",
    ),
    "staff answer the second, who answers them": (
        [*ANSWERS, sent("k", HELP, "news s", To=SAM), sent("n", "kim@staff.test", "news s"), sent("s2", SAM, "k")],
        "ABCBBB",
    ),
    "the second copies a colleague in": (
        [ANSWERS[0], sent("s", SAM, "news", Cc=ALEX), sent("a", ALEX, "news s"), sent("a2", ALEX, "news")],
        "ABBB",
    ),
    "automatic replies to a mailing join no other customer": (
        [sent("o", "away@d.test", "news", **AWAY), *ANSWERS[:2], sent("o2", SAM, "news", **AWAY)],
        "ABCC",
    ),
    "a real thread": (
        [sent("r", ROBIN), sent("r2", ROBIN, "r", Cc=ALEX), sent("a", ALEX, "r"), sent("s", SAM, "r r2")],
        "AAAA",
    ),
    "a real thread, newest first": (
        [sent("a", ALEX, "r"), sent("r2", ROBIN, "r", Cc=ALEX), sent("r", ROBIN)],
        "AAA",
    ),
    "an id is used again, and each mail is followed up": (
        [
            sent("1", ROBIN, Subject="Parcel"),
            sent("1", ROBIN, text="#delivery two", Subject="Invoice"),
            sent("1", SAM, Subject="Parcel"),
            sent("f", ROBIN, "1", Subject="Re: Parcel"),
            sent("g", ROBIN, "1", Subject="Re: Invoice"),
            sent("h", SAM, "1", Subject="Re: Parcel"),
        ],
        "ABCABC",
    ),
    "an id is used again within a thread": (
        [
            sent("1", ROBIN),
            sent("1", ROBIN, "1", "#delivery any news?"),
            sent("1", ROBIN, "1", "#delivery any news?", Date=LATER),
        ],
        "AAA",
    ),
    "an id is used again for another mailbox": (
        [
            sent("1", ROBIN, Delivered_To=HELP),
            sent("1", ROBIN, text="#delivery two", Delivered_To="sales@example.test"),
        ],
        "AB",
    ),
}


def letters(tickets):
    return "".join("ABCDEFG"[list(dict.fromkeys(tickets)).index(one)] for one in tickets)


def mbox(path, mails):
    path.write_bytes(b"".join(b"From a@x.test Tue Mar  3 09:15:00 2026\n" + bytes(one) + b"\n" for one in mails))
    return path


@pytest.mark.parametrize("story", STORIES)
def test_each_mail_is_stored_once_on_its_own_ticket_though_all_are_delivered_twice(bench, deliver, story):
    mails, tickets = STORIES[story]

    assert letters([deliver(one) for one in mails * 2]) == tickets * 2
    assert (bench.count("events"), bench.count("tickets")) == (len(mails), len(set(tickets)))
    assert bench.sql("SELECT count(*) FROM messages WHERE role = 'customer'") == [(len(mails),)]


@pytest.mark.parametrize("story", STORIES)
def test_an_mbox_is_read_into_the_same_tickets(tmp_path, story):
    mails, tickets = STORIES[story]
    events = list(read_file(mbox(tmp_path / "all.mbox", mails * 2), ReadOptions()))

    assert (letters([one.subject for one in events]), len({one.id for one in events})) == (tickets * 2, len(mails))


def test_each_who_answers_a_mailing_and_each_mail_with_a_used_id_gets_a_reply(bench, deliver):
    tickets = [deliver(one) for one in [*ANSWERS, sent("r", ROBIN, text="#delivery two")]]

    assert [(bench.ticket(one).requester_email, len(bench.replies(one))) for one in tickets] == [
        (who, 1) for who in (ROBIN, SAM, ALEX, ROBIN)
    ]


def test_the_copy_for_a_second_mailbox_counts_once_with_a_footer_or_a_used_id(bench, deliver):
    other = {"Delivered_To": "sales@example.test"}
    mails = [
        sent("1", ROBIN, Delivered_To=HELP),
        sent("1", ROBIN, text="#delivery 1\n\nSent by the sales list", Subject="[sales] Help", **other),
        sent("1", ROBIN, text="#delivery two", Delivered_To=HELP),
        sent("1", ROBIN, text="#delivery two", **other),
    ]
    tickets = [deliver(one) for one in mails]

    assert (letters(tickets), [len(bench.replies(one)) for one in tickets]) == ("AABB", [1] * 4)


def as_first_released(name, sender, root):
    """The event that the first release stored for `sent(name, sender, root)`."""

    def hashed(text):
        return hashlib.sha256(text.encode()).hexdigest()[:32]

    data = {"message_id": f"<{name}@x.test>", "author": {"role": "customer", "email": sender, "verified": False}}
    data |= {"to": [HELP], "body": f"#delivery {name}"} | ({} if root else {"title": "Help", "cc": []})
    names = {"id": hashed(f"<{name}@x.test>\0"), "subject": f"mail-{hashed(f'<{root or name}@x.test>')[:16]}"}
    return {"specversion": "1.0", "source": "shop", "type": "ticket.created", "data": data} | names


def test_what_the_first_release_stored_is_still_repeated_and_continued(bench, deliver):
    first, answer = as_first_released("1", ROBIN, ""), as_first_released("s", SAM, "news")
    bench.work(json.dumps(first).encode(), json.dumps(answer).encode())
    old = [first["subject"], answer["subject"]]

    assert ([deliver(sent("1", ROBIN)), deliver(sent("s", SAM, "news"))], bench.count("events")) == (old, 2)
    later = [sent("2", ALEX, "1"), sent("s2", SAM, "news"), ANSWERS[0], sent("1", ROBIN, text="#delivery two")]
    assert letters([*old, *map(deliver, later)]) == "ABABCD"


def test_an_erased_mail_leaves_no_key_and_stays_erased_and_its_id_can_be_used_again(bench, deliver, database_url):
    ticket = deliver(ANSWERS[0])
    bench.cli("audit", "erase", "--customer", ROBIN, "--reason", "asked to")
    deliver(ANSWERS[0])
    assert (bench.count("mail_keys"), bench.sql("SELECT raw FROM events")) == (0, [(None,)])

    with psycopg.connect(database_url) as owner:
        owner.execute("SELECT set_config('ticketplan.tenant', %s, true)", [bench.name])
        owner.execute("UPDATE ticketplan.events SET received_at = '2026-01-01' WHERE tenant_id = %s", [bench.name])
    assert letters([ticket, deliver(ANSWERS[1]), deliver(sent("r", ROBIN, text="#delivery two"))]) == "ABC"


def test_a_colleagues_mail_that_nobody_vouches_for_takes_nothing_over_and_is_not_shown_to_the_customer(bench, deliver):
    ticket = deliver(sent("r", ROBIN))
    deliver(sent("k", "kim@staff.test", "r", "Can we sue?", To="lawyer@firm.test"))

    assert (bench.ticket(ticket).taken_over, bench.ticket(ticket).agenda.handed_off) == (False, "stranger")
    assert bench.sql("SELECT body FROM messages WHERE NOT public AND role = 'customer'") == [("Can we sue?",)]


def test_a_run_places_its_mails_among_those_of_its_other_files_and_those_that_are_stored(bench, tmp_path):
    def placed(*mails):
        files = [mbox(tmp_path / f"{number}.mbox", [one]) for number, one in enumerate(mails)]
        items = (item for file in files for item in read_file(file, ReadOptions()))
        return list(with_mails_placed(bench.database, bench.name, items))

    first = placed(*ANSWERS[:2])
    bench.work(*(one.to_json().encode() for one in first))
    second = placed(ANSWERS[2], sent("s2", SAM, "news"), ANSWERS[1])

    assert (letters([one.subject for one in first + second]), second[2].id) == ("ABCBB", first[1].id)


def test_a_live_mail_takes_no_account_of_what_a_dry_run_brought(bench, deliver, tmp_path):
    dry = read_file(mbox(tmp_path / "dry.mbox", ANSWERS[:2]), ReadOptions(source="shop"))
    with bench.transaction() as transaction:
        run = runs.start(transaction, runs.RunTerms(live=False))
    bench.work(*(one.to_json().encode() for one in dry), run=run)
    tickets = [deliver(one) for one in (ANSWERS[1], ANSWERS[0], sent("s2", SAM, "news"))]

    assert [(bench.ticket(one).requester_email, bench.ticket(one).live) for one in tickets] == [
        (who, True) for who in (SAM, ROBIN, SAM)
    ]
    assert tickets[0] == ticket_named_for("<news@x.test>")
