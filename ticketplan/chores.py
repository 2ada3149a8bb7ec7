"""Wires up the clock's slow duties."""

import structlog

from consumers import chores
from store.database import Database
from ticketplan import checkpoints
from ticketplan.installation import Installation

log = structlog.get_logger()


def start_chores(installation: Installation) -> None:
    settings, database = installation.settings, Database(installation.database_url)
    duties = [chores.retention(database, settings.retention_days)] if settings.retention_days else []
    if signer := checkpoints.signer(settings, database):
        duties.append(chores.checkpoints(signer, settings.checkpoint_every))
    else:
        log.warning("checkpoints_off", reason=checkpoints.NO_KEY)
    if duties:
        installation.enter_context(chores.Chores(database, duties).in_background())
