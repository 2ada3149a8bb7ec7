"""Each of a ticket's requests from its opening to its end, and what kept it from being carried out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ticketplan.audit.explain.explanation import Moment, with_wording
from ticketplan.audit.explain.phrases import attached_to, hand_off_reason, step_outcome
from ticketplan.audit.explain.story import people
from ticketplan.audit.explain.story.requests import change
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record
from ticketplan.domain.reasons import BAR_REASONS
from ticketplan.domain.ticket import Ticket

_APPROVALS = {
    "requested": "it waits for an approval",
    "denied": BAR_REASONS["denied"],
    "expired": BAR_REASONS["approval_expired"],
}


@dataclass
class RequestAccount:
    label: str
    wish: str
    status: str = "open"
    story: list[str] = field(default_factory=list)
    """It quotes the customer's answers, unless they were erased."""
    moment: Moment | None = None
    """The last decision at which it was open."""
    cause: str | None = None
    """What has stopped it since that decision."""

    @property
    def obstacle(self) -> str:
        """Why it has not been carried out, as a clause."""
        if self.cause or self.moment is None:
            return self.cause or "no decision has been made on it"
        return self.moment.wording.standing(self.label, self.moment.values, self.moment.data["barred"])

    @property
    def summary(self) -> str:
        """It quotes nobody."""
        end = {"open": "Not run yet", "handed_off": "Left to a person"}.get(self.status, self.status.capitalize())
        why = "" if self.status == "done" else f", as {self.obstacle}"
        return f"The customer asked to {self.wish} ({self.label}). {end}{why}."

    def to_json(self) -> dict[str, Any]:
        return {"request": self.label, "status": self.status, "summary": self.summary, "story": self.story}


def request_accounts(ticket: Ticket, records: Iterable[Record], moments: Sequence[Moment]) -> list[RequestAccount]:
    accounts: dict[str, RequestAccount] = {}
    by_seq = {one.record["seq"]: one for one in moments}
    prompter: str | None = None  # Who has acted since the last decision.
    for record, wording in with_wording(records, moments):
        if record["kind"] == "extraction":
            prompter = "customer"
        elif record["kind"] in ("takeover", "cancellation") or (
            record["kind"] == "event" and record["data"]["role"] == "agent"
        ):
            prompter = "staff"
        elif record["kind"] == "decision":
            prompter, moment = None, by_seq[record["seq"]]
            for account in (accounts[one] for one in moment.data.get("requests", ()) if one in accounts):
                if account.status == "open":
                    account.moment = moment
        elif record["kind"] == "request":
            label = record["data"]["request"]
            account = accounts.setdefault(label, RequestAccount(label, wording.wish(label)))
            _note_change(account, record["data"], prompter)
            if record["data"]["event"] not in ("opened", account.status):
                account.story.append(f"{change(record['data'], attached_to(record), wording)}.")
        elif record["kind"] == "approval" and (one := accounts.get(wording.duty(record["data"]["action"])[0] or "")):
            one.cause = _APPROVALS.get(record["data"]["status"]) if one.status == "open" else one.cause
            one.story += list(people.paragraph(record, attached_to(record), wording))[:1]
        elif record["kind"] == "action":
            _note_step(accounts, record["data"], wording)
    # People may have handed the ticket back, and an erasure leaves what was open to them.
    for state in ticket.agenda.conversation.requests:
        if (one := accounts.get(state.label)) and one.status != state.status:
            one.status, one.cause = state.status, "its answers were erased" if state.status == "handed_off" else None
    return list(accounts.values())


def _note_change(account: RequestAccount, data: payloads.Request, prompter: str | None) -> None:
    event = data["event"]
    if event not in ("done", "refused", "withdrawn", "handed_off"):
        account.status, account.cause = "open", None
        return
    account.status = event
    if event == "withdrawn":
        account.cause = "the customer took it back" if prompter == "customer" else "the customer did not answer"
    elif event == "handed_off" and prompter == "staff":
        account.cause = "a member of staff stepped in"


def _note_step(accounts: dict[str, RequestAccount], data: payloads.Action, wording: Wording) -> None:
    label, duty = wording.duty(data["action"])
    if "reason" in data:
        for one in accounts.values():
            # A hand-off for one of the other reasons ends a request that could have gone on.
            is_cut_short = data["reason"] not in ("request", "unmet_goal", "not_covered")
            if is_cut_short and one.status in ("open", "handed_off") and not one.cause:
                one.cause = hand_off_reason(data["reason"])
    elif duty and (account := accounts.get(label or "")):
        is_done = data["outcome"] in ("done", "simulated")
        if duty.role == "refuse":
            account.cause = wording.failure(account.label, duty.part)
        elif duty.role == "reply" and is_done and wording.policy.requests[account.label.partition("#")[0]].hand_off:
            account.cause = "the policy has a person finish it"
        elif duty.role == "do" or not is_done:
            account.story.append(f"{wording.step(data['action'])} {step_outcome(data)}.")
            account.cause = None if is_done else account.story[-1].rstrip(".").rpartition("was not run, as ")[2]
