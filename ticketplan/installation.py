"""Finds the database and the broker: those in the settings, or else the home folder's own."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

from ticketplan.consumers.brokers.base import Broker
from ticketplan.consumers.brokers.factory import admit, open_broker, owned
from ticketplan.domain.errors import UsageError
from ticketplan.embedded.servers import Servers, has_database, servers
from ticketplan.settings import Settings
from ticketplan.store import lineage, tenants
from ticketplan.store.database import Database, NotMigratedError

if TYPE_CHECKING:
    from ticketplan.actions.connections import Connections
    from ticketplan.service.gauges import Gauges
    from ticketplan.service.unit_of_work import UnitOfWorkFactory


def check_embedded(settings: Settings, *, sets_up: bool = False) -> None:
    """A shell that lacks a deployment's URLs must not get a new, empty installation in its place."""
    if settings.database_url or settings.broker_url:
        given, lacking = ("DATABASE", "BROKER") if settings.database_url else ("BROKER", "DATABASE")
        raise UsageError(
            f"TICKETPLAN_{given}_URL is set and TICKETPLAN_{lacking}_URL is not. "
            "Set both for a deployment, or neither for embedded mode."
        )
    if not (sets_up or has_database(settings.home)):
        raise UsageError(
            f"There is no installation in {settings.home}. For a deployment, set TICKETPLAN_DATABASE_URL and "
            "TICKETPLAN_BROKER_URL; for another home, TICKETPLAN_HOME. To make one here, run `ticketplan migrate`."
        )


class Installation(ExitStack):
    """Starts and connects to things when they are first needed, and lets go of them at the end of its block."""

    def __init__(
        self, settings: Settings, say: Callable[[str], None], *, may_migrate: bool = False, sets_up: bool = False
    ) -> None:
        """Only a command that `sets_up` something, as each that `may_migrate` does, makes an embedded installation."""
        super().__init__()
        self.settings = settings
        self.say = say
        self.was_reached = False
        self._sets_up = sets_up or may_migrate
        # Nobody but us looks after the embedded database.
        self._may_migrate = may_migrate or settings.database_url is None

    @property
    def name(self) -> str:
        if self.settings.database_url:
            return f"the database {self.settings.database_name}"
        return f"the embedded installation in {self.settings.home}"

    @cached_property
    def _servers(self) -> Servers:
        check_embedded(self.settings, sets_up=self._sets_up)
        return self.enter_context(servers(self.settings.home, self.settings.cache_dir, self.say))

    @property
    def database_url(self) -> str:
        given = self.settings.database_url
        url = given.get_secret_value() if given else self._servers.database_url
        self.was_reached = True
        return url

    @property
    def broker_url(self) -> str:
        given = self.settings.broker_url
        return given.get_secret_value() if given else self._servers.broker_url

    @cached_property
    def database(self) -> Database:
        database = self.enter_context(closing(Database(self.database_url)))
        try:
            database.check()
        except NotMigratedError:
            if not self._may_migrate:
                raise
            self.migrate()
            database.check()
        with database.transaction("") as transaction:
            sign = lineage.notice(transaction)
        if sign:
            self.say(f"A restore is noted: {sign}. A write that may have been made before is checked first.")
        return database

    def check_durable(self) -> None:
        """For whatever accepts events or makes writes."""
        if not self.settings.database_may_lose_data:
            self.database.check_durable()

    @cached_property
    def broker(self) -> Broker:
        """Raises UsageError if its queues are another installation's, or if it can lose events."""
        config = owned(self.settings.consumers(self.broker_url), self.database)
        broker = self.enter_context(closing(open_broker(config)))
        admit(broker, is_private=not (self.settings.database_url or self.settings.broker_url))
        return broker

    @cached_property
    def uow_factory(self) -> "UnitOfWorkFactory":
        return self.new_uow_factory(self.broker)

    def new_uow_factory(self, broker: Broker, *, with_helpdesks: bool = False) -> "UnitOfWorkFactory":
        from ticketplan.actions.registry import installed_kinds
        from ticketplan.service.unit_of_work import UnitOfWorkFactory

        helpdesks = self.connections.helpdesks.values() if with_helpdesks else ()
        return UnitOfWorkFactory(self.database, broker, installed_kinds(), helpdesks)

    @cached_property
    def connections(self) -> "Connections":
        from ticketplan.connection_file import load_connections

        return load_connections(self.settings)

    def intake_uow_factory(self) -> "UnitOfWorkFactory":
        """One that knows the helpdesks, as one that accepts events must. It has a broker connection of its own."""
        return self.new_uow_factory(open_broker(self.broker.config), with_helpdesks=True)

    def gauges(self) -> "Gauges":
        from ticketplan.service.gauges import Gauges

        broker = open_broker(self.broker.config)
        return Gauges(self.database, broker, self.connections.helpdesks.values())

    def migrate(self) -> None:
        from ticketplan.store.migrator import migrate

        migrate(self.database_url)
        with closing(Database(self.database_url)) as database:
            self._ensure_default(database)

    def tenant(self, name: str) -> str:
        """The name, once it is certain that there is such a tenant."""
        if name == tenants.DEFAULT_TENANT:
            self._ensure_default(self.database)
        elif not tenants.exists(self.database, name):
            raise UsageError(f"There is no tenant {name!r}. Make it with `ticketplan tenant create {name}`.")
        return name

    def _ensure_default(self, database: Database) -> None:
        if not tenants.exists(database, tenants.DEFAULT_TENANT):
            from ticketplan.policy_files import load_policy

            tenants.create(database, tenants.DEFAULT_TENANT, load_policy(None))
