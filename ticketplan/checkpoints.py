"""Where an installation's keys and its outside copy of the checkpoints are."""

import tempfile
from pathlib import Path

import structlog

from ticketplan.audit.chain import files
from ticketplan.audit.chain.evidence import Evidence
from ticketplan.audit.chain.signatures import PrivateKey, PublicKey
from ticketplan.audit.chain.signer import Signer, stored_keys
from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import digest
from ticketplan.homes import prepare_home
from ticketplan.settings import Settings
from ticketplan.store.database import Database

log = structlog.get_logger()

NO_KEY = (
    "TICKETPLAN_SIGNING_KEY is not set, so each clock signs with a key that it makes, and verification takes the "
    "public keys from the database. Make a key with `ticketplan audit keygen FILE`, and name the file there."
)


def key_path(settings: Settings, *, create: bool = False) -> Path | None:
    """The one key of the installation: the configured one, or embedded mode's own."""
    if settings.signing_key or settings.database_url:
        return settings.signing_key
    path = settings.home / "signing-key.pem"
    if create and not path.exists():
        files.create_key(path)
    return path if path.exists() else None


def folder(settings: Settings) -> Path:
    return settings.checkpoint_dir or _own_folder(settings) / "checkpoints"


def signer(settings: Settings, database: Database) -> Signer:
    if path := key_path(settings, create=True):
        return Signer(database, files.private_key(path), folder(settings))
    try:
        prepare_home(settings.home)
        files.create_key(path := _own_folder(settings) / "signing-key.pem")
    except (UsageError, OSError) as error:
        # A service's user may have no home to write to.
        log.warning("signing_key_not_kept", reason=str(error))
        outside = settings.checkpoint_dir or Path(tempfile.mkdtemp(prefix="ticketplan-checkpoints-"))
        return Signer(database, PrivateKey.generate(), outside, generated=True)
    return Signer(database, files.private_key(path), folder(settings), generated=True)


def given_keys(settings: Settings) -> list[PublicKey]:
    """Those that this machine knows without asking the database."""
    keys = files.public_keys(settings.public_key) if settings.public_key else []
    if path := key_path(settings):
        keys.append(files.private_key(path).public_key())
    return list({key.public_bytes_raw(): key for key in keys}.values())


def evidence(settings: Settings, database: Database | None, tenant: str) -> Evidence:
    """The database is asked only if no key is given."""
    keys, copy = given_keys(settings), files.OutsideCopy(folder(settings), tenant)
    if from_database := not keys and database is not None:
        assert database is not None
        with database.transaction(tenant) as transaction:
            keys = stored_keys(transaction)
    return Evidence(tenant, keys, copy.folder if copy.folder.is_dir() else None, copy.lost(), from_database)


def worker_environment(settings: Settings) -> dict[str, str]:
    """Supervised workers are given the embedded database by its URL, and would take it for an external one."""
    path = key_path(settings, create=True)
    return {"TICKETPLAN_SIGNING_KEY": str(path)} if path else {}


def _own_folder(settings: Settings) -> Path:
    """One home may serve its embedded database and several external ones, whose checkpoints must not mix."""
    if settings.signing_key or not settings.database_url:
        return settings.home
    return settings.home / "deployments" / digest(settings.database_name)[:16]
