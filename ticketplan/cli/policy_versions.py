"""`ticketplan policy publish`, `history`, `rollback` and `show`."""

import getpass
import sys
from datetime import UTC
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, count, emit, listing, paragraph, printable, say
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.planner.errors import PolicyError

if TYPE_CHECKING:
    from ticketplan.installation import Installation
    from ticketplan.planner.policy.model import Policy

_NOTE_LENGTH = 1000


def _fit_to_store(note: str) -> str:
    if len(note) > _NOTE_LENGTH:
        raise UsageError(f"--note has {len(note):,} characters and the limit is {_NOTE_LENGTH:,}; shorten it.")
    return printable(note).strip()


Note = Annotated[str, typer.Option(callback=_fit_to_store, help="Why. It is kept in the history.")]


def publish(
    policy: options.PolicyGiven,
    note: Note = "",
    scenarios: Annotated[bool, typer.Option(help="Refuse the policy if a scenario beside it fails.")] = True,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Put a policy in force. One whose rules are not proved is refused."""
    from ticketplan.policy_files import beyond_the_models, load_to_run, policy_file, read_text
    from ticketplan.policy_warnings import errors_in
    from ticketplan.store import policies

    loaded, file = load_to_run(policy), policy_file(policy)
    errors = list(map(str, errors_in(loaded, read_text(file), str(file))))
    passed = _require_scenarios(loaded, file) if scenarios else 0
    with options.installation(sets_up=True) as here:
        warnings = [message for _, message in beyond_the_models(here.settings, loaded)]
        with here.database.transaction(here.tenant(tenant)) as transaction:
            version, is_new = policies.publish(transaction, loaded, note=note, by=_user())
        _ask_anew(here, tenant)
    for error in errors:
        say(f"Warning: {error}")
    for warning in warnings:
        say(f"Warning: {warning.rstrip('.')}. No endpoint is set here; workers without one cannot use this policy.")
    if as_json:
        published = {"version": version, "name": loaded.name, "hash": loaded.hash, "changed": is_new}
        emit(published | {"scenarios": passed, "warnings": [*errors, *warnings]})
    elif is_new:
        tested = f"{count(passed, 'scenario')} passed" if passed else "no scenarios run"
        paragraph(
            f"Published {loaded.name} as version {version}: {count(len(loaded.rules), 'rule')} proved, {tested}.",
            "green",
        )
        paragraph("Workers use it from each ticket's next step.")
    else:
        paragraph(f"This policy is already in force, as version {version}. Nothing changed.")


def _ask_anew(here: "Installation", tenant: str) -> None:
    """With no clock running, the approvals that have just become void would stay listed."""
    from ticketplan.cli.staff import see_through
    from ticketplan.service.wakeups import wake_now
    from ticketplan.store import tickets

    if here.settings.database_url is None:
        with here.database.transaction(tenant) as transaction:
            asking = list(tickets.asking(transaction))
        if asking:
            wake_now(here.uow_factory, tenant, [ticket.key for ticket in asking])
            see_through(here, tenant, asking)


def history(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the published versions, oldest first."""
    from ticketplan.store import policies

    with options.tenant_transaction(tenant) as transaction:
        publications = policies.history(transaction)
    with listing(as_json, "Version", "Policy", "Published (UTC)", "By", "Note") as add:
        for one in publications:
            in_force, moment = one is publications[-1], one.published_at.astimezone(UTC)
            add(
                one._asdict() | {"published_at": moment.isoformat(), "in_force": in_force},
                f"{one.version}{' (in force)' * in_force}",
                f"{one.name} {one.hash[:8]}",
                f"{moment:%Y-%m-%d %H:%M}",
                one.published_by,
                one.note,
                style="bold" if in_force else None,
            )


def rollback(
    version: Annotated[
        int | None, typer.Argument(help="The default is the version before the one in force; repeat to go further.")
    ] = None,
    note: Note = "",
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Put an earlier policy back in force, as a new version. What was done in between is not undone."""
    from ticketplan.store import policies

    with options.installation() as here:
        with here.database.transaction(here.tenant(tenant)) as transaction:
            earlier, now, is_new = policies.roll_back(transaction, version, note=note, by=_user())
        _ask_anew(here, tenant)
    if as_json:
        emit(
            {"version": now, "name": earlier.name, "hash": earlier.hash, "changed": is_new, "restores": earlier.version}
        )
    elif is_new:
        paragraph(
            f"The policy of version {earlier.version} ({earlier.name}) is in force again, as version {now}.", "green"
        )
    else:
        paragraph(f"The policy of version {earlier.version} is already in force. Nothing changed.")


def show_version(
    version: Annotated[int | None, typer.Argument(help="The default is the one in force.")] = None,
    examples: Annotated[
        bool, typer.Option(help="Include the examples, so that the output is the whole policy.")
    ] = True,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Print a published policy as YAML. Comments are not stored."""
    from ruamel.yaml import YAML

    from ticketplan.domain.examples import places_of_examples
    from ticketplan.planner.policy.calendar_checks import as_written
    from ticketplan.store import policies

    with options.tenant_transaction(tenant) as transaction:
        found = policies.publication(policies.history(transaction), version)
        document = as_written(policies.load(transaction, found.hash))
    for holder, key in () if examples else places_of_examples(document):
        del holder[key]
    if as_json:
        emit({"version": found.version, "hash": found.hash, "policy": document})
    else:
        writer = YAML(pure=True)
        # Long enough that no text is folded.
        writer.width = sys.maxsize
        writer.dump(document, sys.stdout.buffer)


def _require_scenarios(policy: "Policy", file: Path) -> int:
    """Gives the number that passed."""
    from ticketplan.cli.policy_test import verdicts
    from ticketplan.evaluation.scenarios.loader import files_beside

    advice = f"Run `{command('policy', 'test', str(file))}` to see why, or add --no-scenarios to publish anyway."
    try:
        results = list(verdicts(policy, files_beside(file)))
    except PolicyError as error:
        raise CheckError(
            f"The scenarios beside {file} cannot be run, so it is not published.\n{error}\n{advice}"
        ) from None
    if failed := [f"{one.file}:{one.line}: {one.scenario}" for one in results if not one.passed]:
        headline = f"{file} fails {len(failed)} of {count(len(results), 'scenario')}, so it is not published."
        raise CheckError("\n".join([headline, *failed, advice]))
    return len(results)


def _user() -> str:
    try:
        return printable(getpass.getuser())
    except (KeyError, OSError):
        # A container often runs as a user id that has no name.
        return "unknown"
