"""Limits how much an SDK reads of an HTTP answer."""

from collections.abc import AsyncIterator, Callable
from typing import Any

ACCEPTED = {"Accept-Encoding": "gzip"}
_CODINGS = ("identity", "gzip", "deflate")
# gzip makes at most a thousand times as much of each piece. Other codings know no such bound.
_PIECE = 1024


class UnknownCoding(ValueError):
    """Nothing bounds how large it would be when unpacked."""


def count_as_read(response: Any, count: Callable[[int, int], None]) -> None:
    """`count` gets the unpacked size of each piece and of the answer so far, and raises to stop the reading.

    The SDKs read an answer whole. However they ask for it, it comes through these two methods.
    """
    raw, decoded = response.aiter_raw, response.aiter_bytes
    coding = response.headers.get("content-encoding", "identity").lower()

    async def in_pieces() -> AsyncIterator[bytes]:
        async for chunk in raw():
            for start in range(0, len(chunk), _PIECE):
                yield chunk[start : start + _PIECE]

    async def counted() -> AsyncIterator[bytes]:
        size = 0
        async for chunk in decoded():
            count(len(chunk), size := size + len(chunk))
            yield chunk

    if coding not in _CODINGS:
        raise UnknownCoding("the answer is in a coding that was not asked for")
    response.aiter_bytes = counted
    if coding != "identity":
        response.aiter_raw = in_pieces
