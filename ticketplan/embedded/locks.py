"""The lock files through which commands share one home. The kernel drops a lock when its holder dies.

users    Shared by every command. The supervisor stops the servers once it can have this one to itself.
running  Held by the supervisor and inherited by the servers, so it is free only when all of them have gone.
ready    Held by the supervisor while the servers take connections.
door     Held by a command that is coming or going, so that the last one out knows that it is the last.
"""

import fcntl
import os
from pathlib import Path
from typing import Literal, Self


class Lock:
    def __init__(self, folder: Path, name: Literal["users", "running", "ready", "door"]) -> None:
        self.fd = os.open(folder / f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.fd)

    def take(self, *, shared: bool = False) -> None:
        fcntl.flock(self.fd, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)

    def try_take(self, *, shared: bool = False) -> bool:
        try:
            fcntl.flock(self.fd, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def release(self) -> None:
        fcntl.flock(self.fd, fcntl.LOCK_UN)

    def could_take(self, *, shared: bool = False) -> bool:
        taken = self.try_take(shared=shared)
        self.release()
        return taken
