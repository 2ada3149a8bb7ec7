"""What staff do to tickets, each in one transaction. The command line calls these."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from consumers.desk import Desk
from consumers.engine import approvals, authority, interventions, releasing
from consumers.engine.case import Case
from consumers.engine.edits import DRAFT
from consumers.engine.intake import wake
from consumers.engine.missions import delivering
from store import tickets, users
from store.database import Transaction
from tickets.cleaning import clean_text
from tickets.errors import CheckFailed, Unusable
from tickets.people import User
from tickets.ticket import Release, Ticket

MAX_NOTE = 5000
MAX_REPLY = 50_000


class WaitingDraft(NamedTuple):
    action: str
    text: str


def draft_of(transaction: Transaction, ticket: Ticket) -> WaitingDraft | None:
    """Several drafts of one turn make one reply."""
    rows = ticket.has_draft and transaction.rows("audit.drafts", ticket=ticket.key, revision=ticket.text_revision)
    if not rows:
        return None
    rows = rows[-(ticket.agenda.draft_parts or 0) :]
    return WaitingDraft(rows[-1].action, "\n\n".join((row.text or "").removeprefix(DRAFT).strip() for row in rows))


@dataclass(frozen=True)
class Staff:
    """One person at work on one ticket. Each method raises CheckFailed, and changes nothing, if it does not apply."""

    desk: Desk
    tenant: str
    user: User
    subject: str
    source: str | None = None
    note: str | None = None

    def __post_init__(self) -> None:
        if self.note is not None and (len(self.note) > MAX_NOTE or clean_text(self.note) != self.note):
            raise Unusable(f"A note is plain text of up to {MAX_NOTE:,} characters.")

    def answer_approval(self, approval_id: str, *, granted: bool) -> str:
        with self._case() as case:
            try:
                return approvals.answer(case, approval_id, self.user, granted=granted, note=self.note)
            except approvals.Outdated as error:
                outdated = error
        # Raised after the ticket is woken, since publishing a policy wakes none and it would wait for ever.
        raise outdated

    def correct(self, facts: dict[str, str | None], *, overrule: bool = False) -> None:
        with self.desk.database.transaction(self.tenant) as transaction:
            is_user = any(one.name == self.user.name for one in users.everyone(transaction))
        with self._case() as case:
            for name, value in facts.items():
                interventions.correct(case, name, value, self.user.name, self.note, overrule=overrule)
            authority.check_corrections(case, facts, self.user, is_user=is_user)

    def take_over(self, *, overrule: bool = False) -> None:
        with self._case() as case:
            interventions.take_over(case, self.user.name, self.note, overrule=overrule)

    def mark_answered(self, revision: int | None = None) -> None:
        with self._case() as case:
            if revision not in (None, case.ticket.text_revision):
                raise CheckFailed(f"The customer has written on {self.subject} meanwhile. Read that first.")
            interventions.mark_answered(case, self.user.name, self.note)

    def hand_back(self, *, unlock: bool = False) -> None:
        with self._case() as case:
            interventions.hand_back(case, self.user.name, self.note, unlock=unlock)

    def send_draft(self, text: str | None = None, revision: int | None = None, number: int | None = None) -> None:
        """With `revision` and `number`, only if the ticket and its draft are still as they were read."""
        if text is not None and not 0 < len(text := clean_text(text).replace("\r\n", "\n").strip()) <= MAX_REPLY:
            raise Unusable(f"A reply has from 1 to {MAX_REPLY:,} characters.")
        with self.desk.database.transaction(self.tenant) as transaction:
            ticket = tickets.find(transaction, self.subject, self.source)
            draft = draft_of(transaction, ticket)
        if draft is None:
            raise CheckFailed(f"No draft waits on {self.subject}.")
        if number is None and text not in (None, draft.text) and ticket.agenda.replaced_draft == ticket.heard:
            raise CheckFailed(
                f"The draft of {self.subject} has changed while it waited. Read it, and send its number as `draft`."
            )
        wanted = Release(
            action=draft.action,
            text=text or draft.text,
            by=self.user.name,
            revision=ticket.text_revision if revision is None else revision,
            draft=ticket.agenda.draft_number if number is None else number,
        )
        with self._case() as case:
            releasing.release(case, wanted, self.note)

    def cancel(self) -> None:
        with self._case() as case:
            interventions.cancel(case, self.user.name, self.note)

    def cancel_specialist(self, run: str) -> None:
        with self._case() as case:
            delivering.cancel_specialist(case, run, self.user.name, self.note)

    def retry_parked(self) -> None:
        with self._case() as case:
            interventions.retry_parked(case, self.user.name, self.note)

    def resolve_parked(self, *, done: bool | None) -> None:
        with self._case() as case:
            interventions.resolve_parked(case, self.user.name, self.note, done=done)

    @contextmanager
    def _case(self) -> Iterator[Case]:
        with self.desk.session(self.tenant) as session:
            [case] = session.open([tickets.find(session.transaction, self.subject, self.source).key]).values()
            yield case
            case.ticket.steps_this_turn = 0
            wake(case, new_text=False)
