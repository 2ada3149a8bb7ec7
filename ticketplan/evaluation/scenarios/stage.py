"""Plays a scenario's turns through `ticketplan.engine`. It stands in for the queues, the model and the outside."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import repeat, zip_longest
from typing import Any

from ticketplan.actions.call_runner import storable
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.assignment import Load
from ticketplan.domain.controls import Controls
from ticketplan.domain.conversation import Answer
from ticketplan.domain.drafts import Brief, Draft, quote
from ticketplan.domain.errors import CheckError, InvalidEventError, UnreadableError
from ticketplan.domain.events import event_from
from ticketplan.domain.extraction import Dialogue, Extraction, Reading
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.keys import key_of
from ticketplan.domain.knowledge import Hit
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.people import User
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.ticket import Ticket
from ticketplan.engine import approvals, interventions
from ticketplan.engine.context import Playbook, TicketContext
from ticketplan.engine.driver import advance, begin_call, run_edit, settle_call
from ticketplan.engine.duplicates import hear_of_original
from ticketplan.engine.extraction import give_up_reading, take_extractions
from ticketplan.engine.gates import room
from ticketplan.engine.intake import nudge, take_event, wake
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.engine.model_requests import take_advice
from ticketplan.engine.notices import begin_notice, settle_notice
from ticketplan.evaluation.scenarios.format import CannedAnswer, Colleague, Found, Setting, Turn
from ticketplan.evaluation.scenarios.specialist_answers import impossibilities
from ticketplan.evaluation.scenarios.stand_ins import ScenarioKeys, ScenarioTenantState
from ticketplan.evaluation.scenarios.utterances import utterance_of
from ticketplan.nlp.details import find_mentions, with_mentions
from ticketplan.planner.policy.model import Fact
from ticketplan.planner.policy.requests.step_names import is_built_in, names_of
from ticketplan.planner.policy.values import Value, spell
from ticketplan.text.speech_acts import acts_of

START = datetime(2026, 1, 5, 9, tzinfo=UTC)
CUSTOMER = {"id": "customer", "email": "customer@example.test"}
MAX_WORK_PER_TURN = 100_000

_STAFF = {"role": "agent", "id": "staff"}


class Stuck(Exception):
    """The scenario cannot go on, which fails it."""


@dataclass
class Happened:
    """One turn, as the audit log and the outside would have seen it."""

    entries: list[Entry] = field(default_factory=list)
    calls: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    """The arguments of each try, under each of its step's names."""

    def of_kind(self, kind: str) -> list[dict[str, Any]]:
        return [entry.data for entry in self.entries if entry.kind == kind]

    def posted(self, *, public: bool) -> list[str]:
        posts = (entry.posted for entry in self.entries if entry.kind == "action")
        return [post.body for post in posts if post and post.public == public]

    def own_texts(self) -> list[str]:
        """What the policy's author had the customer told, without the stock texts."""
        texts: list[str] = []
        for entry in (one for one in self.entries if one.kind == "action"):
            attached = entry.attached or {}
            if entry.data.get("gathered"):
                texts.append(attached.get("text", ""))
            elif entry.posted and entry.posted.public:
                texts += attached.get("own", [entry.posted.body])
        return list(dict.fromkeys(filter(None, texts)))


