"""What workers and people do to a mission. Once it has ended, the ticket's own work is woken to settle the step."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from actions.kinds import Call
from consumers.engine.case import Case
from consumers.engine.errands import Errand
from consumers.engine.intake import wake
from consumers.engine.missions import course, tools
from consumers.engine.missions.remote import Remote
from consumers.engine.missions.team import Team
from consumers.engine.missions.turns import take_turn
from tickets.errors import CheckFailed
from tickets.missions import Mission, Run
from tickets.outcomes import Outcome
from tickets.work import ReadReply


def take_reply(case: Case, reply: ReadReply) -> None:
    # Another reply of the same batch may have ended this run.
    if case.ticket.beside.get(reply.row) != reply.work:
        return
    with _at(case, str(reply.side)) as (mission, run):
        assert run is not None
        team = Team(case, mission)
        if reply.turn:
            take_turn(team, run, reply.turn)
        elif run.lookup is None:
            team.end(run, "failed", reason=reply.reason or "the NLP service gave no turn")
        elif reply.reason:
            tools.settle(team, run, Outcome.refused(reply.reason))
        else:
            tools.search(team, run, reply.embedding)


def begin_call(case: Case, side: str, ensure_ready: Callable[[Call], object]) -> Errand | None:
    """`ensure_ready` may raise an Outage, and then nothing is kept."""
    with _at(case, side) as (mission, run):
        errand = tools.begin_call(Team(case, mission), run) if run else Remote(case, mission).begin_call()
    if errand:
        ensure_ready(errand.kind)
    return errand


def settle_call(case: Case, side: str, outcome: Outcome) -> None:
    with _at(case, side) as (mission, run):
        if run:
            tools.settle(Team(case, mission), run, outcome)
        else:
            Remote(case, mission).settle(outcome)


def give_up(case: Case, side: str, reason: str) -> None:
    with _at(case, side) as (mission, run):
        if run:
            Team(case, mission).end(run, "failed", reason=reason)
        else:
            Remote(case, mission).lose(reason)


def cancel_specialist(case: Case, run_id: str, by: str, note: str | None = None) -> None:
    """Whoever waits for it gets its progress so far."""
    running = {run.id: (mission, run) for mission in case.ticket.missions.values() for run in mission.running}
    if (wanted := run_id.strip().lower()) not in running:
        raise CheckFailed(f"No specialist is at work on {case.ticket.subject} under the id {run_id!r}.")
    mission, run = running[wanted]
    team = Team(case, mission)
    team.record(run, "cancelling", {"by": by}, {"note": note} if note else None)
    team.end(run, "cancelled")


@contextmanager
def _at(case: Case, side: str) -> Iterator[tuple[Mission, Run | None]]:
    [mission] = (
        one
        for one in case.ticket.missions.values()
        if side in one.runs or (one.remote and Remote(case, one).side == side)
    )
    yield mission, mission.runs.get(side)
    if mission.ending:
        if mission.remote and mission.remote.stopping == "withdrawn":
            course.withdraw(case, mission.intent.action)
        wake(case, new_text=False)
