"""Who counts as verified. The shapes are those of Zammad's form_controller.rb and Chatwoot's contacts_controller.rb."""

# ruff: noqa: F811
import json

import pytest

from tests.connectors.drivers._stand_in import CUSTOMER
from tests.connectors.test_particulars import stand_in  # noqa: F401

FORM = {"form": {"remote_ip": "192.0.2.1", "fingerprint_md5": "0" * 32}}
PORTAL = {"type": "web", "content_type": "text/html"}


def verified(events):
    return [one.data.author.verified for one in events if one.type != "ticket.updated"]


@pytest.mark.parametrize(
    ("preferences", "articles", "believed"),
    [
        ({}, [PORTAL | {"subject": "Refund"}, {"type": "web"}, {"type": "email"}], [True, True, False]),
        (FORM, [{"type": "web"}, PORTAL], [False, True]),
        ({}, [PORTAL, {"type": "web", "subject": "Refund"}], [True, False]),
    ],
    ids=["the portal", "the form, then the portal", "the form's ticket merged into another"],
)
def test_zammads_public_form_verifies_nobody_and_its_portal_does(stand_in, preferences, articles, believed):
    driver = stand_in("zammad")
    driver.fields_at_first = driver.fields_at_first | {"preferences": preferences}
    since, ticket = driver.now(), driver.ticket(driver.file_ticket("Refund", "gone"))
    ticket.entries.clear()
    driver.webhooks()
    for article in articles:
        driver.comment(ticket, CUSTOMER, "Refund me.", **article)
    desk = driver.connect()

    assert verified(one for hook in driver.webhooks() for one in desk.hear(hook).events) == believed
    assert verified(desk.poll(None, since).events) == believed


def test_chatwoots_signed_identifier_does_not_vouch_for_the_address(stand_in):
    driver = stand_in("chatwoot")
    driver.file_ticket("Refund", "Refund me.")
    [hook] = driver.webhooks()
    body = json.loads(hook.body)
    body["conversation"]["meta"]["hmac_verified"] = True

    assert verified(driver.connect().hear(hook._replace(body=json.dumps(body).encode())).events) == [False, False]
