"""`ticketplan restored`."""

import getpass
from typing import Annotated

import typer

from ticketplan.cli import options, staff
from ticketplan.cli.output import command, count, emit, show
from tickets.errors import Unusable


def restored(
    over: Annotated[bool, typer.Option("--over", help="All that was lost has been caught up with.")] = False,
    note: staff.Note = None,
    as_json: options.Json = False,
) -> None:
    """Run this after restoring a backup, before any worker starts, so that no write since the backup is made again."""
    from audit.files import OutsideCopy
    from audit.signing import is_ahead
    from consumers.controlling import Controller
    from store import tenants
    from ticketplan import checkpoints

    with options.installation() as here:
        schedules, states, moved = tenants.schedules(here.database), {}, {}
        # First for all, so that trouble with a folder leaves no tenant unguarded.
        for one in schedules:
            controller = Controller(here.database, one.tenant, getpass.getuser(), note)
            states[one.tenant] = controller.note_caught_up() if over else controller.note_restore(one.now)
        for one in () if over else schedules:
            copy = OutsideCopy(checkpoints.folder(here.settings), one.tenant)
            try:
                with here.database.transaction(one.tenant) as transaction:
                    if is_ahead(copy, transaction):
                        moved[one.tenant] = copy.set_aside(f"until-{one.now:%Y%m%dT%H%M%SZ}")
            except OSError as error:
                raise Unusable(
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
        show(f"The restore is noted in {count(len(schedules), 'tenant')}. You can start the workers.", "bold")
        show("A write that may have been made since the backup is looked for first, or parked if it has no `check`.")
        for path in moved.values():
            show(f"The checkpoints from before the restore are now in {path}.")
        show(
            f"Have the events since the backup sent again. When they are worked, run `{command('restored', '--over')}`."
        )
