"""A customer who talks to the engine, with the real reader and a shop that is a function. No queue takes part."""

from functools import cache

from ticketplan.actions.call_runner import storable
from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.outcomes import Outcome
from ticketplan.engine.context import Playbook
from ticketplan.engine.extraction import take_extractions
from ticketplan.evaluation.scenarios.format import Setting, Turn
from ticketplan.evaluation.scenarios.stage import Stage
from ticketplan.planner.policy.parser import parse_policy


@cache
def playbook_from(text):
    return Playbook(parse_policy(text, "policy.yaml", kinds=installed_kinds()), installed_kinds())


class Chat(Stage):
    """`shop(arguments)` gives a call's answer, or an Outcome."""

    def __init__(self, playbook, reader, shop=None, **setting):
        playbook = playbook_from(playbook) if isinstance(playbook, str) else playbook
        super().__init__(playbook, Setting.model_validate({"author": {"verified": True}} | setting))
        self.reader, self.shop = reader, shop
        self.replies, self.writes, self.entries = [], [], []
        self._data = {}

    def say(self, message=None, *, data=None, **turn):
        """Gives the one reply of the turn, or None. `data` are more keys of the message's event."""
        self._data = data or {}
        self.play(Turn.model_validate({"message": message} | turn))
        self.entries += self.happened.entries
        sent = [e.posted.body for e in self.happened.entries if e.kind == "action" and e.posted and e.posted.public]
        self.replies += sent
        assert len(sent) <= 1 or "after" in turn, sent
        return sent[-1] if sent else None

    def publish(self, text):
        self.playbook = self._playing = playbook_from(text)

    @property
    def requests(self):
        return [(one.name, one.status) for one in self.ticket.agenda.conversation.requests]

    @property
    def question(self):
        return self.ticket.agenda.conversation.question

    @property
    def status(self):
        return self.ticket.fields()["status"]

    @property
    def handed_off(self):
        return self.ticket.agenda.handed_off

    def read(self, ctx, texts, times, turn):
        questions = self.playbook.questions
        self.reader.learn("test", questions)
        take_extractions(ctx, self.reader.read("test", questions.hash, texts, times=[ctx.now] * len(texts)))

    def uncanned(self, leased_call, why):
        if leased_call.kind.writes:
            self.writes.append(leased_call.arguments.get("json"))
        answer = self.shop(leased_call.arguments)
        return storable(answer if isinstance(answer, Outcome) else Outcome.done(answer), leased_call.kind)

    def _events_of(self, turn):
        for kind, data in super()._events_of(turn):
            yield kind, data | (self._data if "body" in data else {})
