"""Wires up the clock's slow duties."""

import structlog

from ticketplan import checkpoints
from ticketplan.embedded.redis import SOCKET
from ticketplan.installation import Installation
from ticketplan.leftovers import journal_maintenance_task
from ticketplan.service import maintenance
from ticketplan.store.database import Database

log = structlog.get_logger()


def start_maintenance(installation: Installation) -> None:
    settings, database = installation.settings, Database(installation.database_url)
    duties = [maintenance.retention(database, settings.retention_days)] if settings.retention_days else []
    # A supervised clock is given the embedded Redis by its URL.
    if settings.retention_days and installation.broker_url.endswith(f"/redis/{SOCKET}"):
        duties.append(journal_maintenance_task(installation.broker_url))
    signer = checkpoints.signer(settings, database)
    if signer.generated:
        log.warning("signing_key_generated", reason=checkpoints.NO_KEY)
    duties += [maintenance.checkpoints(signer, settings.checkpoint_every), maintenance.first_checkpoints(signer)]
    installation.enter_context(
        maintenance.Maintenance(database, [maintenance.restores(database), *duties]).in_background()
    )
