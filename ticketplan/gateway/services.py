"""What the routes work with."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from ticketplan.actions.connections import Connections
from ticketplan.audit.chain.evidence import Evidence
from ticketplan.gateway.access.gate import Gate
from ticketplan.gateway.bodies import Allowance
from ticketplan.gateway.config import GatewayConfig
from ticketplan.gateway.console.indexer import Indexer
from ticketplan.gateway.executors import BoundedExecutor
from ticketplan.gateway.intake import Intake
from ticketplan.gateway.rates import Buckets
from ticketplan.gateway.stream.hub import Hub
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.normalisation import ReadExamples
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store.database import Database

_SIGN_IN_BYTES = 16 * 1024


@dataclass(frozen=True)
class Wiring:
    """What the installation hands to the gateway."""

    config: GatewayConfig
    database: Database
    open_uow_factory: Callable[[], UnitOfWorkFactory]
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
        self.quick = BoundedExecutor("api", config.gateway_threads, waiting=1000)
        self.slow = BoundedExecutor("slow", 2, waiting=8)
        self.hearing = BoundedExecutor("hearing", 2, waiting=1000)
        self._committing = BoundedExecutor("intake", config.gateway_threads, waiting=1000)
        self.gate = Gate(config, self.database, self.quick, wiring.clock)
        self.intake = Intake(self.uow_factory, self._committing)
        self.rates = Buckets(config.gateway_rate, config.gateway_rate, wiring.clock)
        # Apart, so that what strangers send cannot use up the room of those with a credential.
        seconds = config.gateway_body_timeout
        self.api_bodies = Allowance(config.gateway_max_body, 4 * config.gateway_max_body, seconds)
        self.webhook_bodies = Allowance(config.gateway_max_webhook, 2 * config.gateway_max_webhook, seconds)
        self.sign_in_bodies = Allowance(_SIGN_IN_BYTES, 1000 * _SIGN_IN_BYTES, seconds)
        self.streams = Hub(self.database)
        self.cards = Indexer(self.uow_factory)
        self.tenants_seen: set[str] = set()
        self._desks: dict[int, UnitOfWorkFactory] = {}

    def uow_factory(self) -> UnitOfWorkFactory:
        """This thread's."""
        if (thread := threading.get_ident()) not in self._desks:
            self._desks[thread] = self.wiring.open_uow_factory()
        return self._desks[thread]

    def close(self) -> None:
        for part in (self.quick, self.slow, self.hearing, self._committing, self.gate, self.streams, self.cards):
            part.close()
        for uow_factory in self._desks.values():
            uow_factory.broker.close()
