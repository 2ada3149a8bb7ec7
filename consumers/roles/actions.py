"""The actions role: runs the steps that touch only our database."""

from consumers.attempts import Attempts, current_cases
from consumers.desk import Desk
from consumers.engine.edits import run_edit
from consumers.lifetime import Lifetime
from consumers.messages import task_arguments, validated
from tickets.work import Delivery, Queue


class Actions:
    def __init__(self, desk: Desk, lifetime: Lifetime) -> None:
        self._desk = desk
        self._attempts = Attempts(desk, lifetime, Queue.ACTIONS, self._act)

    def turn(self) -> None:
        self._attempts.run(validated(Delivery, task_arguments(self._desk.broker.receive(Queue.ACTIONS, wait=0.5))))

    def _act(self, tenant: str, deliveries: list[Delivery]) -> None:
        with self._desk.session(tenant, Queue.ACTIONS) as session:
            for case, _ in current_cases(session, deliveries):
                run_edit(case)
