"""Arguments that the `policy` commands share."""

from pathlib import Path
from typing import Annotated

import typer

from ticketplan.cli.output import say
from ticketplan.domain.errors import UsageError

Given = Annotated[Path, typer.Argument(metavar="POLICY", help="A policy file, or a folder with a policy.yaml.")]
Optional = Annotated[
    Path | None,
    typer.Argument(
        metavar="[POLICY]", help="A policy file, or a folder with a policy.yaml. The default is the starter."
    ),
]
Named = Annotated[Path | None, typer.Option("--policy", help="The same as POLICY.")]


def chosen(argument: Path | None, option: Path | None) -> Path:
    """Says so when it falls back on the starter, whose verdict could be taken for that of one's own policy."""
    from ticketplan.policy_files import policy_file

    if argument and option:
        raise UsageError("Name the policy once: as POLICY or with --policy.")
    if not (argument or option):
        own = " To use the one in this folder, add policy.yaml to the command." * Path("policy.yaml").exists()
        say(f"No policy was named, so this is about the starter policy.{own}")
    return policy_file(argument or option)
