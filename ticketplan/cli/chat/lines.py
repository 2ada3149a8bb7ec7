"""What a line of a chat means: a message, or a command that begins with a slash."""

from ticketplan.cli import options
from ticketplan.domain.errors import UsageError
from ticketplan.domain.needs import open_approvals
from ticketplan.domain.ticket import Ticket
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.planner.errors import unknown

_COMMANDS = {
    "/approve [ACTION]": "As staff, approve the call that waits.",
    "/deny [ACTION]": "As staff, deny it.",
    "/correct FACT=VALUE": "As staff, set a fact.",
    "/hand-back": "As staff, give the ticket back to the agent.",
    "/wait DURATION": "Let time pass, such as 2h or 3d.",
    "/attach NAME [TEXT]": "Send a message with a file of that name. No file is opened.",
    "/new": "Begin a new ticket.",
    "/help": "Show this.",
    "/quit": "End the chat, as the end of the input does.",
}
HELP = "\n".join(
    [*(f"{usage:22}{what}" for usage, what in _COMMANDS.items()), "To begin a message with a slash, type two."]
)


def turn_of(line: str, ticket: Ticket) -> Turn:
    if line.startswith("//") or not line.startswith("/"):
        return Turn(message=line.removeprefix("/"))
    command, _, rest = line.partition(" ")
    usages = {usage.split()[0]: usage for usage in _COMMANDS}
    if command not in usages:
        raise UsageError(f"{unknown('command', command, usages)} To begin a message with a slash, type two.")
    match command, rest.split():
        case "/attach", [name, *words] if len(name) <= 255:
            return Turn.model_validate({"message": " ".join(words), "attachments": [name]})
        case "/approve" | "/deny" | "/correct" | "/hand-back" | "/wait", _ if ticket.created is None:
            raise UsageError(f"There is no ticket yet. Write a message before {command}.")
        case "/approve" | "/deny", [] | [_]:
            return Turn.model_validate({command[1:]: [_awaiting_approval(ticket, rest.strip())]})
        case "/correct", [_, *_]:
            return Turn.model_validate({"correct": options.pairs(rest.split(), command, "FACT=VALUE")})
        case "/hand-back", []:
            return Turn(hand_back=True)
        case "/wait", [_, *_]:
            return Turn().model_copy(update={"after": options.duration(command, rest.strip())})
    raise UsageError(f"Write it as {usages[command]}.")


def _awaiting_approval(ticket: Ticket, named: str) -> str:
    waiting = [action for action, _ in open_approvals(ticket)]
    if not waiting:
        raise UsageError("No approval is waiting.")
    if named not in waiting and (named or len(waiting) > 1):
        raise UsageError(f"Name one of those that wait: {', '.join(waiting)}.")
    return named or waiting[0]
