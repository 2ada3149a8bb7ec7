"""`ticketplan policy init`, `graph` and `schema`."""

import json
import shlex
from pathlib import Path
from typing import Annotated, Any

import typer

from ticketplan.cli import options
from ticketplan.cli.output import command, emit, show, show_result
from ticketplan.domain.errors import UsageError
from ticketplan.planner.errors import nearest, quoted

SCHEMA_FILE = "policy.schema.json"
PURPOSES = {
    "shop": "sorts, escalates and answers a shop's tickets, with no connection",
    "refunds": "looks orders up and refunds them, the larger ones when a lead approves",
    "retail": "cancels, changes, returns and exchanges orders in conversation, in five languages",
    "it-desk": "password resets, outages, access requests and assignment by skill",
    "alerts": "routes operations alerts, and pages once for each incident",
    "help-centre": "answers questions from your articles, and passes on the rest",
}


def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to write. It is made if need be.")] = Path(),
    starter: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(PURPOSES)}.")] = "shop",
    list_only: Annotated[bool, typer.Option("--list", help="Describe the starters, and write nothing.")] = False,
    as_json: options.Json = False,
) -> None:
    """Start a policy of your own: a starter, with its examples, scenarios and sample tickets. Overwrites nothing."""
    from ticketplan.policy_files import STARTER, STARTERS

    if list_only:
        for name, purpose in PURPOSES.items():
            show_result(as_json, {"starter": name, "purpose": purpose}, f"{name:{max(map(len, PURPOSES))}}  {purpose}")
        return
    chosen = starter.strip().lower()
    if chosen not in PURPOSES:
        close = nearest(chosen, PURPOSES, cutoff=0.4)
        guess = f" Did you mean '{close}'?" if close else ""
        raise UsageError(f"There is no starter {quoted(starter)}.{guess} The starters are {', '.join(PURPOSES)}.")
    found = (file for file in sorted((STARTERS / chosen).rglob("*")) if file.is_file())
    contents = {file.relative_to(STARTERS / chosen).as_posix(): file.read_bytes() for file in found}
    contents[STARTER.name] = f"# yaml-language-server: $schema={SCHEMA_FILE}\n".encode() + contents[STARTER.name]
    contents[SCHEMA_FILE] = f"{json.dumps(_schema(), indent=2)}\n".encode()
    _write_new(folder, contents)
    policy, files = folder / STARTER.name, [folder / name for name in contents]
    if as_json:
        emit({"policy": str(policy), "starter": chosen, "files": list(map(str, files))})
        return
    show(f"Wrote {policy}, with its scenarios, examples and other files, and {SCHEMA_FILE} for your editor.", "green")
    _show_next_steps(policy, files)
    others = ", ".join(name for name in PURPOSES if name != chosen)
    show(f"\nThis is the {chosen} starter. --starter NAME gives another: {others}.")


def _show_next_steps(policy: Path, files: list[Path]) -> None:
    by_stem = {file.stem: str(file) for file in files}
    steps = {
        command("policy", "check", str(policy)): "prove its rules",
        command("policy", "test", str(policy)): "run its scenarios",
    }
    if connections := by_stem.get("connections"):
        steps[f"export TICKETPLAN_CONNECTIONS={shlex.quote(connections)}"] = "where its calls go; read this file first"
    if "cases" in by_stem:
        steps[command("eval", "--policy", str(policy))] = "score it on its golden cases"
    if (articles := policy.with_name("articles")) in (file.parent for file in files):
        steps[command("kb", "import", str(articles))] = "what it answers from"
    steps[command("chat", "--policy", str(policy))] = "talk to it as a customer"
    steps[command("run", by_stem["tickets"], "--policy", str(policy))] = "try it on the sample tickets"
    steps[command("policy", "publish", str(policy))] = "put it in force"
    show("\nEdit the policy, then:")
    for line, purpose in steps.items():
        show(f"  {line:{max(map(len, steps))}}  # {purpose}")


def graph(
    policy: options.PolicyOrStarter = None, named: options.PolicyNamed = None, as_json: options.Json = False
) -> None:
    """Print the policy as a Mermaid flowchart."""
    from ticketplan.planner.explain.graph import mermaid
    from ticketplan.policy_files import load_policy

    chart = mermaid(load_policy(options.chosen_policy(policy, named)))
    if as_json:
        emit({"mermaid": chart})
    else:
        print(chart, end="")


def schema(as_json: Annotated[bool, typer.Option("--json", help="Print it on one line.")] = False) -> None:
    """Print the JSON Schema of a policy file, for editors."""
    print(json.dumps(_schema(), indent=None if as_json else 2))


def _schema() -> dict[str, Any]:
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.planner.policy.schema import json_schema

    return json_schema(installed_kinds())


def _write_new(folder: Path, contents: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if there := sorted({file.name for file in folder.iterdir()} & {Path(name).parts[0] for name in contents}):
            listed = ", ".join(there)
            raise UsageError(f"{folder.absolute()} already has {listed}. Nothing was written; name another folder.")
        for name, content in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            with (folder / name).open("xb") as stream:
                stream.write(content)
    except OSError as error:
        raise UsageError(
            f"{error.filename or folder} cannot be written ({error.strerror}). Name another folder."
        ) from None
