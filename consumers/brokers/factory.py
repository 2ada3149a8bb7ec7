"""Chooses the broker by its URL."""

from contextlib import suppress
from typing import TYPE_CHECKING

from ticketplan.consumers.brokers.base import Broker, Refused
from ticketplan.consumers.config import ConsumerConfig
from ticketplan.domain.errors import OutageError, UsageError

if TYPE_CHECKING:
    from ticketplan.store.database import Database


def open_broker(config: ConsumerConfig) -> Broker:
    """It connects on first use."""
    scheme = config.broker_url.get_secret_value().partition("://")[0]
    try:
        if scheme in ("redis", "rediss", "redis+socket"):
            from ticketplan.consumers.brokers.redis import RedisBroker

            return RedisBroker(config)
        if scheme in ("amqp", "amqps"):
            from ticketplan.consumers.brokers.rabbitmq import RabbitBroker

            return RabbitBroker(config)
    except ValueError:
        pass  # The library's message could repeat the password.
    raise UsageError("TICKETPLAN_BROKER_URL should look like redis://host:6379/0 or amqp://user:password@host:5672//.")


def owned(config: ConsumerConfig, database: "Database") -> ConsumerConfig:
    """With the database's id, so that a broker opened with it uses no other installation's queues."""
    own = database.installation_id()
    if config.installation_id not in (None, own):
        raise UsageError(f"TICKETPLAN_INSTALLATION_ID is not this database's, which is {own}. Check both settings.")
    return config.model_copy(update={"installation_id": own})


def admit(broker: Broker, *, is_private: bool) -> None:
    """Raises UsageError for a broker that must not be used. One that is merely away is checked when it is back.

    A private broker serves one database, whichever it has served before.
    """
    with suppress(OutageError):
        try:
            if is_private:
                broker.claim()
            else:
                broker.check()
        except Refused as refusal:
            raise UsageError(str(refusal)) from None
