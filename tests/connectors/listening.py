"""Hears a helpdesk as the gateway and the clock do, and keeps each event once."""

from ticketplan.domain.events import Changes, parse_event
from ticketplan.domain.fold import changed_fields


class Listener:
    def __init__(self, driver, desk):
        self.driver, self.desk = driver, desk
        self.since = driver.now().replace(microsecond=0)
        self.cursor = None
        self.events = {}
        self.broken = []

    def take(self, events):
        """Gives those that are new."""
        new = {one.id: parse_event(one.to_json().encode()) for one in events if one.id not in self.events}
        self.events |= new
        return list(new.values())

    def webhooks(self):
        hooks, hurried = self.driver.webhooks(), False
        for hook in hooks:
            self.desk.verify(hook)
            heard = self.desk.hear(hook)
            self.take(heard.events)
            hurried |= heard.poll
        if hurried:
            self.poll()
        return hooks

    def poll(self):
        new = []
        for _ in range(100):
            page = self.desk.poll(self.cursor, self.since)
            new += self.take(page.events)
            self.cursor = page.cursor
            self.broken += page.broken
            if not page.more:
                return new
        raise AssertionError("the feed never ends")

    def of(self, ticket, kind=""):
        found = [one for one in self.events.values() if one.subject == ticket and one.type.endswith(kind)]
        return sorted(found, key=lambda one: (one.time, one.id))

    def messages(self, ticket):
        """Without the first words."""
        said = [one.data for one in self.of(ticket, "message") if not one.data.automatic]
        return said[self.driver.opens_with_a_message :]

    def fields(self, ticket):
        return {name: value for name, (value, _) in self._folded(ticket).items()}

    def changed_by(self, ticket):
        return {name: role for name, (_, role) in self._folded(ticket).items()}

    def _folded(self, ticket):
        state = {"status": ("new", None), "priority": ("normal", None)}
        for one in self.of(ticket):
            if isinstance(one.data, Changes):
                role = one.data.author and one.data.author.role
                for name, value in changed_fields(one.data).items():
                    if not getattr(one.data, "snapshot", False) or state.get(name, (None,))[0] != value:
                        state[name] = (value, role)
        return state
