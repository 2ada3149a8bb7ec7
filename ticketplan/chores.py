"""Wires up the clock's slow duties."""

import structlog

from consumers import chores
from store.database import Database
from ticketplan import checkpoints
from ticketplan.embedded.redis import SOCKET
from ticketplan.installation import Installation
from ticketplan.leftovers import journal_chore

log = structlog.get_logger()


def start_chores(installation: Installation) -> None:
    settings, database = installation.settings, Database(installation.database_url)
    duties = [chores.retention(database, settings.retention_days)] if settings.retention_days else []
    # A supervised clock is given the embedded Redis by its URL.
    if settings.retention_days and installation.broker_url.endswith(f"/redis/{SOCKET}"):
        duties.append(journal_chore(installation.broker_url))
    signer = checkpoints.signer(settings, database)
    if signer.generated:
        log.warning("signing_key_generated", reason=checkpoints.NO_KEY)
    duties += [chores.checkpoints(signer, settings.checkpoint_every), chores.first_checkpoints(signer)]
    installation.enter_context(chores.Chores(database, [chores.restores(database), *duties]).in_background())
