"""The way in to embedded mode: a home's Postgres and Redis, for the length of a `with` block."""

import errno
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.embedded.programs import SERVER_SPECS, install
from ticketplan.homes import prepare_home

# Leaves room for the sockets' names within the 103 bytes of macOS (Linux has 107), and needs no quoting in a URL.
_PLAIN_PATH = re.compile(r"[A-Za-z0-9_./-]{1,75}")
# A new database takes about half of this, and Postgres writes its log in files of 16 MB.
_ROOM_MB = 80


@dataclass(frozen=True)
class Servers:
    """Good for this process and its children, until the block ends."""

    database_url: str
    broker_url: str


@contextmanager
def servers(home: Path, cache_dir: Path, say: Callable[[str], None]) -> Iterator[Servers]:
    """Start the home's servers, or join them if they are running. They stop when their last user has gone."""
    if sys.platform == "win32":
        raise UsageError(
            "embedded mode does not run on Windows; use WSL, or set TICKETPLAN_DATABASE_URL and TICKETPLAN_BROKER_URL"
        )
    # These need modules that Windows lacks.
    from ticketplan.embedded import postgres, redis
    from ticketplan.embedded.server_client import use_servers

    with _naming_a_full_disk(home), ExitStack() as stack:
        try:
            folder = _private_folder(home.expanduser().resolve())
            prefix = install("servers", SERVER_SPECS, cache_dir, say=say)
            stack.enter_context(use_servers(folder, prefix, say))
            short = stack.enter_context(_short_path(folder))
        except OSError as error:
            raise UsageError(
                f"cannot keep state in {home} ({error.strerror}); set TICKETPLAN_HOME to a folder that you can write to"
            ) from None
        host = (short / "postgres" / postgres.SOCKET).parent
        yield Servers(
            database_url=f"postgresql://{postgres.ROLE}@/{postgres.DATABASE}?host={host}&port={postgres.PORT}",
            broker_url=f"redis+socket://{short / 'redis' / redis.SOCKET}",
        )


def has_database(home: Path) -> bool:
    try:
        return (home / "servers" / "postgres" / "data").exists()
    except PermissionError:
        return True  # It is another user's, and starting it will say so.


@contextmanager
def _naming_a_full_disk(home: Path) -> Iterator[None]:
    """A server that cannot write cannot write why, either."""
    try:
        yield
    except (OutageError, OSError) as error:
        if cause := _lack_of_room(home):
            raise OutageError(
                f"The disk that holds {home} is full, or nearly ({cause}). Free at least {_ROOM_MB} MB, or set "
                "TICKETPLAN_HOME to a folder on another disk."
            ) from error
        raise


def _lack_of_room(home: Path) -> str | None:
    """By trying, which also meets a quota and a lack of inodes."""
    try:
        with tempfile.TemporaryFile(dir=home) as file:
            for _ in range(_ROOM_MB):
                file.write(os.urandom(2**20))
            file.flush()
    except OSError as error:
        return error.strerror if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    return None


def _private_folder(home: Path) -> Path:
    prepare_home(home)
    folder = home / "servers"
    folder.mkdir(mode=0o700, exist_ok=True)
    if folder.stat().st_uid != os.geteuid():
        raise UsageError(
            f"{folder} belongs to another user; run as that user, or set TICKETPLAN_HOME to your own folder"
        )
    folder.chmod(0o700)
    return folder


@contextmanager
def _short_path(folder: Path) -> Iterator[Path]:
    """A name for the folder that fits in a socket's address."""
    if _PLAIN_PATH.fullmatch(str(folder)):
        yield folder
    elif sys.platform == "linux":
        # Unlike a link in a temporary folder, this leaves nothing behind after kill -9.
        fd = os.open(folder, os.O_RDONLY)
        try:
            yield Path(f"/proc/{os.getpid()}/fd/{fd}")
        finally:
            os.close(fd)
    else:
        with tempfile.TemporaryDirectory(prefix="ticketplan-", dir="/tmp") as temporary:
            link = Path(temporary, "servers")
            link.symlink_to(folder)
            yield link
