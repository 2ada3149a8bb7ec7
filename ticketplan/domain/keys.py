"""Fixed-size keys and digests for values of any length."""

import hashlib
import json
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False)


class Taken(NamedTuple):
    """A `once` key that some ticket holds."""

    key: str
    ticket: str
    done: bool
    same_call: bool
    """It was taken for a write with the arguments that were asked about."""
    at: datetime


def canonical(value: object) -> str:
    """The one JSON spelling of a value that is hashed. Stored hashes depend on it, so it never changes."""
    return _CANONICAL.encode(value)


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@lru_cache(maxsize=4096)
def key_of(*parts: str) -> str:
    """A UUID made from names, so that a long id fits an index and needs no look-up."""
    # The same as canonical(parts) and str(UUID(...)), at a quarter of the cost. An event needs a dozen keys.
    hexed = digest(f"[{','.join(map(canonical, parts))}]")
    return f"{hexed[:8]}-{hexed[8:12]}-{hexed[12:16]}-{hexed[16:20]}-{hexed[20:32]}"


@lru_cache(maxsize=16)
def timestamp(moment: datetime) -> str:
    """UTC at a fixed precision, so that the order of the strings is the order in time."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
