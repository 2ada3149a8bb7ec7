"""A reply that the helpdesk took and did not deliver. See chatwoot/chatwoot, pull 8277, and Zammad's delivery jobs."""

# ruff: noqa: F811
from datetime import timedelta

import pytest

from tests.connectors.drivers._stand_in import CUSTOMER, address
from tests.connectors.test_particulars import stand_in  # noqa: F401
from ticketplan.connectors.base import Post


def bounces(events):
    return {one.id: one.data.bounces[0].model_dump() for one in events if getattr(one.data, "bounces", None)}


def answered(driver, public=True):
    """Gives the connection, the ticket, and a time before it."""
    since, ticket, desk = driver.now(), driver.file_ticket("Late", "hello"), driver.connect()
    desk.post(Post(ticket, "key", "It is on its way.", public=public))
    return desk, driver.ticket(ticket), since


def heard(driver, desk):
    return [one for hook in driver.webhooks() for one in desk.hear(hook).events]


def test_chatwoots_failed_reply_is_one_bounce_by_webhook_and_by_a_poll_that_has_moved_on(stand_in):
    driver = stand_in("chatwoot")
    driver.skip(timedelta(hours=-1))
    desk, ticket, since = answered(driver)
    for _ in range(2):
        driver.skip(timedelta(minutes=10))
        driver.file_ticket("Another", "hello")
    before = desk.poll(None, since)
    assert bounces([*before.events, *heard(driver, desk)]) == {}

    driver.fails_to_deliver(ticket)
    by_webhook = bounces(heard(driver, desk))
    assert list(by_webhook.values()) == [{"address": address(CUSTOMER), "permanent": False}]
    assert bounces(desk.poll(before.cursor, since).events) == by_webhook


def test_a_private_note_does_not_bounce(stand_in):
    driver = stand_in("chatwoot")
    desk, ticket, _ = answered(driver, public=False)
    driver.fails_to_deliver(ticket)

    assert bounces(heard(driver, desk)) == {}


@pytest.mark.parametrize(
    "article",
    [
        {
            "sender": "System",
            "type": "note",
            "preferences": {"delivery_message": True, "delivery_article_id_related": 1},
        },
        {"from": "Mail Delivery System <MAILER-DAEMON@example.test>"},
    ],
)
def test_zammads_note_of_a_failure_and_a_mail_servers_report_are_bounces(stand_in, article):
    driver = stand_in("zammad")
    desk, ticket, since = answered(driver)
    driver.comment(ticket, CUSTOMER, "Unable to send email", **article)
    by_webhook = bounces(heard(driver, desk))

    assert (len(by_webhook), bounces(desk.poll(None, since).events)) == (1, by_webhook)


def test_freshdesks_count_of_failed_mails_is_a_bounce(stand_in):
    driver = stand_in("freshdesk")
    desk, ticket, since = answered(driver)
    ticket.last.extra["email_failure_count"] = 1

    assert len(bounces(desk.poll(None, since).events)) == 1


def test_a_mail_that_a_real_request_tracker_cannot_send_is_a_bounce(stand_in, request):
    driver = stand_in("request_tracker")
    since, ticket, desk = driver.now(), driver.file_ticket("Late", "hello"), driver.connect()

    def bounced():
        return bool(bounces(one for one in desk.poll(None, since).events if one.subject == ticket))

    desk.post(Post(ticket, "first", "It is on its way.", public=True))
    assert not bounced()
    (down := driver.rt.folder / "down").touch()
    request.addfinalizer(down.unlink)
    desk.post(Post(ticket, "second", "It is on its way.", public=True))
    assert bounced()
