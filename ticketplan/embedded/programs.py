"""Fetches conda-forge's builds of programs, once, into a cache."""

import hashlib
import os
import platform
import shutil
import stat
import sys
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import platformdirs

from ticketplan.domain.errors import OutageError, UsageError

# A data folder belongs to one major version of Postgres: raising it needs an upgrade path for existing homes.
SERVER_SPECS = ["postgresql 18.*", "pgvector", "redis-server 8.*"]

_CHANNEL_SETTING = "TICKETPLAN_CONDA_CHANNEL"
_DONE = ".installed"


def default_cache_dir() -> Path:
    """Where downloads are kept."""
    if chosen := os.environ.get("TICKETPLAN_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    if sys.platform != "win32" and os.geteuid() == 0:
        # Postgres then runs as a user who cannot enter root's home folder.
        return Path("/var/cache/ticketplan")
    return platformdirs.user_cache_path("ticketplan")


def install(
    name: str, specs: list[str], cache_dir: Path | None = None, *, say: Callable[[str], None] = lambda _: None
) -> Path:
    """The folder, with its bin/, that holds the packages. `say` hears of it if they must be fetched first."""
    wanted = "\n".join([sys.platform, platform.machine(), *sorted(specs)])
    folder = ((cache_dir or default_cache_dir()) / "programs").resolve()
    prefix = folder / f"{name}-{_short_hash(wanted.encode())}"
    if not _is_installed(prefix) and (prefix / _DONE).exists():
        # It was made under another path, by which someone may be running it, as from another container.
        prefix = prefix.with_name(f"{prefix.name}-{_short_hash(bytes(folder))}")
    if _is_installed(prefix):
        return prefix

    from filelock import FileLock

    try:
        _make_readable_folder(folder)
        with FileLock(folder / f"{prefix.name}.lock"):
            if not (prefix / _DONE).exists():
                say(f"Fetching {', '.join(spec.split()[0] for spec in specs)} from conda-forge (first run only)")
                _install_afresh(specs, prefix)
    except OSError as error:
        raise UsageError(
            f"cannot install programs in {folder} ({error.strerror or error}); "
            "set TICKETPLAN_CACHE_DIR to a folder that you can write to"
        ) from None
    return prefix


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:8]


def _is_installed(prefix: Path) -> bool:
    # The programs have their own path written into them, so a cache that was moved is of no use.
    try:
        return prefix.samefile(os.fsdecode((prefix / _DONE).read_bytes()))
    except OSError:
        return False


def _make_readable_folder(folder: Path) -> None:
    for part in [*reversed(folder.parents), folder]:
        if not part.exists():
            part.mkdir(exist_ok=True)
            part.chmod(0o755)


def _install_afresh(specs: list[str], prefix: Path) -> None:
    """Beside the prefix, which appears whole or not at all."""
    downloads, draft = (prefix.with_name(f".{prefix.name}.{use}") for use in ("downloads", "draft"))
    for leftover in (draft, downloads):
        shutil.rmtree(leftover, ignore_errors=True)
    downloads.mkdir(mode=0o700)
    try:
        _fetch(specs, draft, prefix, downloads)
        (draft / _DONE).write_bytes(bytes(prefix))
        # Whatever the umask, anyone may run the programs and only their owner may change them.
        for path in [draft, *draft.rglob("*")]:
            mode = path.lstat().st_mode
            if not stat.S_ISLNK(mode):
                path.chmod(0o755 if stat.S_ISDIR(mode) or mode & stat.S_IXUSR else 0o644)
        # After a power cut the name must not stand for files that never reached the disk.
        os.sync()
        # Without its mark, a prefix is an earlier version's unfinished install, and nothing was ever started from it.
        if not (prefix / _DONE).exists():
            shutil.rmtree(prefix, ignore_errors=True)
        draft.rename(prefix)
    finally:
        for leftover in (draft, downloads):
            shutil.rmtree(leftover, ignore_errors=True)


def _fetch(specs: list[str], draft: Path, prefix: Path, downloads: Path) -> None:
    import asyncio

    import rattler
    from rattler.networking import RetryMiddleware

    channel = os.environ.get(_CHANNEL_SETTING) or "conda-forge"

    async def fetch() -> None:
        client = rattler.Client([RetryMiddleware(2)], timeout=600)
        records = await rattler.solve(
            [channel],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records,
            draft,
            cache_dir=downloads / "packages",
            client=client,
            show_progress=False,
            alternative_target_prefix=prefix,
        )

    try:
        asyncio.run(fetch())
    except Exception as error:  # rattler's errors have no common base class
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        cause = lines[-1] if lines else type(error).__name__
        if password := urlsplit(channel).password:
            cause = cause.replace(password, "***")
        source = "conda-forge" if channel == "conda-forge" else f"the channel in {_CHANNEL_SETTING}"
        raise OutageError(
            f"cannot fetch {', '.join(specs)} from {source} ({cause[:200]}); check the network, set {_CHANNEL_SETTING} "
            "to a mirror, or use your own servers with TICKETPLAN_DATABASE_URL and TICKETPLAN_BROKER_URL"
        ) from None
