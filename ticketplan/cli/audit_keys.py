"""`ticketplan audit keygen`, `public-key` and `checkpoint`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ticketplan.cli import options
from ticketplan.cli.output import complain, count, say, show_result
from ticketplan.domain.errors import TicketplanError, UsageError

if TYPE_CHECKING:
    from ticketplan.audit.chain.signatures import PublicKey
    from ticketplan.audit.chain.signer import Signed
    from ticketplan.installation import Installation


def keygen(
    file: Annotated[Path, typer.Argument(help="Where to write the private key.")], as_json: options.Json = False
) -> None:
    """Make a key for signing checkpoints, and print its public half."""
    from ticketplan.audit.chain import files

    if not files.create_key(file):
        raise UsageError(f"{file} exists already, and a key is never replaced. Name a new file.")
    _print_public(files.private_key(file).public_key(), as_json)
    say(f"The private key is in {file}. Set TICKETPLAN_SIGNING_KEY to it wherever the clock runs.")


def public_key(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Print the key with which anyone can check the checkpoints."""
    from ticketplan import checkpoints
    from ticketplan.installation import check_embedded

    with options.installation() as here:
        if not (keys := checkpoints.given_keys(here.settings)) and not here.settings.database_url:
            check_embedded(here.settings)
            checkpoints.key_path(here.settings, create=True)
        keys = keys or list(checkpoints.evidence(here.settings, here.database, here.tenant(tenant)).keys)
    if not keys:
        raise UsageError(
            "No key has signed this log yet. Start `ticketplan worker clock`, or set TICKETPLAN_SIGNING_KEY."
        )
    for key in keys:
        _print_public(key, as_json)


def checkpoint(tenant: options.Tenant = "default", as_json: options.Json = False) -> None:
    """Sign the chains that have changed, now."""
    from ticketplan import checkpoints

    with options.installation() as here:
        signer = checkpoints.signer(here.settings, here.database)
        signed = signer.catch_up(here.tenant(tenant))
    folder = signer.folder / tenant
    counts = {"checkpoints": signed.checkpoints, "heads": signed.heads, "refused": len(signed.refused)}
    said = f"Signed {count(signed.heads, 'chain head')} in {count(signed.checkpoints, 'checkpoint')}: {folder}"
    show_result(
        as_json,
        {"ok": not signed.refused, **counts, "folder": str(folder)},
        said if signed.checkpoints else "There was nothing new to sign.",
    )
    _complain_of_refusals(signed)
    raise typer.Exit(1 if signed.refused else 0)


def sign_after_run(here: "Installation", tenant: str) -> None:
    """The tickets were worked whatever happens here, so a failure is said and changes no exit status."""
    from ticketplan import checkpoints
    from ticketplan.audit.chain.signer import KeyNeeded
    from ticketplan.service.restores import set_aside_lost

    try:
        signer = checkpoints.signer(here.settings, here.database)
        set_aside_lost(signer.database, signer.folder, tenant)
        _complain_of_refusals(signer.catch_up(tenant))
    except KeyNeeded:
        pass  # The deployment's clock has the key.
    except TicketplanError as error:
        complain(str(error))


def _complain_of_refusals(signed: "Signed") -> None:
    if signed.refused:
        chains = count(len(signed.refused), "chain")
        complain(f"Left unsigned, as broken or rewritten: {chains}. `ticketplan audit verify` says where.")


def _print_public(key: "PublicKey", as_json: bool) -> None:
    from ticketplan.audit.chain import files
    from ticketplan.audit.chain.signatures import fingerprint

    pem = files.public_pem(key)
    show_result(as_json, {"public_key": pem, "fingerprint": fingerprint(key)}, pem.rstrip())
