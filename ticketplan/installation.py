"""Finds the database and the broker: those in the settings, or else the home folder's own."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property
from typing import TYPE_CHECKING

from consumers.brokers.base import Broker
from consumers.brokers.opening import open_broker
from store import lineage, tenants
from store.database import Database, NotMigrated
from ticketplan.embedded.servers import Servers, servers
from ticketplan.settings import Settings
from tickets.errors import Unusable

if TYPE_CHECKING:
    from actions.connections import Connections
    from consumers.desk import Desk
    from consumers.gauges import Gauges


class Installation(ExitStack):
    """Starts and connects to things when they are first needed, and lets go of them at the end of its block."""

    def __init__(self, settings: Settings, say: Callable[[str], None], *, may_migrate: bool = False) -> None:
        super().__init__()
        self.settings = settings
        self.say = say
        # Nobody but us looks after the embedded database.
        self._may_migrate = may_migrate or settings.database_url is None

    @cached_property
    def _servers(self) -> Servers:
        return self.enter_context(servers(self.settings.home, self.settings.cache_dir, self.say))

    @property
    def database_url(self) -> str:
        given = self.settings.database_url
        return given.get_secret_value() if given else self._servers.database_url

    @property
    def broker_url(self) -> str:
        given = self.settings.broker_url
        return given.get_secret_value() if given else self._servers.broker_url

    @cached_property
    def database(self) -> Database:
        database = self.enter_context(closing(Database(self.database_url)))
        try:
            database.check()
        except NotMigrated:
            if not self._may_migrate:
                raise
            self.migrate()
            database.check()
        with database.transaction("") as transaction:
            sign = lineage.notice(transaction)
        if sign:
            self.say(f"A restore is noted: {sign}. A write that may have been made before is checked first.")
        return database

    @cached_property
    def broker(self) -> Broker:
        return self.enter_context(closing(open_broker(self.settings.consumers(self.broker_url))))

    @cached_property
    def desk(self) -> "Desk":
        from actions.registry import installed_kinds
        from consumers.desk import Desk

        return Desk(self.database, self.broker, installed_kinds())

    @cached_property
    def connections(self) -> "Connections":
        from ticketplan.connection_file import load_connections

        return load_connections(self.settings)

    def intake_desk(self) -> "Desk":
        """One that knows the helpdesks, as a desk that accepts events must. It has a broker connection of its own."""
        from actions.registry import installed_kinds
        from consumers.desk import Desk

        broker = open_broker(self.settings.consumers(self.broker_url))
        return Desk(self.database, broker, installed_kinds(), self.connections.helpdesks.values())

    def gauges(self) -> "Gauges":
        from consumers.gauges import Gauges

        broker = open_broker(self.settings.consumers(self.broker_url))
        return Gauges(self.database, broker, self.connections.helpdesks.values())

    def migrate(self) -> None:
        from store.migrating import migrate

        migrate(self.database_url)
        with closing(Database(self.database_url)) as database:
            self._ensure_default(database)

    def tenant(self, name: str) -> str:
        """The name, once it is certain that there is such a tenant."""
        if name == tenants.DEFAULT_TENANT:
            self._ensure_default(self.database)
        elif not tenants.exists(self.database, name):
            raise Unusable(f"There is no tenant {name!r}. Make it with `ticketplan tenant create {name}`.")
        return name

    def _ensure_default(self, database: Database) -> None:
        if not tenants.exists(database, tenants.DEFAULT_TENANT):
            from ticketplan.policy_files import load_policy

            tenants.create(database, tenants.DEFAULT_TENANT, load_policy(None))
