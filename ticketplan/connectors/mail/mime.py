"""Takes a raw mail apart, within limits, into decoded headers and readable text."""

import email.policy
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from email.parser import BytesParser
from email.utils import getaddresses
from itertools import count
from typing import Any, NamedTuple

import webencodings

from ticketplan.domain.errors import InvalidEventError
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.text.markup import from_html

MAX_MAIL_BYTES = 50 * 1024 * 1024
MAX_LINES = 1_000_000
MAX_PARTS = 1000
MAX_NESTING = 20

_MAX_HEADER_CHARS = 2000
_MAX_LIST_CHARS = 50_000
_LISTS = {"to", "cc", "references"}
_SEALS = {"application/pgp-signature", "application/pkcs7-signature", "application/x-pkcs7-signature"}


class Address(NamedTuple):
    name: str
    email: str


@dataclass
class Content:
    written: list[str] = field(default_factory=list)
    """The mail's own parts of text."""
    enclosed: list[str] = field(default_factory=list)
    """The names of its attachments, and the mails that it carries."""


class _Lenient(email.policy.Compat32):
    """The newer policy raises on malformed headers, and takes quadratic time on long ones."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        value = " ".join(value[: _MAX_LIST_CHARS if name.lower() in _LISTS else _MAX_HEADER_CHARS].split())
        return name, value.encode(errors="surrogateescape").decode(errors="replace")


def parse_mail(raw: bytes) -> Message:
    """Raises InvalidEventError past a limit."""
    if len(raw) > MAX_MAIL_BYTES or max(raw.count(b"\n"), raw.count(b"\r")) > MAX_LINES:
        raise InvalidEventError(f"the mail has more than {MAX_MAIL_BYTES >> 20} MiB or {MAX_LINES:,} lines")
    parts = count(1)

    class Part(Message):
        depth = 0

        def attach(self, payload: Any) -> None:
            payload.depth = self.depth + 1
            if payload.depth > MAX_NESTING or next(parts) > MAX_PARTS:
                raise InvalidEventError(
                    f"the mail has more than {MAX_PARTS:,} parts, or they are nested over {MAX_NESTING} deep"
                )
            super().attach(payload)

    try:
        return BytesParser(Part, policy=_Lenient()).parsebytes(raw.removeprefix(b"\xef\xbb\xbf").lstrip())
    except (ValueError, TypeError):
        raise InvalidEventError("the mail's Content-Type cannot be read") from None


def words(value: str | None) -> str:
    """A header's text, with its encoded words decoded."""
    if not value or "=?" not in value:
        return value or ""
    try:
        return " ".join(str(email.policy.default.header_factory("subject", value[:_MAX_HEADER_CHARS])).split())
    except ValueError:
        return value


def addresses(mail: Message, header: str) -> list[Address]:
    listed = ", ".join(mail.get_all(header, []))[:_MAX_LIST_CHARS]
    try:
        # Outlook separates with semicolons, and newer Pythons refuse a whole list for one empty entry.
        found = getaddresses([listed.replace(";", ",").strip(", ")])
    except RecursionError:
        return []
    usable = ((name, box) for name, box in found if "@" in box.strip("@") and len(box) <= 320)
    return [Address(words(name), fold_address(box)) for name, box in usable]


def children(part: Message) -> list[Message]:
    payload = part.get_payload() if part.is_multipart() else []
    return [child for child in payload if isinstance(child, Message)]


def content_of(part: Message) -> Content:
    kind, inside = part.get_content_type(), children(part)
    if kind == "multipart/alternative" and inside:
        return _best([content_of(child) for child in inside])
    if kind in ("message/rfc822", "message/global") and inside:
        return Content(enclosed=["\n".join(_forwarded(inside[0]))])
    if kind.startswith("multipart/") and inside:
        contents = [content_of(child) for child in inside]
        return Content([t for one in contents for t in one.written], [t for one in contents for t in one.enclosed])
    if kind in _SEALS or inside:
        return Content()
    # A multipart whose boundary is wrong has no parts, and its text is all that there is.
    readable = kind in ("text/plain", "text/html") or kind.startswith("multipart/")
    if not readable or part.get_content_disposition() == "attachment":
        return Content(enclosed=[f"[attachment: {words(_parameter(part, 'filename')) or kind}]"])
    text = decoded(part)
    if kind == "text/html":
        text = from_html(text)
    elif _parameter(part, "format").lower() == "flowed":
        text = "\n".join(_unwrapped(text, delete_space=_parameter(part, "delsp").lower() == "yes"))
    return Content([text.strip()] if text.strip() else [])


def decoded(part: Message) -> str:
    payload = part.get_payload(decode=True)
    label = _parameter(part, "charset").lower()
    # Programs that know nothing of charsets say ASCII, and send UTF-8.
    encoding = (label != "us-ascii" and webencodings.lookup(label)) or webencodings.UTF8
    text: str = webencodings.decode(payload if isinstance(payload, bytes) else b"", encoding)[0]
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _parameter(part: Message, name: str) -> str:
    try:
        value = part.get_filename("") if name == "filename" else part.get_param(name, "")
    except (ValueError, TypeError):
        return ""
    return value if isinstance(value, str) else value[2]


def _best(alternatives: list[Content]) -> Content:
    """The plainest, unless it is a stub such as "This mail needs HTML"."""
    sizes = [
        sum(len(word) for text in one.written for word in text.split() if "://" not in word) for one in alternatives
    ]
    most = max(sizes)
    whole = [one for one, size in zip(alternatives, sizes, strict=True) if 2 * size >= most]
    best = next((one for one in whole if not _is_a_stub(one, alternatives[-1])), whole[0])
    return Content(best.written, list(dict.fromkeys(name for one in alternatives for name in one.enclosed)))


def _is_a_stub(one: Content, richest: Content) -> bool:
    """Short, and with few of the words that a reader sees."""
    own, seen = (set(re.findall(r"\w+", " ".join(each.written).lower())) for each in (one, richest))
    return len(own) < 50 and 2 * len(own & seen) < len(seen)


def _forwarded(mail: Message) -> Iterator[str]:
    yield "---------- Forwarded message ----------"
    yield from (f"{name}: {words(mail[name])}" for name in ("From", "Date", "Subject", "To") if mail[name])
    content = content_of(mail)
    yield from (f"\n{text}" for text in content.written + content.enclosed)


def _unwrapped(text: str, *, delete_space: bool) -> Iterator[str]:
    """In format=flowed, a line that ends with a space goes on in the next."""
    pieces: list[str] = []
    marks = ""
    for line in text.split("\n"):
        rest = line.lstrip(">")
        own_marks, rest = line[: len(line) - len(rest)], rest.removeprefix(" ")
        if pieces and (own_marks != marks or not rest or rest == "-- "):
            yield "".join(pieces)
            pieces = []
        if not pieces and own_marks:
            pieces.append(f"{own_marks} ")
        marks, goes_on = own_marks, rest.endswith(" ") and rest != "-- "
        pieces.append(rest[:-1] if goes_on and delete_space else rest)
        if not goes_on:
            yield "".join(pieces)
            pieces = []
    yield "".join(pieces)
