"""A chat that is a ticket of the installation, with its workers, `once` keys, caps and audit log."""

import getpass
import uuid

from ticketplan.audit.records.export import ticket_records
from ticketplan.audit.records.payloads import Record
from ticketplan.cli.audit_keys import sign_after_run
from ticketplan.cli.chat.desk import SOURCE, Customer
from ticketplan.cli.output import say
from ticketplan.cli.progress import Waiting
from ticketplan.cli.run import begin_run
from ticketplan.domain.errors import UsageError
from ticketplan.domain.events import Event, event_from
from ticketplan.domain.people import User
from ticketplan.domain.ticket import Ticket
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.file_run import FileRun, Spool
from ticketplan.installation import Installation
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import spell
from ticketplan.presence import workers_are_up
from ticketplan.service.staff import Staff
from ticketplan.store import users


class StoredDesk:
    def __init__(
        self,
        here: Installation,
        tenant: str,
        policy: Policy | None,
        customer: Customer,
        user: str | None,
        *,
        live: bool,
    ) -> None:
        if customer.record.keys() - {"id", "email"}:
            raise UsageError("A stored ticket uses the customer's stored record, so --record can give only the id.")
        self._here, self._tenant, self._customer, self._user = here, tenant, customer, user
        self._run = run = begin_run(here, tenant, policy, live=live, own_workers=not workers_are_up(here.settings.home))
        self.policy = run.policy
        here.callback(sign_after_run, here, tenant)
        nothing = here.enter_context(Spool([]))
        here.enter_context(self._working(nothing).tidied_up())
        # One set of workers serves all the turns.
        self._waiting = here.enter_context(
            Waiting(here, nothing, workers=True, timeout=None, run=run.apart, quiet=True)
        )
        self.new_ticket()

    def new_ticket(self) -> None:
        self.ticket = Ticket(source=SOURCE, subject=f"chat-{uuid.uuid4().hex[:12]}")
        self.replies: list[str] = []
        self._records_shown = 0

    def play(self, turn: Turn) -> list[Record]:
        if turn.after:
            raise UsageError("A stored ticket keeps to the real clock, so /wait cannot move it.")
        if turn.message is None:
            self._step_in(turn)
        elif self.ticket.created is None:
            say(f"The ticket is {self.ticket.subject}.")
        with Spool([] if turn.message is None else [self._event(turn)]) as spool:
            spool.tickets = {self.ticket.key: self.ticket.subject}
            (working := self._working(spool)).work(self._waiting)
            if working.quarantined:
                raise UsageError(f"The message was refused: {working.quarantined[0]}")
            [(self.ticket, self.replies)] = working.results()
        with self._here.database.transaction(self._tenant) as transaction:
            records = ticket_records(transaction, self.ticket.key)[self._records_shown :]
        self._records_shown += len(records)
        return records

    def _working(self, spool: Spool) -> FileRun:
        return FileRun(self._run.uow_factory, self._tenant, self._run.id, self._run.terms, spool)

    def _event(self, turn: Turn) -> Event:
        author = self._customer.record | {"role": "customer", "verified": self._customer.verified}
        data = {"body": turn.message, "author": author, "attachments": [one.model_dump() for one in turn.attachments]}
        kind = "ticket.message" if self.ticket.created else "ticket.created"
        about = {"specversion": "1.0", "id": str(uuid.uuid4()), "source": SOURCE, "subject": self.ticket.subject}
        return event_from(about | {"type": kind, "data": data})

    def _step_in(self, turn: Turn) -> None:
        if (turn.approve or turn.deny) and not self._user:
            raise UsageError(
                "Only a user can answer this approval. Use `ticketplan approval list` in another terminal, "
                "or begin a chat with --as USER."
            )
        with self._here.database.transaction(self._tenant) as transaction:
            user = users.find(transaction, self._user) if self._user else User(getpass.getuser())
        staff = Staff(self._run.uow_factory, self._tenant, user, self.ticket.subject, SOURCE)
        for action in (*turn.approve, *turn.deny):
            staff.answer_approval(self.ticket.approvals[action].id, granted=action in turn.approve)
        if turn.correct:
            staff.correct({name: spell(value) for name, value in turn.correct.items()})
        if turn.hand_back:
            staff.hand_back()
