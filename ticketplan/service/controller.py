"""Changes a tenant's modes, pauses and caps. Each change is kept, with who made it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pydantic import ValidationError

from ticketplan.connectors.base import Helpdesk, TwoWay
from ticketplan.domain.controls import MODES, Caps, Controls, HelpdeskControls, Mode
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.domain.keys import timestamp
from ticketplan.domain.sanitiser import clean_text
from ticketplan.planner.errors import unknown
from ticketplan.store import controls, policies, spending, tenants
from ticketplan.store.database import Database, Transaction
from ticketplan.store.tenant_state import forget_bounce

CapValue = int | Literal["off", "default"]


def register(database: Database, helpdesks: Iterable[Helpdesk], *, only_new: bool = False) -> None:
    """A helpdesk that is new to its tenant starts in shadow, with this moment as its cut-over.

    `only_new` is for a command whose connections need not be the deployment's.
    """
    for helpdesk in helpdesks:
        if not tenants.exists(database, helpdesk.tenant):
            continue
        writes = isinstance(helpdesk, TwoWay) and helpdesk.writes
        with database.transaction(helpdesk.tenant) as transaction:
            current = controls.for_change(transaction)
            if (known := current.helpdesks.get(helpdesk.name)) is None:
                now = transaction.now()
                current.helpdesks[helpdesk.name] = HelpdeskControls(cut_over=now, writes=writes)
                change = f"connected the helpdesk {helpdesk.name}, in shadow"
            elif known.writes != writes and not only_new:
                known.writes = writes
                change = f"{'began' if writes else 'stopped'} writing back to the helpdesk {helpdesk.name}"
            else:
                continue
            controls.save(transaction, current, change, "ticketplan")


def inherit_restore(database: Database, tenant: str) -> None:
    """A tenant that is made while the others catch up may be one that the restore lost."""
    for other in tenants.schedules(database):
        with database.transaction(other.tenant) as transaction:
            theirs = controls.current(transaction)
        if theirs.restored_at and theirs.catching_up:
            Controller(database, tenant, "ticketplan").note_restore(theirs.restored_at)
            return


@dataclass(frozen=True)
class Controller:
    """One person at a tenant's controls."""

    database: Database
    tenant: str
    by: str
    note: str | None = None

    def set_mode(self, mode: Mode | None, *, actions: Sequence[str] = (), helpdesk: str | None = None) -> None:
        """Of the tenant, unless actions or a helpdesk are named. None takes back an action's own mode."""
        if actions and helpdesk:
            raise UsageError("Name either actions or a helpdesk. An action's mode holds for every helpdesk.")
        if mode is None and not actions:
            raise UsageError("Only an action's mode can be taken back. Choose shadow, draft or live.")
        whose = ", ".join(actions) or (f"the helpdesk {helpdesk}" if helpdesk else "the tenant")
        with self._changing(f"set {whose} to {mode or 'the mode of the tenant'}", actions) as current:
            for name in actions:
                current.action_modes.pop(name, None)
            if mode and actions:
                current.action_modes |= dict.fromkeys(actions, mode)
            elif mode:
                if not helpdesk and MODES.index(mode) <= MODES.index(current.mode):
                    current.action_modes = _lowered(current.action_modes, mode)
                (_helpdesk(current, helpdesk) if helpdesk else current).mode = mode

    def set_cut_over(self, helpdesk: str, moment: datetime) -> None:
        with self._changing(f"set the cut-over of {helpdesk} to {timestamp(moment)}") as current:
            _helpdesk(current, helpdesk).cut_over = moment

    def pause(self, actions: Sequence[str] = ()) -> None:
        with self._changing(f"paused {', '.join(actions) or 'the tenant'}", actions) as current:
            current.paused |= not actions
            current.paused_actions = sorted({*current.paused_actions, *actions})

    def resume(self, actions: Sequence[str] = ()) -> None:
        """Resuming the tenant leaves the actions that were paused by name."""
        with self._changing(f"resumed {', '.join(actions) or 'the tenant'}", actions) as current:
            if running := [name for name in actions if name not in current.paused_actions]:
                advice = " The whole tenant is; resume it with no action named." * current.paused
                raise CheckError(f"{running[0]} is not paused by name.{advice}")
            if not (actions or current.paused):
                advice = f" Name what is: {', '.join(current.paused_actions)}." * bool(current.paused_actions)
                raise CheckError(f"Tenant {self.tenant} is not paused.{advice}")
            current.paused &= bool(actions)
            current.paused_actions = [name for name in current.paused_actions if name not in actions]

    def note_restore(self, moment: datetime) -> None:
        with self._changing("noted a restore from a backup") as current:
            current.restored_at, current.caught_up = moment, False

    def note_caught_up(self) -> None:
        with self._changing("caught up after a restore") as current:
            current.caught_up = True

    def set_caps(self, general: Mapping[str, CapValue], actions: Mapping[str, CapValue]) -> None:
        """`general` has any of each_action, recipient, domain, steps and tokens."""
        said = ", ".join(f"{name}={value}" for name, value in (*general.items(), *actions.items()))
        with self._changing(f"set the caps {said}", list(actions)) as current:
            merged = current.caps.model_dump(exclude={"actions"}) | dict(general)
            merged["tokens"] = None if merged["tokens"] == "off" else merged["tokens"]
            own = {name: cap for name, cap in (current.caps.actions | dict(actions)).items() if cap != "default"}
            try:
                current.caps = Caps(actions=own, **{name: cap for name, cap in merged.items() if cap != "default"})
            except ValidationError:
                raise UsageError(
                    "A cap is a number from 1 to 1,000,000, off or default; on steps, from 1 to 10,000 or default; "
                    "on tokens, 1 or more, or off. To stop an action altogether, pause it."
                ) from None
        if "tokens" in general:
            with self.database.transaction(self.tenant) as transaction:
                spending.wake_waiting(transaction)

    def clear_bounce(self, address: str) -> None:
        """Mail may go to the address again. Tickets that were handed off for it stay with people."""
        with self.database.transaction(self.tenant) as transaction:
            current = controls.for_change(transaction)
            if not forget_bounce(transaction, address):
                raise CheckError(f"Mail to {address} has not bounced.")
            self._save(transaction, current, "allowed mail again to an address that had bounced")

    @contextmanager
    def _changing(self, change: str, actions: Sequence[str] = ()) -> Iterator[Controls]:
        with self.database.transaction(self.tenant) as transaction:
            current = controls.for_change(transaction)
            if actions:
                _check_names(transaction, current, actions)
            yield current
            self._save(transaction, current, change)

    def _save(self, transaction: Transaction, current: Controls, change: str) -> None:
        controls.save(transaction, current, change, self.by, self.note and clean_text(self.note)[:5000])


def _lowered(action_modes: Mapping[str, Mode], mode: Mode) -> dict[str, Mode]:
    """Whoever lowers the tenant's mode means all of it. An action that was held back stays so when that is undone."""
    return {name: min(own, mode, key=MODES.index) for name, own in action_modes.items() if own != "live" or mode == own}


def _helpdesk(current: Controls, name: str) -> HelpdeskControls:
    if name not in current.helpdesks:
        advice = "" if current.helpdesks else " Add it under `helpdesks` in the connections file."
        raise UsageError(unknown("helpdesk", name, current.helpdesks) + advice)
    return current.helpdesks[name]


def _check_names(transaction: Transaction, current: Controls, actions: Sequence[str]) -> None:
    """A misspelt name would leave the real action running. A name from an older policy can still be taken back."""
    policy = policies.published(transaction)
    with_their_writes = {f"{name}.approved" for name in policy.requests}
    known = [
        *(one.name for one in policy.actions if one.name not in with_their_writes),
        *current.action_modes,
        *current.paused_actions,
        *current.caps.actions,
    ]
    for name in actions:
        if name not in known:
            raise UsageError(unknown("action", name, dict.fromkeys(known), "in the published policy"))
