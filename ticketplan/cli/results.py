"""What `run` shows when it is done."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rich.text import Text

from ticketplan.cli.output import command, console, count, excerpt, printable, show, table
from ticketplan.domain.reasons import HAND_OFF_REASONS
from ticketplan.domain.summary import waiting_for
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.values import spell

_ROWS_SHOWN = 500
_ROOM_FOR_FOUR_COLUMNS = 110
_STYLES = {"done": "green", "waiting": "cyan", "handed_off": "yellow", "parked": "red", "working": "dim"}


def show_results(tickets: Iterable[Ticket], policy: Policy, tenant: str, policy_path: Path | None) -> None:
    narrow = console().width < _ROOM_FOR_FOUR_COLUMNS
    rows = table("Ticket", *(["Facts, then actions"] if narrow else ["Facts", "Actions"]), "Outcome")
    rows.show_lines = True
    outcomes: Counter[str] = Counter()
    simulated = 0
    asks: set[tuple[str, ...]] = set()
    example: Ticket | None = None
    for ticket in tickets:
        outcomes[ticket.standing] += 1
        simulated += len(ticket.agenda.simulated)
        asks.update(_asks_of(ticket))
        example = example if example and example.agenda.done else ticket
        if outcomes.total() <= _ROWS_SHOWN:
            facts, actions = _facts(ticket, policy), _actions(ticket)
            middle = [Text.assemble((facts, "dim"), f"\n{actions}" * bool(actions))] if narrow else [facts, actions]
            rows.add_row(_name(ticket), *middle, _outcome(ticket))
    if example is None:
        show("There were no tickets.")
        return
    console().print(rows)
    summary = ", ".join(f"{outcomes[name]:,} {name.replace('_', ' ')}" for name in _STYLES if outcomes[name])
    show(f"\n{count(outcomes.total(), 'ticket')}: {summary}.", "bold")
    if outcomes.total() > _ROWS_SHOWN:
        show(f"The first {_ROWS_SHOWN} are shown; --json prints all.")
    if simulated:
        advice = (
            "That is shadow mode; see `status`." if example.shadowed is not None else "Add --live to let writes go out."
        )
        show(f"{count(simulated, 'step')} only simulated. {advice}", "yellow")
    _suggest(example, ["--tenant", tenant] * (tenant != "default"), policy_path, sorted(asks))


def _asks_of(ticket: Ticket) -> list[tuple[str, ...]]:
    """The commands that list what it needs of a person."""
    needs: dict[tuple[str, ...], object] = {("parked", "list"): ticket.parked, ("approval", "list"): ticket.approvals}
    needs |= {("ticket", "questions"): ticket.questions, ("status",): ticket.holds}
    return [words for words, needed in needs.items() if needed]


def _name(ticket: Ticket) -> Text:
    title = excerpt(ticket.fields().get("title") or ticket.body, 28)
    return Text.assemble((printable(ticket.subject), "bold"), "\n", (title, "dim"))


def _facts(ticket: Ticket, policy: Policy) -> str:
    """What was read, and what the records say that is out of the ordinary. `audit show` has the rest."""
    changed_by_actions = {name for action in policy.actions for name in action.gives}
    shown = [
        name if value is True else f"{name}={spell(value)}"
        for name, fact in policy.facts.items()
        if (value := ticket.facts.get(name)) is not None and value is not False
        if fact.source == "text" or (name not in changed_by_actions and value != fact.start)
    ]
    return printable(", ".join(shown))


def _actions(ticket: Ticket) -> str:
    agenda = ticket.agenda
    return printable(", ".join(f"{name} (simulated)" if name in agenda.simulated else name for name in agenda.done))


def _outcome(ticket: Ticket) -> Text:
    reason = ticket.parked or HAND_OFF_REASONS.get(ticket.agenda.handed_off or "")
    if ticket.standing == "waiting" and (awaited := waiting_for(ticket)):
        reason = f"for {', '.join(awaited)}"
    outcome = Text(ticket.standing.replace("_", " "), _STYLES[ticket.standing])
    return Text.assemble(outcome, (f"\n{printable(reason)}", "dim")) if reason else outcome


def _suggest(example: Ticket, tenant: list[str], policy_path: Path | None, asks: list[tuple[str, ...]]) -> None:
    ideas = [(command(*words, *tenant), "what needs a person") for words in asks]
    ideas += [
        (command("audit", "show", example.subject, *tenant), "what happened to one ticket, and why"),
        (command("audit", "verify", *tenant), "check that the log is whole"),
        (
            command("plan", *(["--policy", str(policy_path)] if policy_path else ["--set", "sentiment=angry"])),
            "plan without acting",
        ),
    ]
    show("\nTry next:")
    width = max(len(line) for line, _ in ideas)
    for line, purpose in ideas:
        console().print(Text.assemble(f"  {printable(line):{width}}", (f"  # {purpose}", "dim")), soft_wrap=True)
