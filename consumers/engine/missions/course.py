"""A mission as the ticket's own work sees it: begun, reviewed at each decision, and withdrawn or settled."""

from typing import Any

from audit.records import Entry
from consumers.engine import once
from consumers.engine.case import Case
from consumers.engine.missions import tools
from consumers.engine.missions.remote import Remote
from consumers.engine.missions.team import Team
from tickets.agenda import Intent
from tickets.facts import View, fingerprint
from tickets.missions import Mission, TaskReport
from tickets.outcomes import Outcome


def begin(case: Case, intent: Intent, report: Any, *, writes: bool, approval: dict[str, str]) -> None:
    intent.unknown = False
    mission = case.ticket.missions[intent.action] = Mission(intent=intent, writes=writes, approval=approval)
    if isinstance(report, TaskReport):
        Remote(case, mission).begin(report)
    else:
        Team(case, mission).begin(intent.arguments["tasks"].items())


def review(case: Case, view: View) -> None:
    """Withdraw what was asked with other arguments than the ticket now has, and end what is out of time."""
    actions = {action.name: action for action in case.playbook.policy.actions}
    for name, mission in list(case.ticket.missions.items()):
        # Arguments that cannot be rendered for now, as when a look-up has expired, are not other arguments.
        if name not in actions or fingerprint(case.ticket, actions[name], view) not in (
            mission.intent.fingerprint,
            None,
        ):
            withdraw(case, name)
        elif mission.ending is None:
            _keep_time(case, mission)


def withdraw(case: Case, action: str) -> None:
    mission = case.ticket.missions[action]
    if mission.remote and mission.ending is None:
        Remote(case, mission).stop("withdrawn")
        return
    Team(case, mission).stop_all()
    # A write that has happened, or may have, must still be settled, or it would be made again.
    if not (mission.writes and mission.ending and mission.ending.status in ("done", "unknown")):
        del case.ticket.missions[action]
        once.give_back(case, mission.intent.once_keys)
        data = {"action": action, "do": "a2a" if mission.remote else "delegate", "outcome": "withdrawn"}
        facts = {"before": mission.intent.before, "after": case.look().values}
        case.record(Entry("action", data | facts | mission.approval))


def withdraw_all(case: Case) -> None:
    for action in list(case.ticket.missions):
        withdraw(case, action)


def settles_first(case: Case) -> bool:
    """Whether the ticket must wait for a mission to be settled. If so, this has arranged it."""
    ticket = case.ticket
    if (mission := ticket.ended_mission) and not ticket.parked:
        ticket.course = None
        case.schedule_call(case.call_of(mission.intent)[0])
    # Until the agent says that a write is cancelled it may have been made, and so no other way may be tried.
    elif any(one.writes and one.remote and one.remote.stopping for one in ticket.missions.values()):
        case.rest()
    else:
        return False
    return True


def _keep_time(case: Case, mission: Mission) -> None:
    if mission.remote:
        if case.now >= mission.remote.until:
            Remote(case, mission).stop("timed_out")
        return
    team = Team(case, mission)
    # Parents come first, and ending one ends others.
    for run in mission.running:
        if run.status == "running" and case.now >= run.until:
            team.end(run, "out_of_time")
        elif run.lookup and run.lookup.until and case.now >= run.lookup.until:
            tools.settle(team, run, Outcome.retry("the search took too long"))
