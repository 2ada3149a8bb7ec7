"""What is left of a ticket's state after an erasure. Whatever is not named here is dropped."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

from ticketplan.domain.agent_state import AgentState, PendingCall
from ticketplan.domain.events import Stamp
from ticketplan.domain.ticket import ShadowResult, Ticket

_WORKFLOW_FIELDS = ("status", "priority", "team", "assignee")

Fields = dict[str, tuple[Stamp, Any]]


@dataclass(frozen=True)
class Redaction:
    events: Collection[str] | None
    """The ids of the events to forget, or None for the whole ticket."""
    is_policy_tag: Callable[[str], bool]
    since: str = ""
    """The time of the earliest of those events."""
    call_in_doubt: bool = False

    def apply(self, ticket: Ticket) -> Ticket:
        """The plan, the pending work, a call's arguments and all results go too, since any may quote the text."""
        reported = {name: said for name, said in ticket.reported.items() if not self._gone(said[0])}
        message = ticket.message if ticket.message and not self._gone(ticket.message.stamp) else None
        left = Ticket(
            source=ticket.source,
            subject=ticket.subject,
            created=ticket.created and self._blank(ticket.created),
            reported=self._wordless(ticket.reported) | reported,
            claimed={name: self._blank(at) for name, at in ticket.claimed.items() if self._stays(name, reported)},
            taken_over=ticket.taken_over,
            taken_by=ticket.taken_by,
            sent_at={name: at for name, at in ticket.sent_at.items() if self._stays(name, reported)},
            message_ids=ticket.message_ids,
            merged=ticket.merged and (self._blank(ticket.merged[0]), ticket.merged[1]),
            ancestors=ticket.ancestors,
            inheriting=ticket.inheriting,
            backlog=ticket.backlog,
            shadowed=ticket.shadowed,
            shadow=ticket.shadow and {name: self._shadow_result(one) for name, one in ticket.shadow.items()},
            intent=_without_words(ticket.intent) if ticket.intent and self.call_in_doubt else None,
            handed_back=ticket.handed_back,
            cancelled=ticket.cancelled,
            timeline=ticket.timeline,
            heard=ticket.heard,
            undated=ticket.undated,
            clocks=ticket.clocks,
            clocks_change_at=ticket.clocks_change_at if message else None,
            solved_at=[self._blank(stamp) for stamp in ticket.solved_at],
            latest=self._blank(ticket.latest),
            restamped=ticket.restamped,
            history_until=ticket.history_until,
            message=message,
            text_revision=ticket.text_revision,
            live=ticket.live,
            pinned_policy=ticket.pinned_policy,
            agenda=self._agenda(ticket.agenda, ticket),
            before_simulation=ticket.before_simulation and self._agenda(ticket.before_simulation, ticket),
            parked=ticket.parked,
            facts=ticket.facts,
            erased=True,
            not_again=ticket.not_again,
        )
        if self.events is not None:
            self._keep_what_others_said(ticket, left)
        # A customer's message reopens a ticket, and that must outlast the message.
        if left.fields()["status"] != (status := ticket.fields()["status"]):
            left.agenda.written["status"] = (left.latest, status)
        return left

    def _keep_what_others_said(self, ticket: Ticket, left: Ticket) -> None:
        left.body, left.requester_id, left.requester_email = ticket.body, ticket.requester_id, ticket.requester_email
        left.unread = [text for text in ticket.unread if not self._gone(text.stamp)]
        left.mentions = {name: said for name, said in ticket.mentions.items() if not self._gone(said.stamp)}
        left.first_cc, left.voices = ticket.first_cc, ticket.voices
        left.cc = ticket.cc and (self._blank(ticket.cc[0]), ticket.cc[1])
        left.corrections, left.dry_requester = ticket.corrections, ticket.dry_requester
        left.unvouched = ticket.unvouched and self._blank(ticket.unvouched)
        left.disputed = {name: said for name, said in ticket.disputed.items() if not self._gone(said[0])}
        left.unanswered_since, left.hand_off_due = ticket.unanswered_since, ticket.hand_off_due
        left.read_with, left.needs_a_reader = ticket.read_with, ticket.needs_a_reader
        left.unreadable = ticket.unreadable and self._blank(ticket.unreadable)
        left.unanswered = ticket.unanswered and left.message is not None
        # Readings are fact values, which the chain holds anyway.
        left.readings = {name: known.model_copy(deep=True) for name, known in ticket.readings.items()}
        for known in left.readings.values():
            for heard in filter(None, (known.newest, known.sure, known.unsure, known.late)):
                heard.stamp = self._blank(heard.stamp)

    def _agenda(self, agenda: AgentState, ticket: Ticket) -> AgentState:
        """Memory stays, as it is what stops a second refund. Its slots for an order are sealed elsewhere."""
        standing = {
            name: write
            for name, write in agenda.written.items()
            if name not in ticket.reported or write[0] >= ticket.reported[name][0]
        }
        # A write bears the newest stamp that the agent had seen, so an older one cannot quote what is erased.
        earlier = {name: write for name, write in standing.items() if write[0][0] < self.since}
        return AgentState(
            memory={slot: value for slot, value in agenda.memory.items() if "@" not in slot},
            writes_this_turn=agenda.writes_this_turn,
            done=agenda.done,
            simulated=agenda.simulated,
            written=self._wordless(standing) | earlier,
            moments=agenda.moments,
            waits=agenda.waits if self.events is not None else {},
            asked=agenda.asked,
            handed_off=agenda.handed_off,
            unclaimed=agenda.unclaimed,
            replied=agenda.replied,
            hand_offs=agenda.hand_offs,
            solved_at=[self._blank(stamp) for stamp in agenda.solved_at],
            link=agenda.link,
            draft_number=agenda.draft_number,
        )

    def _shadow_result(self, result: ShadowResult) -> ShadowResult:
        fields = {name: value for name, value in result.fields.items() if name in _WORKFLOW_FIELDS}
        return ShadowResult(fields=fields, replied=result.replied)

    def _wordless(self, fields: Fields) -> Fields:
        kept = {name: (self._blank(at), value) for name, (at, value) in fields.items() if name in _WORKFLOW_FIELDS}
        if "tags" in fields:
            stamp, tags = fields["tags"]
            kept["tags"] = (self._blank(stamp), [tag for tag in tags or () if self.is_policy_tag(tag)])
        return kept

    def _stays(self, field: str, reported: Fields) -> bool:
        return field in reported or field in (*_WORKFLOW_FIELDS, "title", "tags")

    def _gone(self, stamp: Stamp) -> bool:
        return self.events is None or stamp[2] in self.events

    def _blank(self, stamp: Stamp) -> Stamp:
        """An event's id can be a mail's Message-ID, with an address in it."""
        return (stamp[0], stamp[1], "") if self._gone(stamp) else stamp


def _without_words(intent: PendingCall) -> PendingCall:
    """It cannot be sent again, but a person can still say whether it happened, and until then nothing else starts."""
    kept = intent.model_dump(include={"action", "policy", "key", "remember", "before", "heard", "tries"})
    kept |= intent.model_dump(include={"once", "also_once", "undoes", "alias", "after_restore"})
    edit = intent.edit and {"fields": {}, "hand_off": intent.edit.get("hand_off")}
    return PendingCall(**kept, fingerprint=None, arguments=None, edit=edit, unknown=True)
