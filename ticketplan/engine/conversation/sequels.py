"""With no request open, a message that makes none may still go on from the one that has just ended."""

from ticketplan.domain.conversation import Receipt, Remark, RequestState
from ticketplan.domain.extraction import NOTHING
from ticketplan.engine.context import TicketContext
from ticketplan.engine.conversation import requests
from ticketplan.engine.conversation.candidates import found_in
from ticketplan.engine.conversation.pieces import Piece, joined

_SHORT = 120


def goes_on_from_the_last(
    ctx: TicketContext, ended: RequestState | None, pieces: list[Piece], receipt: Receipt
) -> bool:
    """`ended` was refused or withdrawn in the last turn. Gives whether the message is dealt with."""
    talk, known = ctx.conversation, ctx.playbook.policy.requests
    said, last = joined([piece.remark for piece in pieces]), ended or next(reversed(talk.requests), None)
    if not (
        last
        and last.name in known
        and talk.turn
        and len(said.text) < _SHORT
        and ctx.playbook.policy.manners.corrections
    ):
        return False
    acts, readings = {*said.acts, *talk.turn.acts}, {piece.plausible[0] for piece in pieces}
    if acts & {"withdraw", "no"} or readings & (known.keys() - ({last.name} if "corrects" in acts else set())):
        return False
    collect, is_idle = known[last.name].collect, readings == {NOTHING}
    has_value = is_idle and any(found_in(said, wanted, asked=True) for wanted in collect.values())
    # A yes that comes after its request has lapsed gets the question again.
    if ended and ("corrects" in acts or has_value or (ended.status == "withdrawn" and "yes" in acts)):
        requests.take_up_again(ctx, ended, said, verified=receipt.verified)
    elif last.acted and "corrects" in acts and last.turn and is_idle:
        requests.say(ctx, "already_done", last, is_response=True, status="solved", offers_person=True)
    elif is_idle and _names_another(said, last, ctx):
        requests.open_request(ctx, last.name, [said], verified=receipt.verified)
    else:
        return False
    return True


def _names_another(said: Remark, last: RequestState, ctx: TicketContext) -> bool:
    """As "and L1002?" does after an answer about L1001. A write needs its confirmation for that."""
    request = ctx.playbook.policy.requests[last.name]
    wanted = request.collect.get(last.subject_key or "")
    is_safe = request.confirm is not None or request.do is None
    return bool(wanted and is_safe and found_in(said, wanted, asked=False) and not last.is_named_in(said.text))