class Stage:
    def __init__(
        self,
        playbook: Playbook,
        *settings: Setting,
        start: datetime | None = None,
        around: ScenarioTenantState | None = None,
    ) -> None:
        self.playbook = playbook
        self.ticket = Ticket(source="scenario", subject="T-1")
        self.happened = Happened()
        self.answers: dict[str, dict[str, Answer]] = {}
        """By request. The ticket itself forgets them once a request has ended."""
        self._playing = playbook
        self._now = start or START
        self._around = around or ScenarioTenantState()
        self._requester: dict[str, Any] = dict(CUSTOMER)
        self._author: dict[str, Any] = {}
        self._answers: dict[str, Iterator[CannedAnswer]] = {}
        self._keys = ScenarioKeys()
        self._work: Job | None = None
        self._events = 0
        for setting in settings:
            self._set(setting)

    def play(self, turn: Turn) -> None:
        """Goes on until the ticket is at rest, and leaves the account in `happened`. Raises Stuck."""
        self.happened = Happened()
        self._set(turn)
        if turn.message is not None and self.states_readings:
            self._playing = self._for_message(turn)
        self._let_time_pass(self._now + (turn.after or timedelta()))
        self._hear_from_others(turn)
        if events := list(self._events_of(turn)):
            with self._context() as ctx:
                revision = ctx.ticket.text_revision
                for kind, data in events:
                    self._take(ctx, kind, data)
                wake(ctx, new_text=ctx.ticket.text_revision != revision)
        self._work_off(turn)
        if turn.correct or turn.approve or turn.deny or turn.hand_back:
            with self._context() as ctx:
                _intervene(ctx, turn)
            self._work_off(turn)

    @property
    def states_readings(self) -> bool:
        """Otherwise a model reads the messages, and each means what it says."""
        return type(self).read is Stage.read

    def _for_message(self, turn: Turn) -> Playbook:
        """A "Hello" or a "Thanks" may be only filler. The manners would then answer it in place of the policy."""
        is_filler = not self.playbook.policy.requests and turn.requests is None
        named = {*turn.facts, *(turn.expect.facts if turn.expect else ())}
        off = (
            ("greeting", "thanks")
            if named & self.playbook.questions.facts.keys()
            else ("greeting",)
            if is_filler
            else ()
        )
        minded = tuple(one for one in off if {one, "all_well"} & acts_of(turn.message or ""))
        return _without_manners(self.playbook, minded) if minded else self.playbook

    def _hear_from_others(self, turn: Turn) -> None:
        """What the clock does about lines and originals."""
        with self._context() as ctx:
            for hold in ctx.ticket.holds.values():
                if room(hold.line, ctx.controls, ctx.tenant_state, ctx.now):
                    hold.called = ctx.touched = True
            if turn.original:
                if not (linked := ctx.ticket.agenda.link) or not linked.original:
                    raise Stuck("the ticket is linked to no original. Give the scenario a 'duplicate_of'")
                hear_of_original(ctx, linked.original, solved=turn.original == "solved")
            if ctx.touched:
                nudge(ctx)
        self._work_off(Turn())

    def _let_time_pass(self, until: datetime) -> None:
        """Each timer fires at its own time, as it would on the clock."""
        rung = None
        while (alarm := self.ticket.alarm) and alarm <= until and alarm != rung:
            rung, self._now = alarm, max(self._now, alarm)
            with self._context() as ctx:
                nudge(ctx)
            self._work_off(Turn())
        self._now = max(self._now, until)

    def _work_off(self, turn: Turn) -> None:
        for _ in range(MAX_WORK_PER_TURN):
            if self._work is None:
                return
            self._do(self._work, turn)
        raise Stuck(f"the ticket was not at rest after {MAX_WORK_PER_TURN:,} pieces of work")

    def facts(self) -> dict[str, Value | None]:
        """As they stand now. Looking forgets what has expired, so it is done on a copy."""
        return self._open(self.ticket.model_copy(deep=True)).refresh().values

    @property
    def asks(self) -> list[str]:
        """Of staff, approvals and facts. Of the customer, an answer's name, `confirm` or `clarify`."""
        ticket, question = self.ticket, self.ticket.agenda.conversation.question
        asked = [*(name for name, one in ticket.approvals.items() if not one.granted_by), *ticket.questions]
        return asked + ([question.name if question.key and question.name else question.kind] if question else [])

    @property
    def language(self) -> str:
        """Of the replies."""
        policy = self.playbook.policy
        return policy.reply_language(self.ticket.language) if policy.languages else self.playbook.own_language

    def done(self, also: Collection[str] = ()) -> list[str]:
        """The turn's steps that had their effect. A built-in one is left out, unless it is among `also`."""
        steps = (step["action"] for step in self.happened.of_kind("action") if step["outcome"] == "done")
        return [name for name in steps if name in also or not is_built_in(name, self.playbook.policy)]

    def _set(self, setting: Setting) -> None:
        self._requester |= setting.requester
        around = self._around
        around.anyone_to_ask = around.anyone_to_ask if setting.staffed is None else setting.staffed
        around.users = around.users if setting.users is None else list(map(_load, setting.users))
        around.articles = around.articles if setting.articles is None else list(map(_hit, setting.articles))
        around.duplicate_of = setting.duplicate_of or around.duplicate_of
        self._author |= setting.author.model_dump(exclude_unset=True) if setting.author else {}
        self._keys.taken |= {key_of("once", key): ("another", None) for key in setting.taken}
        for name, canned in setting.calls.items():
            self._answers[name] = repeat(canned) if isinstance(canned, CannedAnswer) else iter(canned)

    def _events_of(self, turn: Turn) -> Iterator[tuple[str, dict[str, Any]]]:
        fields = turn.ticket.model_dump(exclude_unset=True) if turn.ticket else {}
        author = {"role": "customer"} | {key: self._requester[key] for key in CUSTOMER} | self._author
        said: dict[str, Any] = {"body": turn.message, "author": author, "automatic": turn.automatic}
        said |= {"attachments": [one.model_dump() for one in turn.attachments]} if turn.attachments else {}
        if self.ticket.created is None:
            yield "created", fields | said
        else:
            if fields:
                yield "updated", fields
            if turn.message is not None:
                yield "message", said
        if staff := turn.staff:
            for text, public in ((staff.reply, True), (staff.note, False)):
                if text is not None:
                    yield "message", {"body": text, "public": public, "author": _STAFF}
            if changes := staff.model_dump(exclude_unset=True, exclude={"reply", "note"}):
                yield "updated", changes | {"author": _STAFF}

    def _take(self, ctx: TicketContext, kind: str, data: dict[str, Any]) -> None:
        self._events += 1
        # Events of one moment are ordered by their ids, so the clock need not move between them.
        envelope = {"specversion": "1.0", "id": f"{self._events:06}", "source": self.ticket.source}
        try:
            event = event_from(envelope | {"subject": self.ticket.subject, "type": f"ticket.{kind}", "data": data})
        except InvalidEventError as error:
            raise Stuck(f"this turn is not a valid event: {error}") from None
        take_event(ctx, event)

    def _do(self, work: Job, turn: Turn) -> None:
        # The only work that waits is a call's next try or the end of a burst, and a turn sees both through.
        self._now = max(self._now, work.due or self._now)
        leased_call = None
        with self._context() as ctx:
            if ctx.ticket.notifying:
                while notice := begin_notice(ctx):
                    settle_notice(ctx, notice.id, Outcome.done())
            elif work.queue == Queue.EFFECTS:
                leased_call = begin_call(ctx)
            elif work.queue == Queue.ACTIONS:
                run_edit(ctx)
            else:
                if "ask" in work.payload:
                    self.advise(ctx, work.payload["ask"], turn)
                elif work.queue == Queue.NLP:
                    self.read(ctx, work.payload["texts"], work.payload.get("times", []), turn)
                advance(ctx)
        if leased_call:
            outcome = self._answer(leased_call)
            with self._context() as ctx:
                settle_call(ctx, outcome)

    def advise(self, ctx: TicketContext, asked: object, turn: Turn) -> None:
        take_advice(ctx, draft=_draft(asked, turn))

    def uncanned(self, leased_call: LeasedCall, why: str) -> Outcome:
        raise Stuck(why)

    def read(self, ctx: TicketContext, texts: list[str], times: list[str], turn: Turn) -> None:
        questions, facts = self.playbook.questions, self.playbook.policy.facts
        readings = {name: _reading(facts[name], turn.facts.get(name)) for name in questions.facts}
        alike = Embedding(model="scenario", vector=[1]) if self.playbook.embeds_text else None
        dialogue = questions.dialogue or (Dialogue() if turn.language else None)
        read = []
        try:
            if turn.unreadable:
                raise UnreadableError("the scenario says so")
            for text, at in zip_longest(texts, times):
                mentions = find_mentions(questions, text, datetime.fromisoformat(at) if at else ctx.now)
                mentions = {name: found for name, found in mentions.items() if turn.details.get(name, True)}
                pointed = {name: tuple(words) for name, words in turn.details.items()}
                said = dialogue and utterance_of(turn, text, dialogue, is_open=ctx.conversation.is_open)
                stated = Extraction(facts=readings, details=pointed, model="scenario", embedding=alike, utterance=said)
                read.append(with_mentions(stated, questions, text, mentions))
        except UnreadableError as error:
            give_up_reading(ctx, str(error))
            return
        take_extractions(ctx, read)

    def _answer(self, leased_call: LeasedCall) -> Outcome:
        names = names_of(leased_call.action.name, self.playbook.policy)
        for name in names:
            self.happened.calls[name].append(leased_call.arguments)
        name = next((one for one in names if one in self._answers), names[0])
        if name not in self._answers:
            return self.uncanned(
                leased_call, f"{name} was called, and the scenario has no answer for it. Give one under 'calls'"
            )
        answer = next(self._answers[name], None)
        if answer is None:
            return self.uncanned(leased_call, f"{name} was called more often than its list under 'calls' has answers")
        if leased_call.action.kind == "delegate" and (
            why := next(impossibilities(self.playbook.policy, leased_call.action, answer), None)
        ):
            raise Stuck(f"{name} cannot end so: {why}")
        pause = answer.retry_after.total_seconds() if answer.retry_after else 0
        return storable(Outcome(answer.outcome, answer.result, "the scenario says so", pause), leased_call.kind)

    def _open(self, ticket: Ticket) -> TicketContext:
        return TicketContext(
            ticket,
            self._requester,
            self._now,
            self.playbook.hash,
            lambda _: self._playing,
            self._keys,
            self._around,
            Controls(),
            "scenario",
        )

    @contextmanager
    def _context(self) -> Iterator[TicketContext]:
        """One transaction. As between workers, only what is stored gets to the next."""
        ctx = self._open(Ticket.model_validate_json(self.ticket.model_dump_json()))
        yield ctx
        if ctx.touched:
            self.ticket = ctx.ticket
            self.happened.entries += ctx.entries
            self.answers |= {one.label: one.answers for one in ctx.conversation.requests if one.stage != "gone"}
            self._work = (ctx.work or self._work) if ctx.ticket.work else None


