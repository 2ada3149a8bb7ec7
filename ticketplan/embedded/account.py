"""The user as whom Postgres runs for root. Any process of that user can reach the database, so it is nobody else's."""

import os
import pwd
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

from ticketplan.embedded.process import StartFailed

USER = "ticketplan-db"

_USERADD = ["useradd", "--system", "--user-group", "--no-create-home", "--home-dir=/nonexistent", "--shell=/bin/false"]
_TRIES = 3


def account() -> dict[str, Any]:
    """As arguments of `Popen`. Postgres refuses to run as root, and initdb as a user that has no name."""
    if os.geteuid() != 0:
        return {}
    # Another command may be adding it at this moment.
    for tries_left in reversed(range(_TRIES + 1)):
        with suppress(KeyError):
            user = pwd.getpwnam(USER)
            return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}
        if tries_left:
            with suppress(OSError):
                subprocess.run([*_USERADD, USER], env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"}, capture_output=True)
    raise StartFailed(
        f"Postgres will not run as root, and `useradd` cannot add the user {USER}; add it, or run as another user"
    )


def hand_over(folder: Path) -> None:
    """Gives the account all in the folder, which may be from a copy, or from a version that ran Postgres as nobody."""
    if not (owner := account()):
        return
    for _, folders, files, fd in os.fwalk(folder):
        for name in (".", *folders, *files):
            with suppress(FileNotFoundError):
                # Only if need be: a new ctime would make the files look like a copy.
                if os.stat(name, dir_fd=fd, follow_symlinks=False).st_uid != owner["user"]:
                    os.chown(name, owner["user"], owner["group"], dir_fd=fd, follow_symlinks=False)
