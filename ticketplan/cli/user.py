"""`ticketplan user`."""

import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import count, listing, show_result
from ticketplan.gateway.listener import HOST, PORT

if TYPE_CHECKING:
    from ticketplan.domain.people import User

app = typer.Typer(
    no_args_is_help=True, help="The members of staff who approve calls, answer questions and are assigned tickets."
)

Name = Annotated[str, typer.Argument(help="As it is to stand in the audit log, and in a ticket's `assignee`.")]
Email = Annotated[str | None, typer.Option(help="For notices, and to tell them from the requester.")]
Capacity = Annotated[
    int | None, typer.Option(min=0, max=100_000, help="The most unsolved tickets that `assign` gives them.")
]


@app.command()
def create(
    name: Name,
    email: Email = None,
    roles: Annotated[
        list[str] | None,
        typer.Option(
            "--role", help="One that policies name, such as lead; or viewer, agent, auditor or admin, for the API."
        ),
    ] = None,
    skills: Annotated[list[str] | None, typer.Option("--skill", help="One that `assign` asks for.")] = None,
    capacity: Capacity = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Add a user. A name that is taken is refused."""
    from ticketplan.store import users

    with options.tenant_transaction(tenant, sets_up=True) as transaction:
        user = users.create(transaction, name, email, roles or ())
        user = users.set_workload(transaction, replace(user, skills=tuple(skills or ()), capacity=capacity))
    _show(user, as_json)


@app.command()
def update(
    name: Name,
    roles: Annotated[list[str] | None, typer.Option("--role", help="Replaces their roles.")] = None,
    no_roles: Annotated[bool, typer.Option("--no-roles", help="Take all their roles away.")] = False,
    email: Email = None,
    no_email: Annotated[bool, typer.Option("--no-email", help="Take their address away.")] = False,
    unlink: Annotated[
        bool, typer.Option("--unlink", help="Forget their account at the identity provider, and end their sessions.")
    ] = False,
    skills: Annotated[list[str] | None, typer.Option("--skill", help="Replaces their skills.")] = None,
    no_skills: Annotated[bool, typer.Option("--no-skills", help="Take all their skills away.")] = False,
    capacity: Capacity = None,
    no_capacity: Annotated[bool, typer.Option("--no-capacity", help="Give them any number of tickets.")] = False,
    away: Annotated[bool | None, typer.Option("--away/--back", help="Someone who is away gets no new ticket.")] = None,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Change a user. What is not named stays as it is. Tickets that wait for room are given out at once."""
    from ticketplan.store import credentials, users

    with options.tenant_transaction(tenant) as transaction:
        credentials.lock_logins(transaction)
        user = users.find(transaction, name)
        user = users.save(
            transaction, user.name, None if no_email else email or user.email, () if no_roles else roles or user.roles
        )
        if unlink:
            credentials.unlink(transaction, user)
        changed = replace(
            user,
            skills=() if no_skills else tuple(skills or user.skills),
            capacity=None if no_capacity else user.capacity if capacity is None else capacity,
            away=user.away if away is None else away,
        )
        user = users.set_workload(transaction, changed)
    _show(user, as_json)


@app.command()
def password(
    name: Name,
    remove: Annotated[bool, typer.Option("--remove", help="Take the password away.")] = False,
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Set the password with which a user signs in, from a prompt or from standard input. It ends their sessions."""
    from ticketplan.gateway.access.passwords import set_password
    from ticketplan.store import credentials, users

    if not remove:
        ask = sys.stdin.isatty()
        secret = (
            typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
            if ask
            else sys.stdin.readline()
        )
    with options.tenant_transaction(tenant) as transaction:
        user = users.find(transaction, name)
        if remove:
            credentials.set_password(transaction, user, None)
        else:
            set_password(transaction, user, secret.rstrip("\r\n"))
    said = "has no password now" if remove else "can sign in, to the console and at /v1/sign-in"
    show_result(as_json, {"name": user.name, "password": not remove}, f"{user.name} {said}.")


@app.command()
def link(
    name: Annotated[str | None, typer.Argument(help="By default `owner`, an admin who is made if need be.")] = None,
    address: Annotated[
        str, typer.Option("--url", envvar="TICKETPLAN_PUBLIC_URL", help="Where the gateway is reached.")
    ] = f"http://{HOST}:{PORT}",
    tenant: options.Tenant = "default",
    as_json: options.Json = False,
) -> None:
    """Print a link that signs a user in to the console, once and within 12 hours."""
    from ticketplan.gateway.access import links
    from ticketplan.store import users

    with options.tenant_transaction(tenant) as transaction:
        made = links.create(transaction, address, users.find(transaction, name) if name else None)
    show_result(as_json, {"sign_in_url": made}, made)


def _show(user: "User", as_json: bool) -> None:
    has = [f"the roles {', '.join(user.roles)}" if user.roles else "no role"]
    has += [f"the skills {', '.join(user.skills)}"] if user.skills else []
    has += [] if user.capacity is None else [f"room for {count(user.capacity, 'ticket')}"]
    show_result(as_json, asdict(user), f"{user.name} is a user, with {'; '.join(has)}." + " They are away." * user.away)


@app.command("list")
def list_users(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """List the users."""
    from ticketplan.store import users

    with options.tenant_transaction(tenant) as transaction:
        everyone = users.everyone(transaction)
        held = {load.user.name: load.tickets for load in users.loads(transaction, everyone)}
    empty = "There are no users. Add one with `ticketplan user create`."
    with listing(as_json, "User", "Address", "Roles", "Skills", "Unsolved tickets", empty=empty) as add:
        for user in everyone:
            load = f"{held[user.name]}{'' if user.capacity is None else f' of {user.capacity}'}{', away' * user.away}"
            add(
                asdict(user) | {"tickets": held[user.name]},
                user.name,
                user.email or "",
                ", ".join(user.roles),
                ", ".join(user.skills),
                load,
            )


@app.command()
def remove(name: Name, tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Remove a user, with their keys, sessions and links. What they did stays in the audit log."""
    from ticketplan.store import credentials, users

    with options.tenant_transaction(tenant) as transaction:
        credentials.lock_logins(transaction)
        user = users.find(transaction, name)
        users.remove(transaction, user)
    show_result(as_json, asdict(user), f"{user.name} is removed.")
