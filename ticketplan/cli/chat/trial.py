"""A chat that needs no server: the real engine and models in this process, with nothing kept and no write made."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import cast

from ticketplan.actions.call_runner import perform
from ticketplan.actions.kinds import CallContext
from ticketplan.audit.records.payloads import Record
from ticketplan.cli.chat.desk import SOURCE, Customer
from ticketplan.cli.output import say
from ticketplan.domain.drafts import LONGEST_MESSAGE, MOST_MESSAGES, Brief, Spoken
from ticketplan.domain.errors import OutageError, UnreadableError, UsageError
from ticketplan.domain.knowledge import Hit, Query
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.ticket import Ticket
from ticketplan.engine.context import Playbook, TicketContext
from ticketplan.engine.extraction import give_up_reading, take_extractions
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.engine.model_requests import take_advice
from ticketplan.evaluation.library import Library
from ticketplan.evaluation.scenarios.format import Setting, Turn
from ticketplan.evaluation.scenarios.stage import Stage, Stuck
from ticketplan.evaluation.scenarios.stand_ins import ScenarioTenantState
from ticketplan.installation import Installation
from ticketplan.nlp.service import Reader
from ticketplan.nlp.startup import prepare


class TrialDesk:
    def __init__(self, here: Installation, tenant: str, playbook: Playbook, customer: Customer) -> None:
        self.policy, reader = playbook.policy, Reader(here.settings.nlp)
        here.connections  # noqa: B018  # A mistake in the file is told before the first message.
        if playbook.reads_text:
            prepare(here.settings.nlp, say)
            reader.learn(tenant, playbook.questions)
        self._new_stage = partial(_Stage, here, tenant, playbook, customer, reader)
        self.new_ticket()

    def new_ticket(self) -> None:
        self._stage = self._new_stage()
        self.ticket, self._played_at = self._stage.ticket, time.monotonic()
        self.replies: list[str] = []

    def play(self, turn: Turn) -> list[Record]:
        # The time spent typing counts too, so that reads grow old as they would.
        after = (turn.after or timedelta()) + timedelta(seconds=time.monotonic() - self._played_at)
        try:
            self._stage.play(turn.model_copy(update={"after": after}))
        except Stuck as error:
            raise UsageError(f"That cannot be done: {error}.") from None
        finally:
            self.ticket, self._played_at = self._stage.ticket, time.monotonic()
            self.replies += self._stage.happened.posted(public=True)
        return [
            cast(Record, {"kind": entry.kind, "data": entry.data, "attached": {"content": entry.attached or {}}})
            for entry in self._stage.happened.entries
        ]


@dataclass(kw_only=True)
class _Surroundings(ScenarioTenantState):
    library: Callable[[], Library]
    said: Callable[[], list[Spoken]]

    def search(self, query: Query) -> list[Hit]:
        return self.library().search(query)

    def are_current(self, hits: Sequence[Hit]) -> bool:
        return True

    def conversation(self, ticket: str) -> list[Spoken]:
        return self.said()[-MOST_MESSAGES:]


class _Stage(Stage):
    def __init__(self, here: Installation, tenant: str, playbook: Playbook, customer: Customer, reader: Reader) -> None:
        self._here, self._tenant, self._reader = here, tenant, reader
        self._earlier: list[Spoken] = []
        setting = Setting.model_validate(
            {"requester": customer.record, "author": {"verified": customer.verified}, "users": [{"name": "staff"}]}
        )
        around = _Surroundings(library=lambda: Library(here.database, here.tenant(tenant)), said=self._said)
        super().__init__(playbook, setting, start=datetime.now(UTC), around=around)
        # As in a dry run, the engine itself simulates each write.
        self.ticket = Ticket(source=SOURCE, subject="trial", live=False)

    def play(self, turn: Turn) -> None:
        self._earlier = self._said()
        super().play(turn)

    def read(self, ctx: TicketContext, texts: list[str], times: list[str], turn: Turn) -> None:
        questions, moments = self.playbook.questions.hash, list(map(datetime.fromisoformat, times))
        try:
            read = self._reader.read(self._tenant, questions, texts, times=moments, embed=self.playbook.embeds_text)
        except UnreadableError as error:
            give_up_reading(ctx, str(error))
        else:
            take_extractions(ctx, read)

    def advise(self, ctx: TicketContext, asked: object, turn: Turn) -> None:
        try:
            if isinstance(asked, str):
                take_advice(ctx, embedding=self._reader.embed_query(asked))
            else:
                take_advice(ctx, draft=self._reader.draft(Brief.model_validate(asked)))
        except UnreadableError as error:
            take_advice(ctx, failure=str(error))

    def uncanned(self, leased_call: LeasedCall, why: str) -> Outcome:
        kind, name = leased_call.kind, leased_call.action.name
        if kind.writes:
            return Outcome.refused("a trial makes no write")
        try:
            find = self._here.connections.find
            connection = find(self._tenant, kind.connection, kind.connection_kinds) if kind.connection else None
        except OutageError:
            return Outcome.refused(f"there is no connection named {kind.connection}; name its file with --connections")
        seconds = leased_call.timeout.total_seconds()
        context = CallContext(self._tenant, self.ticket.subject, name, leased_call.key, seconds, connection)
        return perform(kind, leased_call.arguments, context, unknown=leased_call.unknown)

    def _said(self) -> list[Spoken]:
        posts = (entry.posted for entry in self.happened.entries)
        now = [Spoken(role=one.role, text=one.body[:LONGEST_MESSAGE]) for one in posts if one and one.public]
        return [*self._earlier, *now]
