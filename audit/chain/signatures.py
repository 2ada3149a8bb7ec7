"""A checkpoint: the heads of the chains that changed, numbered, linked to the one before, and signed."""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import BaseModel, ConfigDict, Field

from ticketplan.audit.records.entries import FORMAT
from ticketplan.audit.records.reader import Line, hashes_to
from ticketplan.domain.keys import canonical, digest, timestamp

PrivateKey = Ed25519PrivateKey
PublicKey = Ed25519PublicKey

_Count = Annotated[int, Field(ge=1, lt=2**62)]


class Head(BaseModel):
    model_config = ConfigDict(strict=True)

    source: str
    ticket: str
    records: _Count
    hash: str


class Checkpoint(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")

    kind: Literal["checkpoint"]
    format: int
    tenant: str
    number: _Count
    prev: str | None
    time: str = Field(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$")
    """Every head had been committed by then."""
    key: str
    heads: list[Head]
    signature: str
    hash: str

    @classmethod
    def read(cls, line: Line) -> "Checkpoint":
        """Raises ValueError unless the line is a checkpoint that matches its own hash."""
        if not hashes_to({name: value for name, value in line.items() if name != "hash"}, line.get("hash")):
            raise ValueError("the hash does not match")
        return cls.model_validate(line)

    def is_signed_by(self, key: PublicKey) -> bool:
        signed = canonical(self.model_dump(exclude={"signature", "hash"}))
        try:
            key.verify(bytes.fromhex(self.signature), signed.encode())
        except (InvalidSignature, ValueError):
            return False
        return True


def fingerprint(key: PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()[:16]


def sign(key: PrivateKey, tenant: str, previous: Checkpoint | None, heads: Sequence[Head], now: datetime) -> Line:
    line: Line = {
        "kind": "checkpoint",
        "format": FORMAT,
        "tenant": tenant,
        "number": previous.number + 1 if previous else 1,
        "prev": previous and previous.hash,
        "time": timestamp(now),
        "key": fingerprint(key.public_key()),
        "heads": [head.model_dump() for head in heads],
    }
    line["signature"] = key.sign(canonical(line).encode()).hex()
    return line | {"hash": digest(canonical(line))}
