"""What the routes work with."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from actions.connections import Connections
from audit.evidence import Evidence
from consumers.desk import Desk
from gateway.access.gate import Gate
from gateway.bodies import Allowance
from gateway.config import GatewayConfig
from gateway.console.indexing import Indexer
from gateway.intake import Intake
from gateway.lanes import Lane
from gateway.rates import Buckets
from gateway.streaming.hub import Hub
from planner.policy import Policy
from planner.spelling import ReadExamples
from store.database import Database

_SIGN_IN_BYTES = 16 * 1024


@dataclass(frozen=True)
class Wiring:
    """What the installation hands to the gateway."""

    config: GatewayConfig
    database: Database
    open_desk: Callable[[], Desk]
    """Each thread gets one, since a broker's connection cannot be shared."""
    connections: Connections
    read_policy: Callable[[str, ReadExamples | None], Policy]
    """From text that may name no file, to a policy that the workers can follow. Raises PolicyError."""
    policy_warnings: Callable[[Policy], list[str]]
    evidence: Callable[[str], Evidence]
    """The keys and the outside checkpoints against which a tenant's log is verified."""
    clock: Callable[[], float] = time.time


class Services:
    def __init__(self, wiring: Wiring) -> None:
        config = self.config = wiring.config
        self.wiring, self.database = wiring, wiring.database
        self.quick = Lane("api", config.gateway_threads, waiting=1000)
        self.slow = Lane("slow", 2, waiting=8)
        self.hearing = Lane("hearing", 2, waiting=1000)
        self._committing = Lane("intake", config.gateway_threads, waiting=1000)
        self.gate = Gate(config, self.database, self.quick, wiring.clock)
        self.intake = Intake(self.desk, self._committing)
        self.rates = Buckets(config.gateway_rate, config.gateway_rate, wiring.clock)
        # Apart, so that what strangers send cannot use up the room of those with a credential.
        seconds = config.gateway_body_timeout
        self.api_bodies = Allowance(config.gateway_max_body, 4 * config.gateway_max_body, seconds)
        self.webhook_bodies = Allowance(config.gateway_max_webhook, 2 * config.gateway_max_webhook, seconds)
        self.sign_in_bodies = Allowance(_SIGN_IN_BYTES, 1000 * _SIGN_IN_BYTES, seconds)
        self.streams = Hub(self.database)
        self.cards = Indexer(self.desk)
        self.tenants_seen: set[str] = set()
        self._desks: dict[int, Desk] = {}

    def desk(self) -> Desk:
        """This thread's."""
        if (thread := threading.get_ident()) not in self._desks:
            self._desks[thread] = self.wiring.open_desk()
        return self._desks[thread]

    def close(self) -> None:
        for part in (self.quick, self.slow, self.hearing, self._committing, self.gate, self.streams, self.cards):
            part.close()
        for desk in self._desks.values():
            desk.broker.close()
