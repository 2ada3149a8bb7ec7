"""Finds in a bounce the addresses that failed, and the mail that came back."""

import re
from email.message import Message

from ticketplan.connectors.mail.mime import addresses, children, decoded, parse_mail
from ticketplan.domain.events import Bounce
from ticketplan.planner.expressions.addresses import fold_address

_MOST = 100
_DAEMONS = ("mailer-daemon@", "postmaster@")
_RETURNED = re.compile(r"^(?:Return-Path|Received|Message-ID|DKIM-Signature|References):", re.IGNORECASE | re.MULTILINE)
# As qmail, Postfix and Exim list them: at the start of a line, with nothing or a colon after it.
_LISTED = re.compile(r"^[ \t]*<?([^\s<>@:]{1,64}@[\w.-]{1,255})>?(?::|[ \t]*$)", re.MULTILINE)
_FOR_GOOD = re.compile(r"\b5\d\d[ -]|(?<![\d.])5\.\d\.\d{1,3}(?!\.?\d)|permanent", re.IGNORECASE)
_FOR_NOW = re.compile(r"\bdelayed\b|not yet been delivered|will (?:be )?retr|warning (?:message )?only", re.IGNORECASE)


def bounces_in(mail: Message, text: str) -> list[Bounce] | None:
    """None if it is no delivery report; one inside a forwarded mail is that mail's. A mere delay is no bounce."""
    reports = [part for part in children(mail) if part.get_content_type() == "message/delivery-status"]
    if reports:
        found = [bounce for report in reports for block in children(report) if (bounce := _reported(block))]
    else:
        notice = _RETURNED.split(text[:20_000], maxsplit=1)[0]
        failed = [one.email for one in addresses(mail, "x-failed-recipients")]
        if not failed and any(one.email.startswith(_DAEMONS) for one in addresses(mail, "from")):
            ours = {one.email for one in addresses(mail, "to")}
            failed = [address for address in map(fold_address, _LISTED.findall(notice)) if address not in ours]
        if not failed:
            return None
        permanent = bool(_FOR_GOOD.search(notice))
        found = [] if _FOR_NOW.search(notice) else [Bounce(address=one, permanent=permanent) for one in failed]
    return list({bounce.address: bounce for bounce in found}.values())[:_MOST]


def returned_mail(mail: Message, text: str) -> Message | None:
    """At least its headers, whether they are attached or pasted into the text."""
    for part in children(mail):
        if part.get_content_type() in ("message/rfc822", "message/global") and children(part):
            return children(part)[0]
        if part.get_content_type() == "text/rfc822-headers":
            text = decoded(part)
    pasted = _RETURNED.search(text)
    return parse_mail(text[pasted.start() :].partition("\n\n")[0].encode(errors="replace")) if pasted else None


def _reported(block: Message) -> Bounce | None:
    # The original recipient is the address that was written to; the final one may be where it forwards.
    recipient = block.get("original-recipient", "")
    recipient = recipient if "@" in recipient else block.get("final-recipient", "")
    address = fold_address(recipient.rpartition(";")[2].strip(" <>"))
    if not block.get("action", "").lower().startswith("failed") or "@" not in address or len(address) > 320:
        return None
    return Bounce(address=address, permanent=not block.get("status", "").startswith("4"))
