"""A test's own tenant: what is stored for it, and the command line pointed at it."""

import json
import os
import uuid

from tests.support import forking, shop
from ticketplan.actions.registry import installed_kinds
from ticketplan.audit.chain.verification import verify
from ticketplan.audit.records.export import export_lines, ticket_records
from ticketplan.audit.records.replay import replay
from ticketplan.domain.keys import key_of
from ticketplan.gateway.access import keys
from ticketplan.service.controller import Controller
from ticketplan.service.staff import Staff
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import policies, tenants, tickets, users


def ticketplan(*arguments, env=None, status=0, program=forking.WARM, **more):
    """Runs the command and checks its exit status. `.json` is its output, parsed."""
    environment = os.environ | {name: str(value) for name, value in (env or {}).items()}
    done = forking.run([*program, *map(str, arguments)], env=environment, **more)
    assert done.returncode == status, f"exit status {done.returncode}\n{done.stdout}\n{done.stderr}"
    assert "Traceback" not in done.stderr, done.stderr
    if "--json" in arguments:
        done.json = [json.loads(line) for line in done.stdout.splitlines()]
    return done


class Tenant:
    def __init__(self, database, broker, env, policy=shop.SHOP, name=None):
        self.database = database
        self.source = "shop"
        self.broker = broker
        self.name = name or f"t{uuid.uuid4().hex[:12]}"
        self.env = env | {"TICKETPLAN_TENANT": self.name}
        tenants.create(database, self.name, shop.policy(policy))

    def transaction(self, **how):
        return self.database.transaction(self.name, **how)

    def sql(self, statement, parameters=None):
        """As the application's role."""
        with self.transaction() as transaction:
            cursor = transaction.connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def cli(self, *arguments, env=None, **more):
        return ticketplan(*arguments, env=self.env | (env or {}), **more)

    def publish_policy(self, text):
        with self.transaction() as transaction:
            policies.publish(transaction, shop.policy(text), note="", by="test")

    def staff(self, name, subject, *roles, email=None):
        """A user, at work on that ticket."""
        with self.transaction() as transaction:
            user = users.save(transaction, name, email, roles)
        return Staff(UnitOfWorkFactory(self.database, self.broker, installed_kinds()), self.name, user, subject)

    def key(self, *scopes, user=None):
        with self.transaction() as transaction:
            return keys.create(transaction, scopes, user=user and users.find(transaction, user))[0]

    @property
    def controls(self):
        return Controller(self.database, self.name, "test")

    def approval(self, subject):
        [approval] = self.ticket(subject).approvals.values()
        return approval.id

    def send(self, *events, run=None):
        self.broker.send_events(self.name, [shop.raw(event) for event in events], run)

    def ticket(self, subject):
        key = key_of(self.source, subject)
        with self.transaction() as transaction:
            return tickets.read(transaction, [key]).get(key)

    def records(self, subject, kind=None):
        with self.transaction() as transaction:
            records = ticket_records(transaction, key_of(self.source, subject))
        return [record for record in records if kind in (None, record["kind"])]

    def outcomes(self, subject):
        return [(record["data"]["action"], record["data"]["outcome"]) for record in self.records(subject, "action")]

    def replies(self, subject):
        statement = "SELECT body FROM messages WHERE ticket_id = %s AND role = 'ticketplan' AND public ORDER BY seq"
        return [body for (body,) in self.sql(statement, [key_of(self.source, subject)])]

    def count(self, table):
        return self.sql(f"SELECT count(*) FROM {table}")[0][0]

    def export(self, **how):
        with self.transaction(snapshot=True) as transaction:
            return list(export_lines(transaction, **how))

    def assert_log_is_sound(self):
        lines = self.export()
        assert verify(lines).problems.listed == []
        assert replay(lines).problems.listed == []
