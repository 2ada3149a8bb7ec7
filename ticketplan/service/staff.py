"""What staff do to tickets, each in one transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from ticketplan.domain.agent_state import PendingApproval
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.field_groups.staff import Release
from ticketplan.domain.people import User, why_not_approver
from ticketplan.domain.sanitiser import clean_text
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import approvals, authority, draft_release, interventions
from ticketplan.engine.async_steps import child_jobs
from ticketplan.engine.context import TicketContext
from ticketplan.engine.edits import DRAFT
from ticketplan.engine.intake import wake
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import terms, ticket_history, tickets, users
from ticketplan.store.database import Transaction

MAX_NOTE = 5000
MAX_REPLY = 50_000


class WaitingDraft(NamedTuple):
    action: str
    text: str


def why_not_answer(
    transaction: Transaction, user: User, approval: PendingApproval, ticket: Ticket, *, may_work: bool
) -> str | None:
    """None if the user may approve or deny it. `may_work` says whether they may act on any ticket."""
    if approval.role is None and approval.person is None and not may_work:
        return "it names nobody, so it needs the scope work"
    return why_not_approver(user, approval, ticket, *terms.read(transaction, [ticket]).requesters)


def draft_of(transaction: Transaction, ticket: Ticket) -> WaitingDraft | None:
    """Several drafts of one turn make one reply."""
    rows = ticket.has_draft and ticket_history.drafts(transaction, ticket)
    if not rows:
        return None
    rows = rows[-(ticket.agenda.draft_parts or 0) :]
    return WaitingDraft(rows[-1][0], "\n\n".join((text or "").removeprefix(DRAFT).strip() for _, text in rows))


@dataclass(frozen=True)
class Staff:
    """One person at work on one ticket. Each method raises CheckError, and changes nothing, if it does not apply."""

    uow_factory: UnitOfWorkFactory
    tenant: str
    user: User
    subject: str
    source: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if self.note is not None and (len(self.note) > MAX_NOTE or clean_text(self.note) != self.note):
            raise UsageError(f"A note is plain text of up to {MAX_NOTE:,} characters.")

    def answer_approval(self, approval_id: str, *, granted: bool) -> str:
        with self._context() as ctx:
            try:
                return approvals.answer(ctx, approval_id, self.user, granted=granted, note=self.note)
            except approvals.Outdated as error:
                outdated = error
        # Raised after the ticket is woken, since publishing a policy wakes none and it would wait for ever.
        raise outdated

    def correct(self, facts: dict[str, str | None], *, overrule: bool = False) -> None:
        with self.uow_factory.database.transaction(self.tenant) as transaction:
            is_user = any(one.name == self.user.name for one in users.everyone(transaction))
        with self._context() as ctx:
            for name, value in facts.items():
                interventions.correct(ctx, name, value, self.user.name, self.note, overrule=overrule)
            authority.check_corrections(ctx, facts, self.user, is_user=is_user)

    def take_over(self, *, overrule: bool = False) -> None:
        with self._context() as ctx:
            interventions.take_over(ctx, self.user.name, self.note, overrule=overrule)

    def mark_answered(self, revision: int | None = None) -> None:
        with self._context() as ctx:
            if revision not in (None, ctx.ticket.text_revision):
                raise CheckError(f"The customer has written on {self.subject} meanwhile. Read that first.")
            interventions.mark_answered(ctx, self.user.name, self.note)

    def hand_back(self, *, unlock: bool = False) -> None:
        with self._context() as ctx:
            interventions.hand_back(ctx, self.user.name, self.note, unlock=unlock)

    def send_draft(self, text: str | None = None, revision: int | None = None, number: int | None = None) -> None:
        """With `revision` and `number`, only if the ticket and its draft are still as they were read."""
        if text is not None and not 0 < len(text := clean_text(text).replace("\r\n", "\n").strip()) <= MAX_REPLY:
            raise UsageError(f"A reply has from 1 to {MAX_REPLY:,} characters.")
        with self.uow_factory.database.transaction(self.tenant) as transaction:
            ticket = tickets.find(transaction, self.subject, self.source)
            draft = draft_of(transaction, ticket)
        if draft is None:
            raise CheckError(f"No draft waits on {self.subject}.")
        if number is None and text not in (None, draft.text) and ticket.agenda.replaced_draft == ticket.heard:
            raise CheckError(
                f"The draft of {self.subject} has changed while it waited. Read it, and send its number as `draft`."
            )
        wanted = Release(
            action=draft.action,
            text=text or draft.text,
            by=self.user.name,
            revision=ticket.text_revision if revision is None else revision,
            draft=ticket.agenda.draft_number if number is None else number,
        )
        with self._context() as ctx:
            draft_release.release(ctx, wanted, self.note)

    def cancel(self) -> None:
        with self._context() as ctx:
            interventions.cancel(ctx, self.user.name, self.note)

    def cancel_specialist(self, run: str) -> None:
        with self._context() as ctx:
            child_jobs.cancel_specialist(ctx, run, self.user.name, self.note)

    def retry_parked(self) -> None:
        with self._context() as ctx:
            interventions.retry_parked(ctx, self.user.name, self.note)

    def resolve_parked(self, *, done: bool | None) -> None:
        with self._context() as ctx:
            interventions.resolve_parked(ctx, self.user.name, self.note, done=done)

    @contextmanager
    def _context(self) -> Iterator[TicketContext]:
        with self.uow_factory.begin(self.tenant) as uow:
            [ctx] = uow.open([tickets.find(uow.transaction, self.subject, self.source).key]).values()
            yield ctx
            ctx.ticket.steps_this_turn = 0
            wake(ctx, new_text=False)
