"""The two ways to back Postgres up. Each makes a backup, and gives the function that restores it."""

import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import psycopg

from tests.support.servers import Running


def dump(postgres: Running, folder: Path) -> Callable[[], None]:
    """As docs/operations.md has it."""
    _run(postgres, "pg_dump", "--format=custom", "--compress=0", f"--file={folder / 'dump'}")

    def restore() -> None:
        server, _, name = postgres.url.rpartition("/")
        with psycopg.connect(f"{server}/postgres", autocommit=True) as admin:
            admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
            admin.execute(f"CREATE DATABASE {name} OWNER ticketplan_owner")
        _run(postgres, "pg_restore", "--single-transaction", folder / "dump")

    return restore


def copy_of_files(postgres: Running, folder: Path) -> Callable[[], None]:
    """Like a disk's snapshot: put back, it looks to Postgres like a crash."""
    _run(postgres, "pg_basebackup", "--checkpoint=fast", "--no-sync", "--no-manifest", f"--pgdata={folder / 'data'}")

    def restore() -> None:
        postgres.kill()
        data = postgres.server.folder / "data"
        owner = data.stat()
        shutil.rmtree(data)
        shutil.move(folder / "data", data)
        for path in (data, *data.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)
        postgres.start()

    return restore


def _run(postgres: Running, program: str, *arguments: str | Path) -> None:
    quietly = os.environ | {"PGOPTIONS": "-c client_min_messages=error"}
    subprocess.run([postgres.server.bin / program, f"--dbname={postgres.url}", *arguments], check=True, env=quietly)
