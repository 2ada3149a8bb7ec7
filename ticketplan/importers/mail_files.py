"""Reads a saved mail, or an mbox of many."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from ticketplan.domain.errors import InvalidEventError
from ticketplan.domain.events import Event
from ticketplan.importers.input_files import MAX_RECORD_CHARS, Rejected

_SNIFFED = 100_000
_SEPARATOR = re.compile(rb"From \S+ +\w{3},? [^\n]{0,40}\d:\d\d")
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?\s*+((?:[\w-]++:.*+\n(?:[ \t].*+\n)*+)++)")
_ESCAPED = re.compile(rb">+From ")


def holds_mail(binary: BinaryIO) -> bool:
    start = binary.read(_SNIFFED)
    binary.seek(0)
    block = _HEADERS.match(start)
    names = {line.partition(b":")[0].lower() for line in block[1].split(b"\n")} if block else set()
    return bool(_SEPARATOR.match(start)) or len(names & {b"from", b"to", b"subject", b"message-id", b"received"}) > 1


def read_mails(path: Path, binary: BinaryIO, source: str | None) -> Iterator[Event | Rejected]:
    from ticketplan.connectors.mail.mime import MAX_MAIL_BYTES
    from ticketplan.connectors.mail.reader import Mailroom, read_mail
    from ticketplan.connectors.mail.threads import Threads

    room, threads = Mailroom(source or "email"), Threads()
    for line, raw in _split(binary, MAX_MAIL_BYTES + 1):
        try:
            mail = read_mail(raw, room)
        except InvalidEventError as error:
            yield Rejected(f"{path}:{line}", str(error), raw[:MAX_RECORD_CHARS])
        else:
            threads.place(mail)
            yield mail


def _split(binary: BinaryIO, most: int) -> Iterator[tuple[int, bytes]]:
    """Each mail with its first line's number. The standard library's mbox wants a path, and loads any size of mail."""
    first = binary.readline(most)
    if not _SEPARATOR.match(first):
        yield 1, first + binary.read(most)
        return
    start, mail = 1, bytearray()
    for number, line in enumerate(iter(lambda: binary.readline(most), b""), 2):
        if _SEPARATOR.match(line):
            yield start, bytes(mail)
            start, mail = number, bytearray()
        elif len(mail) < most:
            mail += line[1:] if _ESCAPED.match(line) else line
    yield start, bytes(mail)
