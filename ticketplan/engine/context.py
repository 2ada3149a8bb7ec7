"""What the engine works on: a policy with its code, a ticket within one transaction, and one step of its plan."""

import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, Self

from ticketplan.actions.kinds import Call, Kind
from ticketplan.actions.registry import edit_kinds
from ticketplan.actions.write_back import WriteBack
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.agent_state import Bar, PendingCall
from ticketplan.domain.clocks import MOMENT_OF_STATUS, note_field, note_own
from ticketplan.domain.controls import Controls, Mode
from ticketplan.domain.conversation import Conversation
from ticketplan.domain.drafts import Advice
from ticketplan.domain.errors import OutageError
from ticketplan.domain.extraction import Value
from ticketplan.domain.facts import View, fingerprint, refresh_facts
from ticketplan.domain.field_groups.staff import Notice
from ticketplan.domain.jobs import Job, Queue, side_row
from ticketplan.domain.keys import canonical, digest, timestamp
from ticketplan.domain.results import expire
from ticketplan.domain.rulebook import Rulebook
from ticketplan.domain.ticket import Ticket
from ticketplan.domain.wait_queues import WaitQueue
from ticketplan.engine.leased_calls import call_job
from ticketplan.engine.ports import Keys, TenantState
from ticketplan.planner.policy.model import HAND_OFF, REPLY, Action, Policy
from ticketplan.planner.policy.requests.clusters import Duty, unnumbered
from ticketplan.planner.policy.steps import Approval
from ticketplan.planner.policy.texts import versions
from ticketplan.planner.policy.translations import customer_texts
from ticketplan.text.languages import plain_language

HAND_OFF_STEP = Action(name=HAND_OFF)
REPLY_STEP = Action(name=REPLY, do={"reply": "The texts of the turn."})
WRITE_BACK_TIMEOUT = timedelta(seconds=30)
"""In place of the default time limit, since one write to a helpdesk is several requests."""

_BOOKKEEPING = Kind()
_A_MOMENT = timedelta(seconds=0.5)


class Playbook(Rulebook):
    """A policy together with the code that runs its actions."""

    def __init__(self, policy: Policy, kinds: Mapping[str, type[Kind]]) -> None:
        super().__init__(policy)
        self._kinds = kinds
        self._built: dict[str, Kind] = {}
        self._tools: dict[tuple[str, str], Kind] = {}

    def like(self, policy: Policy) -> Self:
        return type(self)(policy, self._kinds)

    def action(self, name: str) -> Action:
        """Also a built-in step, or one of a request that has ended. Raises KeyError."""
        return (
            HAND_OFF_STEP
            if name == HAND_OFF
            else REPLY_STEP
            if name == REPLY
            else self.owning(name).policy.action(name)
        )

    @cached_property
    def own_language(self) -> str:
        """For the stock texts of a policy that lists no `languages`: the one that its replies are written in."""
        written = self.whole.policy.model_dump(include={"actions", "requests"}, by_alias=True, mode="json")
        texts = (text for place, holder in customer_texts(written) for text in versions(holder[place[-1]]))
        return plain_language(" ".join(texts)) or "en"

    @property
    def edits(self) -> frozenset[str]:
        return edit_kinds(self._kinds)

    def calls_out(self, action: Action) -> bool:
        return self._kinds.get(action.kind or "", Kind).calls_out

    def kind(self, action: Action) -> Kind:
        if action.kind is None:
            return _BOOKKEEPING
        if action.name not in self._built:
            if action.kind not in self._kinds:
                raise OutageError(
                    f"No plug-in for the action kind {action.kind!r} is installed. Install it on every worker."
                )
            kind = self._kinds[action.kind].model_validate(action.arguments)
            # An answer may hold a card or a token that the policy has no use for.
            if isinstance(kind, Call) and kind.keep is None and not kind.goes_on:
                kind = kind.model_copy(update={"keep": self.whole.result_uses.fields_of(self._result_name(action))})
            self._built[action.name] = kind
        return self._built[action.name]

    def _result_name(self, action: Action) -> str:
        """What templates call its result."""
        label, duty = self.owning(action.name).policy.duties.get(action.name, (None, None))
        if label is None or duty is None:
            return action.name
        return duty.part.removeprefix("results.") if duty.role == "read" else unnumbered(label)[0]

    def changes_outside(self, action: Action) -> bool:
        """It writes to another system, and is more than a message."""
        kind = self.kind(action)
        return kind.writes_outside and not (kind.tells_staff or kind.speaks_to_customer)

    def tool(self, specialist: str, name: str) -> Kind:
        if (specialist, name) not in self._tools:
            tool = self.policy.specialists[specialist].tools[name]
            self._tools[specialist, name] = self._kinds[tool.kind].model_validate(tool.arguments)
        return self._tools[specialist, name]


