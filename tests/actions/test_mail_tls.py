"""Mail to another machine needs TLS. Addresses that are not loopback are only loaded, and never called."""

import pytest
from aiosmtpd.controller import Controller

from tests.support.channels import Mailbox
from tests.support.servers import free_ports
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext
from ticketplan.actions.notify import Notify


def smtp(url, **more):
    return Connection(kind="smtp", url=url, sender="agent@example.test", **more)


@pytest.mark.parametrize(
    ("place", "waived", "needed"),
    [
        ("mail.example.test", False, True),
        ("mail.example.test", True, False),
        ("localhost", False, False),
        ("user:s3cret@localhost", True, True),
    ],
)
def test_only_mail_with_no_password_may_do_without_tls_on_this_machine_or_by_waiver(place, waived, needed):
    assert smtp(f"smtp://{place}", allow_cleartext=waived).mail_needs_tls == needed


def test_a_server_that_offers_no_starttls_gets_no_mail_unless_that_is_waived():
    mailbox, [port] = Mailbox(), free_ports(1)
    server = Controller(mailbox, hostname="127.0.0.1", port=port)

    def send(**more):
        # This short form of 127.0.0.1 is not taken for loopback.
        context = CallContext("default", "T", "act", "key", 10, smtp(f"smtp://127.1:{port}", **more))
        return Notify(connection="mail", text="Hi").send({"text": "Hi", "subject": "T", "to": ["a@b.test"]}, context)

    server.start()
    try:
        outcome = send()
        assert (outcome.status, "allow_cleartext" in outcome.reason, mailbox.mails) == ("refused", True, [])
        assert (send(allow_cleartext=True).status, len(mailbox.mails)) == ("done", 1)
    finally:
        server.stop()
