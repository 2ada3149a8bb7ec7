"""What the contract suite needs to know of a helpdesk. Each module in drivers/ has a subclass named `Driver`."""

from abc import ABC, abstractmethod
from collections import namedtuple
from contextlib import ExitStack
from datetime import UTC, datetime

from tests.connectors.loopback import SECRET
from ticketplan.connectors.registry import connector

Posted = namedtuple("Posted", "text public")
"""`text` as a reader sees it."""


class BaseDriver(ABC):
    """Made anew for each test. It acts as the helpdesk's users would, not through the connector."""

    kind = None
    conditional = False
    """Whether the helpdesk refuses a write to a ticket that has changed since it was read."""
    lacks = ()
    """Any of title, status, priority, team, assignee and tags that cannot be written."""
    teams_must_exist = True
    """False where a team is a label, which comes to be when it is first used."""
    opens_with_a_message = False
    """True where a ticket has no text of its own, so that the first words come as a message."""
    reports_changes = True
    """Whether it tells who changed a field."""

    server = None
    """Set by `start`: the Loopback that the connector's calls go to, and in which the suite injects faults."""

    def __init__(self, request):
        self.request = request
        self.stack = ExitStack()

    @abstractmethod
    def start(self):
        """Enter servers into `self.stack`. `self.request` is pytest's, for fixtures."""

    @abstractmethod
    def settings(self):
        """The entry in the connections file, without `kind` and `secret`.

        Its `names` map the team `billing` and the assignee `second-line` to something that exists.
        """

    def connect(self, **changed):
        entry = {"kind": self.kind, "name": "desk", "secret": SECRET} | self.settings() | changed
        return connector(self.kind).model_validate(entry)

    def now(self):
        """By the helpdesk's clock."""
        return datetime.now(UTC)

    @abstractmethod
    def file_ticket(self, title, body):
        """As a customer. Gives the ticket's id, as events name it."""

    @abstractmethod
    def customer_writes(self, ticket, text): ...

    @abstractmethod
    def staff_replies(self, ticket, text): ...

    def staff_notes(self, ticket, text):
        raise NotImplementedError("only a helpdesk without private notes may leave this out")

    @abstractmethod
    def staff_sets_priority(self, ticket, priority):
        """`priority` is low or high."""

    @abstractmethod
    def person_replies_as_us(self, ticket, text):
        """Someone signs in with the connection's account."""

    @abstractmethod
    def webhooks(self):
        """The Webhooks sent since the last call, also for the connector's own writes, signed with SECRET."""

    @abstractmethod
    def posted(self, ticket):
        """A Posted for each comment by the connection's account, oldest first."""

    @abstractmethod
    def last_comment_as_stored(self, ticket):
        """Its source text, marker and all, for a customer to quote."""

    def is_write(self, request):
        return request.method != "GET"
