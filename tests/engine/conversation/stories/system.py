"""The engine with its queues in memory, one transaction at a time, so that anything can happen between any two."""

from collections import defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import cache

from tests.engine.conversation.stories.shop import Edition, Shop, Write
from tests.support.chat import playbook_from
from ticketplan.actions.call_runner import storable
from ticketplan.actions.write_back import WriteBack
from ticketplan.audit.erasure.redaction import redact
from ticketplan.domain.controls import Controls, HelpdeskControls
from ticketplan.domain.events import TicketMerged, event_from
from ticketplan.domain.field_groups.base import ErasureScope
from ticketplan.domain.jobs import Queue
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import merges
from ticketplan.engine.context import TicketContext
from ticketplan.engine.driver import advance, begin_call, run_edit, take_answer
from ticketplan.engine.extraction import give_up_reading, take_extractions
from ticketplan.engine.gates import room
from ticketplan.engine.intake import nudge, take_event, wake
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.evaluation.scenarios.stage import CUSTOMER, START
from ticketplan.evaluation.scenarios.stand_ins import ScenarioKeys, ScenarioTenantState

SOURCE = "desk"
MOST_WORK = 400
_US = {"role": "system"}


@dataclass
class Out:
    """A call that has left. It takes effect in one step, and its outcome is stored in the next."""

    call: LeasedCall
    outcome: Outcome | None = None


