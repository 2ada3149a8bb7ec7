"""Reads request bodies, within limits of size, nesting, time and memory."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from fastapi import Request
from starlette.requests import ClientDisconnect

from ticketplan.domain.sanitiser import clean_json
from ticketplan.gateway.problems import Problem

_SPACE = re.compile(r"[ \t\r\n]*")
# A raw NUL or tab inside a string is let through, to be cleaned like an escaped one.
_DECODER = json.JSONDecoder(strict=False)


class Allowance:
    """How large one body may be, and how many bytes all the bodies of its kind may hold together."""

    def __init__(self, each: int, together: int, seconds: float) -> None:
        self._each, self._free, self._seconds = each, together, seconds

    @asynccontextmanager
    async def body(self, request: Request) -> AsyncIterator[bytes]:
        if request.headers.get("content-encoding", "identity").lower() != "identity":
            raise Problem(415, "Send the body without Content-Encoding.")
        if int(request.headers.get("content-length", 0)) > self._each:
            raise self._too_large()
        chunks, size = [], 0
        try:
            with _whole():
                async with asyncio.timeout(self._seconds):
                    async for chunk in request.stream():
                        chunks.append(chunk)
                        size += len(chunk)
                        self._free -= len(chunk)
                        if size > self._each:
                            raise self._too_large()
                        if self._free < 0 and chunk:
                            raise Problem(503, "Too many large bodies are on their way. Send it again.", retry_after=2)
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._free += size

    def _too_large(self) -> Problem:
        return Problem(413, f"The body is over the limit of {self._each:,} bytes. Send less at a time.")


@contextmanager
def _whole() -> Iterator[None]:
    try:
        yield
    except TimeoutError:
        raise Problem(408, "The body did not arrive in time.") from None
    except ClientDisconnect:
        raise Problem(400, "The connection closed before the end of the body.") from None


def text_of(body: bytes) -> str:
    try:
        return body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise Problem(400, f"The body is not UTF-8 (at byte {error.start + 1}).") from None


def json_of(body: bytes, max_depth: int) -> Any:
    """Parsed, and fit to be stored."""
    with _parsing(max_depth):
        document = _DECODER.decode(text_of(body))
    if deeper_than(document, max_depth):
        raise _too_deep(max_depth)
    return clean_json(document)


def items_of(body: bytes, max_items: int, max_depth: int) -> tuple[list[tuple[Any, bytes]], bool]:
    """Each item of a JSON list with the bytes that it was sent as, or else the one value; and whether it was a list."""
    text = text_of(body)

    def past_space(at: int) -> int:
        space = _SPACE.match(text, at)
        return space.end() if space else at

    with _parsing(max_depth):
        at = past_space(0)
        if not text.startswith("[", at):
            return [(_DECODER.decode(text), body)], False
        items: list[tuple[Any, bytes]] = []
        at = past_space(at + 1)
        while not text.startswith("]", at):
            if items and not text.startswith(",", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            if len(items) == max_items:
                raise Problem(413, f"A list holds up to {max_items:,} events. Send fewer at a time.")
            start = past_space(at + 1) if items else at
            value, end = _DECODER.raw_decode(text, start)
            items.append((value, text[start:end].encode()))
            at = past_space(end)
        if past_space(at + 1) < len(text):
            raise json.JSONDecodeError("Extra data", text, at + 1)
        return items, True


def deeper_than(document: Any, depth: int) -> bool:
    level = [document]
    for _ in range(depth):
        nests = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [item for nest in nests for item in nest if isinstance(item, dict | list)]):
            return False
    return True


@contextmanager
def _parsing(max_depth: int) -> Iterator[None]:
    try:
        yield
    except RecursionError:
        raise _too_deep(max_depth) from None
    except json.JSONDecodeError as error:
        raise Problem(400, f"The body is not JSON: {error.msg} at line {error.lineno}, column {error.colno}.") from None
    except ValueError:
        raise Problem(400, "The body holds a number with too many digits.") from None


def _too_deep(max_depth: int) -> Problem:
    return Problem(400, f"The body is nested more than {max_depth} levels deep. Flatten it.")
