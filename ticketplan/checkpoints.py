"""Where an installation's signing key and its outside copy of the checkpoints are."""

from pathlib import Path

from audit import files
from audit.signing import Signer
from store.database import Database
from ticketplan.settings import Settings
from tickets.errors import Unusable

NO_KEY = (
    "No checkpoints are signed, because TICKETPLAN_SIGNING_KEY is not set. "
    "Make a key with `ticketplan audit keygen FILE`, and name the file there."
)


def key_path(settings: Settings, *, create: bool = False) -> Path | None:
    """Only embedded mode makes its own key. With an external database, each machine would make a different one."""
    if settings.signing_key or settings.database_url:
        return settings.signing_key
    path = settings.home / "signing-key.pem"
    if create and not path.exists():
        files.create_key(path)
    return path if path.exists() else None


def required_key_path(settings: Settings) -> Path:
    if path := key_path(settings, create=True):
        return path
    raise Unusable(NO_KEY)


def folder(settings: Settings) -> Path:
    return settings.checkpoint_dir or settings.home / "checkpoints"


def losses(settings: Settings, tenant: str) -> list[str]:
    """A restore and a cut log look alike, so only a person can accept one."""
    return [
        f"the log has lost checkpoints, which are kept in {path}; "
        "if a backup was restored on purpose, accept that with `ticketplan restored --over`"
        for path in files.OutsideCopy(folder(settings), tenant).lost()
    ]


def signer(settings: Settings, database: Database) -> Signer | None:
    path = key_path(settings, create=True)
    return Signer(database, files.private_key(path), folder(settings)) if path else None


def worker_environment(settings: Settings) -> dict[str, str]:
    """Supervised workers are given the embedded database by its URL, and would take it for an external one."""
    path = key_path(settings, create=True)
    return {"TICKETPLAN_SIGNING_KEY": str(path)} if path else {}