class System:
    """All that can be seen from outside is told to `oracle`."""

    def __init__(self, oracle, reader, random, helpdesk, faults, staffed):
        self.oracle, self.reader, self.random, self.faults = oracle, reader, random, faults
        self.now, self.shop, self.tickets, self.work, self.out = START, Shop(), {}, {}, {}
        desk = HelpdeskControls(mode="live", cut_over=START - timedelta(days=1), writes=True)
        self.controls = Controls(helpdesks={SOURCE: desk} if helpdesk else {})
        self.playbooks, self.drafts, self.posted = {}, defaultdict(list), set()
        self.next_fault = {}
        """By action."""
        self._keys, self._around, self._events = ScenarioKeys(), ScenarioTenantState(anyone_to_ask=staffed), 0
        self._around.ticket = lambda key: next((one for one in self.tickets.values() if one.key == key), None)
        self.publish(Edition())

    def publish(self, edition):
        self.playbook = playbook_from(edition.policy)
        self.playbooks[self.playbook.hash] = self.playbook
        self.oracle.edition = edition

    def send(self, subject, kind, *, late=0, **data):
        """As `service.ingestion` folds an event."""
        self._events += 1
        envelope = {"specversion": "1.0", "id": f"{self._events:06}", "source": SOURCE, "subject": subject}
        envelope |= {"time": (self.now - timedelta(seconds=late)).isoformat()}
        event = event_from(envelope | {"type": f"ticket.{kind}", "data": data})
        with self.transaction() as contexts:
            ctx, event = merges.destination(contexts(subject), event, contexts)
            revision = ctx.ticket.text_revision
            if isinstance(event, TicketMerged):
                if target := merges.merge(ctx, event, contexts):
                    wake(target, new_text=bool(target.ticket.unread))
            elif take_event(ctx, event):
                wake(ctx, new_text=ctx.ticket.text_revision != revision)

    @contextmanager
    def staff(self, subject):
        with self.transaction() as contexts:
            yield (ctx := contexts(subject))
            ctx.ticket.steps_this_turn = 0
            wake(ctx, new_text=False)

    def erase(self, subject):
        """What `TicketEraser` does to the ticket's state."""
        before = self.tickets[subject]
        in_doubt = before.has_open_write and "/orders" not in (before.intent.arguments or {}).get("path", "")
        self.tickets[subject] = ticket = redact(before, ErasureScope(None, bool, call_in_doubt=in_doubt))
        ticket.parked = ticket.parked or ("it is unknown whether a write took effect" if in_doubt else None)

    @property
    def busy(self):
        return [name for name, ticket in self.tickets.items() if ticket.work or name in self.out]

    def settle(self):
        for _ in range(MOST_WORK):
            if not self.busy:
                self.oracle.at_rest(self.tickets)
                return
            self.step()
        self.oracle.fail("the turn does not come to rest")

    def step(self):
        subject = self.random.choice(self.busy)
        if out := self.out.get(subject):
            self._go_on_with(subject, out)
            return
        job = self.work[subject]
        assert job.id == self.tickets[subject].work, "the ticket waits for work that is in no queue"
        self.now = max(self.now + timedelta(milliseconds=5), job.due or self.now)
        with self.transaction() as contexts:
            ctx = contexts(subject)
            if job.queue == Queue.EFFECTS:
                if call := begin_call(ctx):
                    self.out[subject] = Out(call)
                    if call.arguments.get("json"):
                        self.oracle.write_leaves(
                            subject, Write.of(call.arguments), call.key, settles_unknown=call.unknown
                        )
            elif job.queue == Queue.ACTIONS:
                run_edit(ctx)
            else:
                if job.queue == Queue.NLP and self.random.random() < self.faults / 5:
                    give_up_reading(ctx, "the story says so")
                elif job.queue == Queue.NLP:
                    texts = zip(job.payload["texts"], job.payload["times"], strict=True)
                    take_extractions(ctx, [self.reader.read(ctx.playbook.questions, *one) for one in texts])
                advance(ctx)

    def wait(self, time):
        """Each timer fires at its own time."""
        self.settle()
        until, rung = self.now + time, set()
        while due := sorted({(one.alarm, name) for name, one in self.tickets.items() if one.alarm} - rung):
            if (first := due[0])[0] > until:
                break
            rung.add(first)
            self.now = max(self.now, first[0])
            self.oracle.stirred(first[1])
            with self.transaction() as contexts:
                nudge(contexts(first[1]))
            self.settle()
        self.now = max(self.now, until)

    def call_those_who_wait(self):
        for subject in self.tickets:
            with self.transaction() as contexts:
                ctx = contexts(subject)
                for hold in ctx.ticket.holds.values():
                    if room(hold.line, ctx.controls, ctx.tenant_state, ctx.now):
                        hold.called = ctx.touched = True
                if ctx.touched:
                    self.oracle.stirred(subject)
                    nudge(ctx)

    def _go_on_with(self, subject, out):
        self.now += timedelta(milliseconds=5)
        if out.outcome is None:
            out.outcome = storable(self._perform(subject, out.call), out.call.kind)
            return
        del self.out[subject]
        ticket = self.tickets[subject]
        if ticket.work == out.call.lease and self.random.random() < self.faults / 3:
            self.oracle.log(f"{subject}: the worker stops before it has stored the outcome.")
            self.oracle.is_troubled, self.now = True, max(self.now, ticket.intent.lease_until)
        elif ticket.work == out.call.lease:
            with self.transaction() as contexts:
                take_answer(contexts(subject), out.outcome)

    def _perform(self, subject, call):
        faults = ["refused", "retry", "retry", "lost", "unanswered"]
        fault = self.random.choice(faults) if self.random.random() < self.faults else None
        fault = self.next_fault.pop(call.action.name, fault)
        arguments, is_write_back = call.arguments, isinstance(call.kind, WriteBack)
        self.oracle.log(f"{subject} calls {call.action.name}: {fault or 'done'}")
        self.oracle.is_troubled |= bool(fault and is_write_back)
        if fault in ("refused", "retry", "lost"):
            return Outcome("unknown" if fault == "lost" else fault, reason="the story says so")
        outcome = Outcome.done({})
        if is_write_back:
            if call.key not in self.posted:
                self.posted.add(call.key)
                self._show(subject, arguments["text"], arguments["public"], arguments["fields"], call.action.name)
                if self.random.random() < 0.5:
                    self._echo(subject, arguments, call.key)
        elif arguments.get("json"):
            if self.shop.write(write := Write.of(arguments), call.key):
                self.oracle.written(subject, write, call.key)
        else:
            outcome, orders = self.shop.read(arguments["path"])
            if not fault:
                self.oracle.read(subject, orders)
        return Outcome.unknown("the story says so") if fault else outcome

    def _echo(self, subject, arguments, key):
        """The helpdesk reports our own write before it has answered the call."""
        if arguments["text"]:
            self.send(subject, "message", body=arguments["text"], public=arguments["public"], key=key, author=_US)
        if arguments["fields"]:
            self.send(subject, "updated", author=_US, **arguments["fields"])

    def _show(self, subject, text, public, fields, action):
        if text and public:
            self.oracle.replied(subject, text)
        elif text and text.startswith("Draft"):
            self.drafts[subject].append((action, text.partition("\n\n")[2]))
        if fields.get("status") == "solved":
            self.oracle.solved(subject, self.tickets[subject])

    @contextmanager
    def transaction(self):
        """As between workers, only what is stored gets to the next."""
        opened = []

        @cache
        def contexts(subject):
            stored = self.tickets.get(subject) or Ticket(source=SOURCE, subject=subject, live=True)
            ticket = Ticket.model_validate_json(stored.model_dump_json())
            around = self._keys, self._around, self.controls, "story"
            opened.append(TicketContext(ticket, CUSTOMER, self.now, self.playbook.hash, self.playbooks.get, *around))
            return opened[-1]

        yield contexts
        for ctx in [one for one in opened if one.touched]:
            subject = ctx.ticket.subject
            self.tickets[subject], self.work[subject] = ctx.ticket, ctx.work or self.work.get(subject)
            for entry in ctx.entries:
                self.oracle.recorded(subject, entry, self.playbooks)
                if entry.kind == "action" and not (self.controls.helpdesks or ctx.in_shadow):
                    text, public = (entry.posted.body, entry.posted.public) if entry.posted else (None, False)
                    self._show(subject, text, public, (entry.attached or {}).get("fields", {}), entry.data["action"])
