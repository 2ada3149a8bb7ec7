"""The process that runs a home's servers for as long as any command uses them.

It has a session of its own, so it is still there to stop them after Ctrl-C or kill -9 of a command.
What it prints is for the user: the command that started it passes the lines on.
"""

import os
import signal
import sys
import time
from pathlib import Path

from ticketplan.embedded.locks import Lock
from ticketplan.embedded.postgres import Postgres
from ticketplan.embedded.process import Server, StartFailed
from ticketplan.embedded.redis import Redis

_TICK_SECONDS = 0.02
_RESTART_SECONDS = 1


def keep(prefix: Path, running_fd: int) -> None:
    # Paths stay relative: they are short, and cannot come to mean a new home that was put in this one's place.
    here = Path()
    servers = [
        Redis(prefix, here / "redis", inherit=[running_fd]),
        Postgres(prefix, here / "postgres", inherit=[running_fd]),
    ]
    users, ready = Lock(here, "users"), Lock(here, "ready")
    signals: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda number, _: signals.append(number))

    def is_wanted() -> bool:
        # Once taken, the lock is kept to the end, so that a new command waits for the shutdown.
        return not signals and not users.try_take()

    try:
        for server in servers:
            if server.log.exists():
                server.log.replace(server.log.with_suffix(".previous.log"))
            server.launch()
        for server in servers:
            while not _has_started(server):
                if not is_wanted():
                    return
                time.sleep(_TICK_SECONDS / 4)
        ready.take()
        while is_wanted():
            time.sleep(_TICK_SECONDS)
            for server in servers:
                if not server.is_alive():
                    time.sleep(_RESTART_SECONDS)
                    server.repair()
                    server.launch()
    finally:
        ready.release()
        for server in servers:
            server.ask_to_stop()
        for server in servers:
            server.stop()


def _has_started(server: Server) -> bool:
    if server.is_alive():
        return server.is_ready()
    if not (repaired := server.repair()):
        raise server.failure()
    print(repaired, flush=True)
    server.launch()
    return False


def main() -> None:
    folder, prefix, running_fd = sys.argv[1:]
    os.chdir(folder)
    os.umask(0o077)
    try:
        keep(Path(prefix), int(running_fd))
    except (StartFailed, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
