"""How `run` and `ticket show` show tickets at rest."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from rich.text import Text

from ticketplan.cli.output import command, console, count, excerpt, printable, show, table
from ticketplan.domain.reasons import HAND_OFF_REASONS
from ticketplan.domain.summary import waiting_for
from ticketplan.domain.ticket import Ticket
from ticketplan.planner.policy.model import REPLY, Policy
from ticketplan.planner.policy.requests.clusters import numbered, unnumbered
from ticketplan.planner.policy.values import spell

_ROWS_SHOWN = 500
_ROOM_FOR_FOUR_COLUMNS = 110
_REPLY_SHOWN = 100
_STYLES = {"done": "green", "waiting": "cyan", "handed_off": "yellow", "parked": "red", "working": "dim"}


def show_results(
    tickets: Iterable[tuple[Ticket, list[str]]], policy: Policy, tenant: str, policy_path: Path | None
) -> None:
    narrow = console().width < _ROOM_FOR_FOUR_COLUMNS
    rows = table("Ticket", *(["Facts, then actions"] if narrow else ["Facts", "Actions"]), "Outcome")
    rows.show_lines = True
    outcomes: Counter[str] = Counter()
    simulated = resolved = 0
    asks: set[tuple[str, ...]] = set()
    example: Ticket | None = None
    for ticket, replies in tickets:
        resolved += ticket.is_resolved
        outcomes[ticket.standing] += 1
        simulated += len(ticket.agenda.simulated)
        asks.update(_asks_of(ticket))
        example = example if example and example.agenda.done else ticket
        if outcomes.total() <= _ROWS_SHOWN:
            facts, steps = _facts(ticket, policy), _actions(ticket, policy)
            said = Text(f"\n“{excerpt(replies[-1], _REPLY_SHOWN)}”" if replies else "", "italic")
            actions = Text.assemble(steps, said) if steps else said[1:]
            middle = [Text.assemble((facts, "dim"), "\n" * bool(actions), actions)] if narrow else [facts, actions]
            rows.add_row(_name(ticket), *middle, _outcome(ticket))
    if example is None:
        show("There were no tickets.")
        return
    console().print(rows)
    summary = ", ".join(f"{outcomes[name]:,} {name.replace('_', ' ')}" for name in _STYLES if outcomes[name])
    show(f"\n{count(outcomes.total(), 'ticket')}: {summary}.", "bold")
    show(f"{resolved:,} resolved: settled with no person, and not only routed or acknowledged.")
    if outcomes.total() > _ROWS_SHOWN:
        show(f"The first {_ROWS_SHOWN} are shown; --json prints all.")
    if simulated:
        advice = (
            "That is shadow mode; see `status`." if example.shadowed is not None else "Add --live to let writes go out."
        )
        show(f"{count(simulated, 'step')} only simulated. {advice}", "yellow")
    _suggest(example, ["--tenant", tenant] * (tenant != "default"), policy_path, sorted(asks))


def show_ticket(ticket: Ticket, replies: list[str]) -> None:
    console().print(_name(ticket))
    console().print(_outcome(ticket))
    for one in ticket.agenda.conversation.requests:
        # One that has ended keeps all its answers only for staff to go on with.
        known = one.answers if one.status in ("open", "handed_off") else {}
        answers = ", ".join(f"{key}: {answer.shown}" for key, answer in known.items())
        show(f"Request {one.label}: {one.status.replace('_', ' ')}" + f" ({answers})" * bool(answers))
    for number, text in enumerate(replies, 1):
        show(f"\nReply {number}", "bold")
        for line in text.splitlines():
            show(f"  {line}")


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
    of_requests = {name for cluster in policy.compiled.values() for name in cluster.facts}
    changed_by_actions = of_requests | {name for action in policy.actions for name in action.gives}
    shown = [
        name if value is True else f"{name}={spell(value)}"
        for name, fact in policy.facts.items()
        if (value := ticket.facts.get(name)) is not None and value is not False
        if fact.source == "text" or (name not in changed_by_actions and value != fact.start)
    ]
    return printable(", ".join(shown))


def _actions(ticket: Ticket, policy: Policy) -> str:
    """A request stands for its steps."""
    agenda, duties = ticket.agenda, policy.duties
    own = [name for name in agenda.done if name != REPLY and unnumbered(name)[0] not in duties]
    simulated = {
        numbered(duties[name][0], number)
        for name, number in map(unnumbered, agenda.simulated)
        if name in duties and duties[name][1].role == "do"
    }
    requests = [
        f"{one.label}: {one.status.replace('_', ' ')}" + " (simulated)" * (one.label in simulated)
        for one in agenda.conversation.requests
    ]
    return printable(", ".join([*requests, *(name + " (simulated)" * (name in agenda.simulated) for name in own)]))


def _outcome(ticket: Ticket) -> Text:
    reason = ticket.parked or HAND_OFF_REASONS.get(ticket.agenda.handed_off or "")
    if ticket.standing == "waiting" and (awaited := waiting_for(ticket)):
        reason = f"for {', '.join(awaited)}"
    reason = "resolved" if ticket.is_resolved else reason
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
