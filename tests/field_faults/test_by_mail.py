"""The same faults with raw mail, posted to the gateway."""

from email.message import EmailMessage
from email.utils import make_msgid

import pytest

from tests.support.api import gateway
from tests.support.shop import EMAIL
from ticketplan.connectors.mail.reader import Mailroom, read_mail

BOUNCE = """From: MAILER-DAEMON@example.test
To: help@example.test
Subject: Undelivered Mail
Message-ID: <bounce@example.test>
Content-Type: multipart/report; report-type=delivery-status; boundary=b

--b

No such user.
--b
Content-Type: message/delivery-status

Reporting-MTA: dns; example.test

Final-Recipient: rfc822; {}
Action: failed
Status: 5.1.1

--b--
"""

PASSED = "mx.example.test; dmarc=pass header.from=staff.test"
COLLEAGUE = {"From": "agent@staff.test", "Authentication_Results": PASSED}


def mail(text, **headers):
    made = EmailMessage()
    usual = {
        "From": EMAIL,
        "To": "help@example.test",
        "Subject": "Help",
        "Message_ID": make_msgid(domain="example.test"),
    }
    for name, value in (usual | headers).items():
        made[name.replace("_", "-")] = value
    made.set_content(text)
    return made


@pytest.fixture
def deliver(bench):
    bench.connect_helpdesk("shop", kind="email", secret="s3cret", staff="staff.test", trusted_server="mx.example.test")
    bench.controls.set_mode("live", helpdesk="shop")
    with gateway(bench) as api:
        api.now = None

        def delivered(message):
            [result] = api.post("s3cret", "/v1/webhooks/shop", bytes(message))["results"]
            bench.work()
            return result["ticket"]

        yield delivered


def test_an_automatic_answer_gets_no_reply_and_a_responder_without_the_header_is_capped(bench, deliver):
    bench.controls.set_caps({"domain": 2}, {})
    automatic = deliver(mail("#delivery", Auto_Submitted="auto-replied"))
    tickets = [deliver(mail("#delivery", From=f"no-reply-{number}@loop.test")) for number in range(4)]

    assert [len(bench.replies(one)) for one in (automatic, *tickets)] == [0, 1, 1, 0, 0]


def test_a_bounce_blocks_its_address(bench, deliver):
    deliver(BOUNCE.format(EMAIL).encode())

    assert bench.replies(deliver(mail("#delivery"))) == []


def test_one_mail_to_two_mailboxes_is_one_ticket_and_one_reply(bench, deliver):
    copies = [
        mail("#delivery", Message_ID="<1@example.test>", Delivered_To=f"{box}@example.test")
        for box in ("help", "sales", "sales")
    ]
    [ticket] = set(map(deliver, copies))

    assert (len(bench.replies(ticket)), bench.ticket(ticket).recipients) == (
        1,
        ["help@example.test", "sales@example.test"],
    )


def test_a_tickets_number_in_the_subject_joins_nothing_and_a_stranger_in_its_thread_is_reviewed(bench, deliver):
    first = mail("#delivery of AB-123456")
    ticket = deliver(first)
    assert deliver(mail("#delivery", From="stranger@example.test", Subject=f"Re: Help [{ticket}]")) != ticket

    deliver(mail("#delivery", From="stranger@example.test", In_Reply_To=first["Message-ID"]))
    assert (len(bench.replies(ticket)), bench.ticket(ticket).agenda.handed_off) == (1, "stranger")


def test_a_nul_byte_and_a_broken_charset_hold_up_nothing(bench, deliver):
    ticket = deliver(bytes(mail("#delivery aXb", Subject="aXb")).replace(b"aXb", b"a\0\xffb"))

    assert len(bench.replies(ticket)) == 1
    bench.assert_log_is_sound()


def test_an_out_of_office_answer_is_attached_and_a_person_who_speaks_of_one_is_answered(bench, deliver):
    first = mail("#delivery")
    ticket, thread = deliver(first), {"References": first["Message-ID"]}
    assert deliver(mail("#delivery Away.", Subject="Out of office", Auto_Submitted="auto-replied", **thread)) == ticket
    assert (bench.count("tickets"), len(bench.replies(ticket))) == (1, 1)

    deliver(
        mail("#delivery Your automatic reply was wrong.\n\nOn 2 Mar 2026 at 09:00, Help wrote:\n> #refund?", **thread)
    )
    assert (len(bench.replies(ticket)), bench.ticket(ticket).facts["intent"]) == (2, "delivery")


def test_a_colleagues_mail_to_the_customer_takes_the_ticket_over(bench, deliver):
    first = mail("hello")
    ticket = deliver(first)
    deliver(mail("On it.", To=EMAIL, In_Reply_To=first["Message-ID"], **COLLEAGUE))

    assert bench.ticket(ticket).taken_over


@pytest.mark.parametrize(("server", "verified"), [("mx.example.test", True), ("forged.test", False)])
def test_a_sender_is_verified_only_on_the_word_of_our_own_server(bench, deliver, server, verified):
    ticket = deliver(mail("hello", Authentication_Results=f"{server}; dmarc=pass header.from=example.test"))

    assert bench.ticket(ticket).message.author["verified"] is verified


def test_a_colleagues_mail_to_someone_else_is_not_for_the_customers_eyes(bench, deliver):
    first = mail("#delivery")
    ticket = deliver(first)
    deliver(mail("Can we sue?", To="lawyer@firm.test", In_Reply_To=first["Message-ID"], **COLLEAGUE))

    assert bench.sql("SELECT public FROM messages WHERE role = 'agent'") == [(False,)]
    assert not bench.ticket(ticket).taken_over


def test_the_html_of_a_mail_counts_where_its_plain_part_is_a_stub(bench, deliver):
    message = mail("View this mail in an HTML client.")
    message.add_alternative("<p>#delivery of AB-123456, please</p>", subtype="html")

    assert bench.ticket(deliver(message)).body == "#delivery of AB-123456, please"


@pytest.mark.parametrize("sender", ["agent@staff.test", "help@staff.test"])
@pytest.mark.parametrize(
    ("server", "results", "believed"),
    [
        ("mx.example.test", PASSED, True),
        (None, PASSED, False),
        (None, "", False),
        ("mx.example.test", "", False),
        ("mx.example.test", PASSED.replace("pass", "none"), False),
        ("mx.example.test", PASSED.replace("mx.", "forged."), False),
    ],
)
def test_a_staff_address_is_a_customers_unless_our_own_server_vouches_for_it(sender, server, results, believed):
    room = Mailroom("mail", ("help@staff.test",), ("staff.test",), server)
    author = read_mail(bytes(mail("Done.", From=sender, To=EMAIL, Authentication_Results=results)), room).data.author

    assert (author.role, author.verified) == ("agent" if believed else "customer", believed)


def test_a_sender_whose_address_only_looks_like_another_is_not_verified_as_that_one():
    raw = f"Authentication-Results: {PASSED}\nFrom: \u212aim@staff.test\nSubject: Hi\n\nHello".encode()
    author = read_mail(raw, Mailroom(staff=("kim@staff.test",), trusted_server="mx.example.test")).data.author

    assert (author.email, author.role) == ("\u212aim@staff.test", "customer")


def test_a_warning_of_a_delay_is_automatic_and_no_bounce():
    warning = BOUNCE.format(EMAIL).replace("Action: failed\nStatus: 5.1.1", "Action: delayed\nStatus: 4.4.1")
    data = read_mail(warning.encode(), Mailroom()).data

    assert (data.automatic, data.bounces) == (True, [])
