"""An edit or a hand-off on its way to the ticket's helpdesk. No policy names it: the engine makes it of those."""

from typing import Any

from ticketplan.actions.kinds import Call, CallContext
from ticketplan.connectors.base import FieldChanges, Post, TwoWay
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError


class WriteBack(Call):
    """Its arguments are `text`, `public`, `fields`, and under `known` what each field may be if nobody changed it.

    The text goes first, so that no ticket is solved without the reply that says why.
    """

    posted: bool = False
    """The text is known to be there."""

    @property
    def can_read_back(self) -> bool:
        return True

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        helpdesk, post = _helpdesk(context), self._post(arguments, context)
        if post:
            try:
                helpdesk.post(post)
            except CallError as failure:
                return failure.outcome
        return self._change(arguments, context, begun=post is not None)

    def read_back(self, arguments: Any, context: CallContext) -> Outcome:
        if post := self._post(arguments, context):
            try:
                if not _helpdesk(context).has_post(post):
                    return Outcome.refused("the helpdesk does not show the text")
            except CallError as failure:
                return failure.outcome
        return self._change(arguments, context, begun=True)

    def _post(self, arguments: Any, context: CallContext) -> Post | None:
        if self.posted or not arguments["text"] or _is_unpostable(arguments, context):
            return None
        return Post(context.ticket, context.key, arguments["text"], arguments["public"])

    def _change(self, arguments: Any, context: CallContext, *, begun: bool) -> Outcome:
        result: dict[str, Any] = {"not_posted": True} if _is_unpostable(arguments, context) else {}
        try:
            if arguments["fields"] and (theirs := _change_fields(arguments, context)):
                result["changed_meanwhile"] = theirs
        except CallError as failure:
            outcome = failure.outcome
            if not begun:
                return outcome
            # The text may be out, so this must not read as a call that had no effect.
            if outcome.status != "refused":
                return Outcome("unknown", reason=outcome.reason, retry_after=outcome.retry_after)
            return Outcome("done", result | {"fields_refused": True}, outcome.reason)
        return Outcome.done(result or None)


def _helpdesk(context: CallContext) -> TwoWay:
    assert isinstance(context.helpdesk, TwoWay)
    return context.helpdesk


def _is_unpostable(arguments: Any, context: CallContext) -> bool:
    return bool(arguments["text"]) and not arguments["public"] and not _helpdesk(context).private_notes


def _change_fields(arguments: Any, context: CallContext) -> dict[str, Any]:
    """Gives the fields that someone changed before Ticketplan heard of it. Those are left as they are."""
    helpdesk, known = _helpdesk(context), arguments["known"]
    before = helpdesk.fetch(context.ticket)
    now = before.fields
    wanted = {name: value for name, value in arguments["fields"].items() if name not in now or now[name] != value}
    tags = wanted.pop("tags", known.get("tags", []))
    theirs = {name: now[name] for name in wanted if name in now and name in known and now[name] not in known[name]}
    changes = FieldChanges(
        context.ticket,
        {name: value for name, value in wanted.items() if name not in theirs},
        tuple(tag for tag in tags if tag not in known.get("tags", ())),
        tuple(tag for tag in known.get("tags", ()) if tag not in tags),
    )
    if changes.fields or changes.add_tags or changes.remove_tags:
        helpdesk.change(changes, before)
    return theirs
