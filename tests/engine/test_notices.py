import pytest

from tests.support.remote import DROP, Answer
from tests.support.shop import APPROVED_BY_A_LEAD, EMAIL, SHOP, changed, created

ASK = "#refund AB-123456"
NOTE = 'do: {note: {text: "An angry {{ facts.tier }} customer."}}'


def test_those_who_may_approve_hear_of_it_and_the_requester_does_not(bench, channels):
    mailbox, chat = channels
    bench.publish_policy(APPROVED_BY_A_LEAD + "notify: [mail, chat]")
    bench.staff("lead", "T", "lead", email="lead@example.test")
    bench.staff("agent", "T", email="agent@example.test")
    bench.staff("requester", "T", "lead", email=EMAIL)
    bench.work(created("T", ASK))

    said = f"Ticket T: refund waits for approval {bench.approval('T')}"
    [(recipients, mail)] = mailbox.mails
    assert (recipients, mail["Subject"], mail["Auto-Submitted"]) == (["lead@example.test"], said, "auto-generated")
    assert [(request.path, request.body["text"]) for request in chat.requests] == [("/hooks/secret", said)]
    assert bench.ticket("T").standing == "waiting"


def test_an_assignee_hears_of_an_assignment_and_the_desk_of_a_hand_off_to_nobody(bench, channels):
    mailbox, _ = channels
    bench.publish_policy(changed("team: escalations", "assignee: lead") + "notify: mail")
    bench.staff("lead", "T", email="lead@example.test")
    bench.work(created("A", "#angry"))
    bench.work(created("B", "It rains"))

    assert [(to, mail["Subject"].split(",")[0]) for to, mail in mailbox.mails] == [
        (["lead@example.test"], "Ticket A: assigned to lead"),
        (["desk@example.test"], "Ticket B: handed off"),
    ]


def test_a_notice_that_did_not_go_out_is_tried_again_and_one_that_may_have_is_not(bench, channels):
    mailbox, chat = channels
    mailbox.answers, chat.fault = ["451 Try later"], lambda _: DROP
    bench.publish_policy(SHOP + "notify: [mail, chat, missing]")
    bench.work(created("T", "It rains"))

    outcomes = {record["data"]["connection"]: record["data"]["outcome"] for record in bench.records("T", "notice")}
    assert outcomes == {"mail": "done", "chat": "unknown", "missing": "refused"}
    assert (len(mailbox.mails), len(chat.requests), bench.ticket("T").standing) == (1, 1, "handed_off")


def test_a_notice_that_is_backing_off_holds_up_no_step(bench, remote, channels):
    channels[1].fault = lambda _: Answer(429, None, {"Retry-After": "3600"})
    bench.publish_policy(APPROVED_BY_A_LEAD + "notify: chat")
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: channels[1].requests)
    bench.staff("lead", "T", "lead").answer_approval(bench.approval("T"), granted=True)
    bench.run_until(lambda: "confirm_refund" in bench.ticket("T").agenda.done)

    assert remote.refunds == ["AB-123456"]


def test_a_customers_text_stays_text_in_a_chat_message_and_a_mail_header(bench, channels):
    mailbox, chat = channels
    title = "<!channel> hi\r\nBcc: thief@example.test"
    for name in ("chat", "mail"):
        do = (
            f'do: {{notify: {{connection: {name}, text: "{{{{ ticket.title }}}}", subject: "{{{{ ticket.title }}}}"}}}}'
        )
        bench.publish_policy(changed(NOTE, do))
        bench.work(created(name, "#angry", title=title))

    [(recipients, mail)] = mailbox.mails
    assert (recipients, mail["Bcc"]) == (["desk@example.test"], None)
    assert chat.requests[0].body["text"].startswith("&lt;!channel&gt;")


@pytest.mark.parametrize(
    "how", ['connection: mail, to: "{{ ticket.title }}"', "connection: signed_in, to: lead@example.test"]
)
def test_a_list_smuggled_in_as_one_address_and_a_password_without_tls_are_refused(bench, channels, how):
    bench.publish_policy(changed(NOTE, f"retry: {{attempts: 1}}\n    do: {{notify: {{{how}, text: Hi}}}}"))
    bench.work(created("T", "#angry", title="a@example.test, b@example.test"))

    assert (channels[0].mails, bench.ticket("T").agenda.done) == ([], ["escalate"])
