"""`notify`: a message to staff, through a Slack-style webhook or SMTP."""

import html
import smtplib
import ssl
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any, ClassVar
from urllib.parse import unquote, urlsplit

from pydantic import Field, field_validator

from ticketplan.actions.connections import Connection
from ticketplan.actions.http import exchange
from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import render


class _NoTls(Exception):
    """The mail, or the password, could be read on its way."""


class Notify(Call):
    kind_name = "notify"
    connection_kinds: ClassVar[tuple[str, ...]] = ("slack", "smtp")
    tells_staff: ClassVar[bool] = True

    connection: str = Field(description="The name of a `slack` or `smtp` connection.")
    text: str = Field(min_length=1, description="The message to staff.")
    subject: str = Field("Ticket {{ ticket.id }}", description="The subject of a mail.")
    to: tuple[str, ...] = Field((), description="Who gets a mail. By default, the connection's `to`.")
    """For mail, in place of the connection's own recipients."""

    @field_validator("to", mode="before")
    @classmethod
    def _one_address_is_a_list(cls, value: object) -> object:
        return (value,) if isinstance(value, str) else value

    def arguments(self, scope: Scope) -> dict[str, Any]:
        to = [render(address, scope) for address in self.to]
        return {"text": render(self.text, scope), "subject": render(self.subject, scope), "to": to}

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        connection = context.connection
        assert connection is not None
        if connection.kind == "smtp":
            return _mail(connection, arguments["to"] or connection.to, arguments, context)
        # Slack reads <!channel> and <url|label> in a text; with these three escaped it reads nothing.
        text = html.escape(arguments["text"], quote=False)
        request = {"method": "POST", "path": "", "headers": {}, "json": {"text": text, "mrkdwn": False}}
        outcome = exchange(request, context, writes=True)
        return Outcome.retry(outcome.reason) if outcome.reason == "HTTP 503" else replace(outcome, result=None)


def _mail(connection: Connection, recipients: Sequence[str], arguments: Any, context: CallContext) -> Outcome:
    if not recipients:
        return Outcome.refused("there is nobody to send it to; give the connection a `to`")
    recipients = [address for address in recipients if address not in context.bounced]
    if not recipients:
        return Outcome.refused("mail to every recipient bounces; see `ticketplan bounce check`")
    message = EmailMessage()
    try:
        message["To"] = [Address(addr_spec=recipient.strip()) for recipient in recipients]
    except Exception:  # The parser raises several kinds, some of them its own slips.
        return Outcome.refused("a recipient is not one plain mail address")
    message["From"] = connection.sender
    message["Subject"] = " ".join(arguments["subject"].split())[:200]
    message["Date"] = formatdate(usegmt=True)
    message["Message-ID"] = f"<{context.key}@ticketplan.invalid>"
    # Keeps an out-of-office responder from answering, and so from opening a ticket.
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(arguments["text"])
    try:
        server = _signed_in(connection, context.timeout / 2)
    except _NoTls:
        return Outcome.refused(
            "could not sign in: the mail server offers no STARTTLS; use one that does, or smtps://. "
            "With no password, on a network that nobody else can read, set `allow_cleartext: true`"
        )
    except OSError as error:
        permanent = isinstance(error, smtplib.SMTPNotSupportedError) or getattr(error, "smtp_code", 0) >= 500
        return (Outcome.refused if permanent else Outcome.retry)(f"could not sign in ({type(error).__name__})")
    with closing(server):
        try:
            server.send_message(message)
        except smtplib.SMTPRecipientsRefused as error:
            return _rejected(min(code for code, _ in error.recipients.values()))
        except smtplib.SMTPResponseException as error:
            return _rejected(error.smtp_code)
        except OSError as error:
            return Outcome.unknown(f"no whole answer came ({type(error).__name__})")
        with suppress(OSError):
            server.quit()
    return Outcome.done()


def _rejected(code: int) -> Outcome:
    return (Outcome.refused if code >= 500 else Outcome.retry)(f"SMTP {code}")


def _signed_in(connection: Connection, timeout: float) -> smtplib.SMTP:
    url = urlsplit(connection.url.get_secret_value())
    host, tls = url.hostname or "", ssl.create_default_context()
    if url.scheme == "smtps":
        server: smtplib.SMTP = smtplib.SMTP_SSL(host, url.port or 465, timeout=timeout, context=tls)
    else:
        server = smtplib.SMTP(host, url.port or 587, timeout=timeout)
        # A server that is busy is no server without TLS.
        if 400 <= (greeting := server.ehlo())[0] < 500:
            server.close()
            raise smtplib.SMTPHeloError(*greeting)
        if server.has_extn("starttls"):
            server.starttls(context=tls)
        elif connection.mail_needs_tls:
            server.close()
            raise _NoTls
    if url.username:
        server.login(unquote(url.username), unquote(url.password or ""))
    return server