@dataclass
class TicketContext:
    ticket: Ticket
    requester: dict[str, Any]
    now: datetime
    published: str
    """The hash of the tenant's policy."""
    playbooks: Callable[[str], Playbook]
    keys: Keys
    tenant_state: TenantState
    controls: Controls
    tenant: str
    behind: bool = False
    """Events that concern the ticket are accepted, and still to be folded."""
    entries: list[Entry] = field(default_factory=list)
    work: Job | None = None
    beside: dict[str, Job] = field(default_factory=dict)
    touched: bool = False

    @property
    def playbook(self) -> Playbook:
        whole = self.playbooks(self.ticket.pinned_policy or self.published)
        return whole.with_requests(self.conversation.labels) if whole.policy.requests else whole

    @property
    def conversation(self) -> Conversation:
        return self.ticket.agenda.conversation

    @property
    def language(self) -> str:
        """Of the replies."""
        return self.playbook.policy.reply_language(self.ticket.language)

    def duty_of(self, action: Action) -> tuple[str, Duty] | tuple[None, None]:
        """The label of the request that an action belongs to, and what it does for it."""
        return self.playbook.policy.duties.get(action.name) or (None, None)

    def control_name(self, action: Action) -> str:
        """Modes, pauses and caps know a step by its name in the policy, whichever of a ticket's requests it is for."""
        if not (label := self.duty_of(action)[0]):
            return action.name
        name, request = unnumbered(action.name)[0], unnumbered(label)[0]
        # Whoever pauses a request's write means it with an approval too, unless that has a name of its own.
        return self.playbook.policy.requests[request].names.do or request if name == f"{request}.approved" else name

    def policy_of(self, ticket: Ticket) -> Policy:
        """For another ticket of the tenant."""
        return self.playbooks(ticket.pinned_policy or self.published).policy

    @property
    def in_shadow(self) -> bool:
        """All that the agent does on this ticket is simulated."""
        return self.ticket.shadowed is not None

    @property
    def for_real(self) -> bool:
        return self.ticket.live and not self.in_shadow

    @property
    def writes_back(self) -> bool:
        """The ticket's edits belong in a helpdesk."""
        helpdesk = self.controls.helpdesks.get(self.ticket.source)
        return helpdesk is not None and helpdesk.writes

    def mode_of(self, action: Action) -> Mode:
        mode = self.controls.mode_of(self.ticket.source, self.control_name(action))
        if action is REPLY_STEP and mode == "live" and self.controls.action_modes:
            # A text that is to be a draft stays one inside the turn's reply.
            steps = (unnumbered(one.action)[0] for one in self.conversation.gathered if one.action)
            return "draft" if any(self.controls.action_modes.get(name) == "draft" for name in steps) else mode
        return mode

    def approval_of(self, action: Action) -> Approval | None:
        """In draft mode a person sees each outside write before it is made."""
        held = self.mode_of(action) == "draft" and self.playbook.changes_outside(action)
        return action.approval or (Approval() if held else None)

    def refresh(self) -> View:
        """Bring the ticket up to date, and give its facts. Outdated results go, and what the clocks did is recorded."""
        ticket = self.ticket
        self._expire_cut_reads()
        view = refresh_facts(ticket, self.requester, self.playbook.policy, self.now)
        while view.requests and self._match_answers(view):
            view = refresh_facts(ticket, self.requester, self.playbook.policy, self.now)
        clocks = view.clocks
        readings: dict[str, Value | None] = {f"timers.{name}": True for name, due in clocks.timers.items() if due}
        if clocks.sla:
            readings |= {"sla": clocks.sla} | {f"sla.{name}": state for name, state in clocks.targets.items()}
        if readings != ticket.clocks:
            due = {name: timestamp(moment) for name, moment in clocks.due.items()}
            self.record(Entry("clocks", {"before": ticket.clocks, "after": readings, "due": due}))
        ticket.clocks, ticket.clocks_change_at = readings, min(clocks.changes_at, default=None)
        return view

    def _match_answers(self, view: View) -> bool:
        # Imported here, since matching works on a context.
        from ticketplan.engine.conversation.answers import match_answers

        return match_answers(self, view)

    def _expire_cut_reads(self) -> None:
        """A new policy may read a field that the old one had not kept, and must not take it for missing."""
        agenda, playbook = self.ticket.agenda, self.playbook
        for action in playbook.policy.actions if agenda.results else ():
            if (result := agenda.results.get(action.name)) and result.kept is not None and not result.wrote:
                keep = playbook.kind(action).kept_parts
                if keep is None or not set(keep) <= set(result.kept):
                    expire(agenda, action.name, playbook.policy)

    def write(self, name: str, value: Any) -> None:
        """Change a ticket field in the agent's name."""
        note_field(self.ticket, timestamp(self.now), name, value)
        self.ticket.write(name, value)
        if name == "status":
            note_own(self.ticket, self.now, MOMENT_OF_STATUS[value])

    def bar(self, action: Action, view: View, reason: str) -> None:
        expires = self.now + action.fresh_for if action.fresh_for else None
        bar = Bar(reason=reason, fingerprint=fingerprint(self.ticket, action, view), expires=expires)
        self.ticket.agenda.barred[action.name], self.ticket.course = bar, None

    def call_of(self, intent: PendingCall) -> tuple[Action, Call]:
        """A call is settled under the policy that began it."""
        playbook = self.playbooks(intent.policy)
        action = playbook.action(intent.action)
        if intent.edit is not None:
            repeatable = intent.echoed or not intent.edit.get("text")
            return action, WriteBack(connection=self.ticket.source, idempotent=repeatable, posted=intent.echoed)
        kind = playbook.kind(action)
        assert isinstance(kind, Call)
        # The remote drops repeats by key, and would not know this one.
        return action, kind.model_copy(update={"idempotent": False}) if intent.after_restore else kind

    def notify(self, about: str, text: str, *, role: str | None = None, person: str | None = None) -> None:
        """Tell staff, on the policy's connections. `text` leaves the system, so it quotes no customer."""
        self.ticket.notices += [
            Notice(id=str(uuid.uuid4()), connection=connection, about=about, text=text, role=role, person=person)
            for connection in (self.playbook.policy.notify if self.for_real else ())
        ]

    def alert(self, about: str, text: str) -> None:
        """Something concerns the whole tenant. `text` enters the audit chain and the log."""
        self.record(Entry("alert", {"about": about, "text": text}))
        self.notify("alert", text)

    def record(self, entry: Entry) -> None:
        self.entries.append(entry)
        self.touched = True

    def schedule(self, work: Job) -> None:
        self.work, self.ticket.work = work, work.id
        self.touched, self.ticket.notifying = True, False

    def schedule_beside(self, side: str, work: Job) -> None:
        """An asynchronous step's work. Like the ticket's own, it replaces what that side was waiting for."""
        row = side_row(self.ticket.key, side)
        work.payload.update(ticket=self.ticket.key, side=side)
        self.beside[row], self.ticket.beside[row], self.touched = work, work.id, True

    def drop_beside(self, side: str) -> None:
        row = side_row(self.ticket.key, side)
        self.beside.pop(row, None)
        self.ticket.beside.pop(row, None)
        self.touched = True

    def schedule_call(self, action: Action, due: datetime | None = None, held_until: datetime | None = None) -> str:
        work = call_job(self.timeout_of(action), due, held_until)
        work.payload["action"] = action.name
        self.schedule(work)
        return work.id

    def timeout_of(self, action: Action) -> timedelta:
        is_edit = not self.playbook.calls_out(action)
        return WRITE_BACK_TIMEOUT if is_edit and action.timeout == HAND_OFF_STEP.timeout else action.timeout

    def postpone(self) -> None:
        """Something is under way that the next step must see. Decide again in a moment."""
        self.ticket.course = None
        self.schedule(Job(Queue.DECIDE, due=self.now + _A_MOMENT))

    def rest(self) -> None:
        self.work = self.ticket.work = self.ticket.course = None
        # A ticket that was called and took no step has no use for its place any more.
        self.ticket.holds = {name: hold for name, hold in self.ticket.holds.items() if not hold.called}
        if self.ticket.intent and self.ticket.intent.edit is not None and not self.ticket.intent.open:
            self.ticket.intent = None
        self.touched = True
        if notices := self.ticket.notices:
            self.schedule(Job(Queue.EFFECTS, {"notice": True}, min(notice.due or self.now for notice in notices)))
        self.ticket.notifying = bool(notices)

    def park(self, reason: str) -> None:
        """Stop until a person has looked. `reason` enters the audit chain, so it quotes nobody."""
        self.ticket.parked, self.ticket.holds = reason, {}
        self.record(Entry("parked", {"reason": reason}))
        # A ticket that cannot even send its notices must not be given another to send.
        if self.ticket.notifying:
            self.ticket.notices.clear()
        else:
            self.notify("parked", f"parked, as {reason}")
        self.rest()


@dataclass
class Step:
    """An action that is about to run, with the facts that it is judged by."""

    ctx: TicketContext
    action: Action
    view: View
    remember: dict[str, Value] = field(default_factory=dict)
    """What the agent will remember of it, by slot."""
    counters: list[str] = field(default_factory=list)
    """The caps that it counts towards."""

    def __post_init__(self) -> None:
        self.view = self.view.of(self.action)

    @property
    def kind(self) -> Kind:
        return self.ctx.playbook.kind(self.action)

    def advice_on(self, *question: object) -> tuple[str, Advice | None]:
        """The question's fingerprint, and a model's answer to it if there is one for this policy and this text."""
        about = digest(canonical([self.ctx.playbook.hash, self.ctx.ticket.text_revision, *question]))[:32]
        known = self.ctx.ticket.advice.get(self.action.name)
        return about, known if known and known.about == about and known.answered else None

    def would_jump(self, queue: WaitQueue) -> bool:
        """Whether others have waited for this room and the ticket's own turn has not come."""
        entry = self.ctx.ticket.holds.get(self.action.name)
        is_called = entry and entry.called and entry.line == queue
        return not is_called and self.ctx.tenant_state.others_wait(queue, self.ctx.ticket.key)
