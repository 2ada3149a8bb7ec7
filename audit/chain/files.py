"""The files beside the database: keys, exports, and the outside copy of the checkpoints."""

import os
import re
import sys
import tempfile
from bisect import bisect_left
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import TextIO

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization

from ticketplan.audit.chain.signatures import PrivateKey, PublicKey
from ticketplan.domain.errors import UsageError

MAX_LINE = 128 * 1024 * 1024
LOST, ACCEPTED = "lost", "until"
_MAX_KEY_BYTES = 64 * 1024
_FILES_PER_FOLDER = 1000


def create_key(path: Path) -> bool:
    """False if there is a file already. Of several processes that try at once, one wins."""
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _draft(path, PrivateKey.generate().private_bytes(*form), 0o600) as draft:
            os.link(draft, path)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.exists():
            return False
        raise UsageError(f"The key cannot be written to {path} ({error.strerror}).") from None
    return True


def private_key(path: Path) -> PrivateKey:
    try:
        key = serialization.load_pem_private_key(_key_bytes(path), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PrivateKey):
        raise UsageError(f"{path} is not an unencrypted Ed25519 private key. Make one with `ticketplan audit keygen`.")
    return key


def public_keys(path: Path) -> list[PublicKey]:
    """The file may hold several, one after the other."""
    blocks = re.findall(rb"-----BEGIN.*?-----END[^\n]*", _key_bytes(path), re.DOTALL)
    return [_public_key(block, path) for block in blocks or [b""]]


def _public_key(pem: bytes, path: Path) -> PublicKey:
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, PublicKey):
        raise UsageError(
            f"{path} is not an Ed25519 public key in PEM. `ticketplan audit public-key > FILE` writes one."
        )
    return key


def public_pem(key: PublicKey) -> str:
    return key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode()


def _key_bytes(path: Path) -> bytes:
    with _opened(path) as stream:
        return stream.read(_MAX_KEY_BYTES).encode(errors="replace")


def lines_of(path: Path) -> Generator[str, None, None]:
    """`-` is standard input."""
    with _opened(path) as stream:
        while line := stream.readline(MAX_LINE):
            if len(line) == MAX_LINE:
                raise UsageError(f"{path} has a line of over {MAX_LINE:,} characters, which no audit export has.")
            yield line


@contextmanager
def _opened(path: Path) -> Iterator[TextIO]:
    source = sys.stdin.fileno() if str(path) == "-" else path
    try:
        # A damaged byte must survive decoding, so that its line fails its hash and is named.
        with open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=source is path) as stream:
            yield stream
    except OSError as error:
        raise UsageError(f"{path} cannot be read ({error.strerror}).") from None


def outside_checkpoints(path: Path, tenant: str) -> Iterator[tuple[str, str]]:
    """The place and text of each checkpoint in a file, a tenant's folder, or the folder of all tenants."""
    if path.is_dir():
        for file in _json_files(path / tenant if (path / tenant).is_dir() else path, depth=1):
            yield from outside_checkpoints(file, tenant)
        return
    empty = True
    for number, line in enumerate(lines_of(path), start=1):
        if line.strip():
            empty = False
            yield (str(path) if number == 1 else f"{path}:{number}"), line
    if empty:
        yield str(path), ""


def _json_files(folder: Path, depth: int) -> Iterator[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise UsageError(f"{folder} cannot be read ({error.strerror}).") from None
    for entry in entries:
        if depth and re.fullmatch(r"\d{9}", entry.name) and entry.is_dir():
            yield from _json_files(entry, depth - 1)
        elif entry.suffix in (".json", ".jsonl") and not entry.name.startswith(".") and entry.is_file():
            yield entry


class OutsideCopy:
    """One tenant's checkpoints, a file each. They are written in order, and never replaced."""

    def __init__(self, folder: Path, tenant: str) -> None:
        self.folder = folder / tenant

    def path(self, number: int) -> Path:
        return self.folder / f"{number // _FILES_PER_FOLDER:09}" / f"{number:012}.json"

    def read(self, number: int) -> str | None:
        path = self.path(number)
        return path.read_text(encoding="utf-8", errors="replace").strip() if path.exists() else None

    def copied(self, last: int) -> int:
        """How many of the checkpoints up to `last` are here."""
        if self.path(last).exists():
            return last
        return bisect_left(range(1, last + 1), True, key=lambda number: not self.path(number).exists())

    def set_aside(self, label: str, now: datetime) -> Path:
        """They stay as evidence of what the log once held. No tenant's name has a dot."""
        return self.folder.rename(self.folder.with_name(f"{self.folder.name}.{label}-{now:%Y%m%dT%H%M%SZ}"))

    def lost(self) -> list[Path]:
        """The folders that were set aside with nobody's word that the loss was a restore."""
        return sorted(self.folder.parent.glob(f"{self.folder.name}.{LOST}-*"))

    def accept_losses(self) -> list[Path]:
        return [one.rename(one.with_suffix(one.suffix.replace(LOST, ACCEPTED))) for one in self.lost()]

    def write(self, number: int, line: str) -> None:
        path = self.path(number)
        if path.exists():
            return
        if not path.parent.is_dir():
            path.parent.mkdir(parents=True, exist_ok=True)
            _sync(self.folder)
            _sync(self.folder.parent)
        # Another signer may get there first, with the same bytes.
        with _draft(path, f"{line}\n".encode(), 0o644) as draft:
            draft.replace(path)


@contextmanager
def _draft(path: Path, content: bytes, mode: int) -> Iterator[Path]:
    """The content, on disk under another name, so that a crash never leaves half a file under the real one."""
    descriptor, name = tempfile.mkstemp(prefix=".", suffix=".tmp", dir=path.parent)
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            draft.chmod(mode)
            stream.write(content)
            stream.flush()
            os.fsync(descriptor)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
    _sync(path.parent)


def _sync(folder: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
