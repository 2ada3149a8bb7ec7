"""E-mail, in only: a mail server or a script posts each raw message."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from ticketplan.connectors.base import Finding, Heard, Helpdesk, Webhook
from ticketplan.connectors.mail.reader import Mailroom, read_mail
from ticketplan.connectors.signatures import check_secret
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.planner.policy.sections import OneOrMore


def _address(text: str) -> str:
    if "@" not in text.strip("@") or not set(text).isdisjoint(" ,;<>*"):
        raise ValueError("should be one bare address, such as help@example.com")
    return text


def _address_or_domain(text: str) -> str:
    text = text.removeprefix("*").removeprefix("@")
    if "." not in text.strip(".") or not set(text).isdisjoint(" ,;<>*"):
        raise ValueError("should be one bare address or one domain, such as kim@example.com or example.com")
    return text


_Lower = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1), AfterValidator(fold_address)]
_Addresses = tuple[Annotated[_Lower, AfterValidator(_address)], ...]
_AddressesOrDomains = tuple[Annotated[_Lower, AfterValidator(_address_or_domain)], ...]


class Email(Helpdesk):
    mailboxes: Annotated[_Addresses, OneOrMore] = ()
    """The addresses that customers write to."""
    staff: Annotated[_AddressesOrDomains, OneOrMore] = ()
    trusted_server: _Lower | None = None
    """The name at the start of the Authentication-Results header that the receiving server adds."""

    def verify(self, webhook: Webhook) -> None:
        check_secret(self.secret, webhook)

    def hear(self, webhook: Webhook) -> Heard:
        room = Mailroom(self.name, self.mailboxes, self.staff, self.trusted_server)
        return Heard([read_mail(webhook.body, room, webhook.now if webhook.headers else None)])

    def check(self) -> Iterator[Finding]:
        ready = bool(self.secret and self.secret.get_secret_value())
        yield Finding("secret", ready, "" if ready else "Set `secret`. Without it, every mail is refused.")
        if self.staff and not self.trusted_server:
            yield Finding("staff", False, "Set `trusted_server`. Without it, mail from staff counts as a customer's.")
