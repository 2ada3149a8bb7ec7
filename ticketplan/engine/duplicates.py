"""News that passes from an original to the tickets that were linked to it."""

from ticketplan.audit.records.entries import Entry
from ticketplan.engine.context import TicketContext


def tell_duplicates(ctx: TicketContext) -> None:
    """Call it before a ticket is saved. The clock then takes the news to each duplicate."""
    ticket, linked = ctx.ticket, ctx.ticket.agenda.link
    if linked and linked.original is None and not ticket.merged and linked.solved != ticket.is_solved:
        linked.solved = ticket.is_solved
        ctx.tenant_state.lock()
        ctx.tenant_state.tell_duplicates(ticket.key, solved=linked.solved)


def hear_of_original(ctx: TicketContext, original: str, *, solved: bool) -> None:
    """Call `nudge` afterwards."""
    if (linked := ctx.ticket.agenda.link) and linked.original:
        linked.original, linked.solved = original, solved
        ctx.record(Entry("original", {"original": original, "solved": solved}))