@lru_cache(maxsize=8)
def _without_manners(playbook: Playbook, manners: tuple[str, ...]) -> Playbook:
    written = playbook.policy
    policy = written.model_copy(
        update={"conversation": written.conversation.model_copy(update=dict.fromkeys(manners, False))}
    )
    vars(policy)["hash"] = written.hash  # The ticket must not take it for a newly published one.
    return playbook.like(policy)


def _intervene(ctx: TicketContext, turn: Turn) -> None:
    try:
        for name, value in turn.correct.items():
            interventions.correct(ctx, name, spell(value), _STAFF["id"], overrule=True)
        for name in (*turn.approve, *turn.deny):
            policy = ctx.playbook.whole.policy
            waiting = (one for step, one in ctx.ticket.approvals.items() if name in names_of(step, policy))
            approval = ctx.ticket.approvals.get(name) or next((one for one in waiting if not one.granted_by), None)
            if approval is None:
                raise Stuck(f"{name} is not waiting for an approval")
            approver = User(approval.person or _STAFF["id"], roles=(approval.role.lower(),) if approval.role else ())
            approvals.answer(ctx, approval.id, approver, granted=name in turn.approve)
        if turn.hand_back:
            interventions.hand_back(ctx, _STAFF["id"])
    except CheckError as error:
        raise Stuck(str(error).rstrip(".")) from None
    ctx.ticket.steps_this_turn = 0
    wake(ctx, new_text=False)


def _hit(given: Found) -> Hit:
    return Hit(
        source="scenario", article=given.title, version=key_of(given.text), passage=given.text, **given.model_dump()
    )


def _draft(asked: object, turn: Turn) -> Draft | None:
    """What is sent is the quotation, since no model writes in a scenario."""
    if isinstance(asked, str):
        return None
    brief = Brief.model_validate(asked)
    draft = quote(brief) if brief.articles else Draft(verdict="quoted", text=brief.context)
    return draft.model_copy(update={"verdict": turn.draft})


def _load(given: Colleague) -> Load:
    roles, skills = (tuple(word.lower() for word in words) for words in (given.roles, given.skills))
    return Load(User(given.name.lower(), None, roles, skills, given.capacity, given.away), given.load)


def _reading(fact: Fact, given: tuple[Value, ...] | None) -> Reading:
    """A model always answers, so of a fact with no value and no default it is unsure between all the values."""
    written = given or (fact.values if fact.default is None else (fact.default,))
    plausible = tuple(dict.fromkeys(fact.parse(spell(value)) for value in written))
    return Reading(value=plausible[0], confidence=1 / len(plausible), plausible=plausible)
