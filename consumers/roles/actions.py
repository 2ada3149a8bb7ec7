"""The actions role: runs the steps that touch only our database."""

from ticketplan.consumers.attempts import Attempts, current_contexts
from ticketplan.consumers.messages import task_arguments, validated
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.jobs import Delivery, Queue
from ticketplan.engine.driver import run_edit
from ticketplan.service.unit_of_work import UnitOfWorkFactory


class Actions:
    def __init__(self, uow_factory: UnitOfWorkFactory, worker_loop: WorkerLoop) -> None:
        self._uow_factory = uow_factory
        self._attempts = Attempts(uow_factory, worker_loop, Queue.ACTIONS, self._act)

    def turn(self) -> None:
        self._attempts.run(
            validated(Delivery, task_arguments(self._uow_factory.broker.receive(Queue.ACTIONS, wait=0.5)))
        )

    def _act(self, tenant: str, deliveries: list[Delivery]) -> None:
        with self._uow_factory.begin(tenant, Queue.ACTIONS) as uow:
            for ctx, _ in current_contexts(uow, deliveries):
                run_edit(ctx)
