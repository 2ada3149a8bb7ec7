"""`ticketplan restored`."""

import getpass
from typing import Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.output import count, emit, show
from ticketplan.domain.errors import UsageError
from ticketplan.domain.sanitiser import clean_text


def restored(
    over: Annotated[bool, typer.Option("--over", help="All that was lost has been caught up with.")] = False,
    note: staff.Note = None,
    as_json: options.Json = False,
) -> None:
    """Say that a backup was restored. That is noticed without this, but only this accepts a loss in the audit log."""
    from ticketplan import checkpoints
    from ticketplan.audit.chain.files import ACCEPTED, OutsideCopy
    from ticketplan.audit.chain.signer import is_ahead
    from ticketplan.service.controller import Controller
    from ticketplan.store import controls, lineage, tenants

    with options.installation() as here:
        # First for all, so that trouble with a folder leaves no tenant unguarded.
        if not over:
            with here.database.transaction("") as transaction:
                lineage.note_restore(transaction, getpass.getuser(), note and clean_text(note)[:5000])
        schedules, states, moved = tenants.schedules(here.database), {}, {}
        for one in schedules if over else ():
            Controller(here.database, one.tenant, getpass.getuser(), note).note_caught_up()
        for one in schedules:
            copy = OutsideCopy(checkpoints.folder(here.settings), one.tenant)
            try:
                with here.database.transaction(one.tenant) as transaction:
                    states[one.tenant] = controls.current(transaction)
                    for path in copy.accept_losses():
                        moved[one.tenant] = path
                    if not over and is_ahead(copy, transaction):
                        moved[one.tenant] = copy.set_aside(ACCEPTED, one.now)
            except OSError as error:
                raise UsageError(
                    f"Writes are checked now, but {copy.folder} cannot be renamed ({error.strerror}). "
                    "Move it away yourself, or nothing more is signed."
                ) from None
    if as_json:
        for name, state in states.items():
            told = state.model_dump(mode="json", include={"restored_at", "caught_up"})
            emit({"tenant": name, **told, "checkpoints_moved_to": moved.get(name)})
    elif over:
        show("New tickets' writes go straight through again. Those of older tickets are still checked first.")
    else:
        show(f"The restore is noted in {count(len(schedules), 'tenant')}.", "bold")
        show("A write that may have been made since the backup is looked for first, or parked if it has no `check`.")
        for path in moved.values():
            show(f"The checkpoints from before the restore are now in {path}.")
        show("Have the events since the backup sent again.")
