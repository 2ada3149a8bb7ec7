"""Reads a policy, with the files that it names, from disk."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.errors import CheckError, UsageError
from ticketplan.importers.examples import read_examples
from ticketplan.importers.holiday_files import read_holidays
from ticketplan.planner.errors import Finding, nearest
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.planner.proofs.prover import prove

if TYPE_CHECKING:
    from ticketplan.engine.context import Playbook
    from ticketplan.evaluation.scenarios.loader import Script
    from ticketplan.settings import Settings

T = TypeVar("T")

STARTERS = Path(__file__).parent / "starters"
STARTER = STARTERS / "shop" / "policy.yaml"

_MAX_BYTES = 16 * 1024 * 1024

Objections = Callable[[Policy], Iterator[Finding]]


def load_policy(path: str | Path | None = None, objections: Objections | None = None) -> Policy:
    """Reads a file, or a folder's policy.yaml, or else the starter. Raises PolicyError or UsageError."""
    file = policy_file(None if path is None else Path(path))
    return parse_policy(
        read_text(file),
        str(file),
        read_examples=lambda name: read_examples(file.parent / name),
        read_holidays=lambda name: read_holidays(file.parent / name),
        read_file=lambda name: _read_beside(file.parent / name),
        kinds=installed_kinds(),
        refuse=objections,
    )


def files_named(file: Path) -> list[str]:
    """The example, holiday and translation files of a policy, as it names them."""
    names: list[str] = []

    def noting(read: Callable[[Path], T]) -> Callable[[str], T]:
        def note(name: str) -> T:
            names.append(name)
            return read(file.parent / name)

        return note

    parse_policy(
        read_text(file),
        str(file),
        read_examples=noting(read_examples),
        read_holidays=noting(read_holidays),
        read_file=noting(_read_beside),
        kinds=installed_kinds(),
    )
    return names


def load_to_run(path: Path | None, objections: Objections | None = None) -> Policy:
    """A policy that the workers can follow, and that is proved never to break its rules."""
    policy = load_policy(path, objections)
    require_proof(policy, str(policy_file(path)))
    return policy


def require_proof(policy: Policy, name: str) -> None:
    report = prove(policy)
    if not report.proved:
        lines = [violation.words for violation in report.violations]
        lines += [f"The rule {rule} is too large to prove." for rule in report.not_proved]
        raise CheckError("\n".join([f"{name} is not proved to keep its rules, so it is not used.", *lines]))


def policy_file(path: Path | None) -> Path:
    return STARTER if path is None else path / "policy.yaml" if path.is_dir() else path


def read_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(_MAX_BYTES + 1)
        if len(content) > _MAX_BYTES:
            raise UsageError(f"{file} is over {_MAX_BYTES:,} bytes; split it, or move its examples to CSV files.")
        return content.decode("utf-8-sig")
    except FileNotFoundError:
        close = nearest(file.name, (sibling.name for sibling in file.parent.glob("*.y*ml")), cutoff=0.6)
        raise UsageError(f"{file}: there is no such file." + (f" Did you mean '{close}'?" if close else "")) from None
    except OSError as error:
        raise UsageError(f"{file} cannot be read ({error.strerror}).") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{file}:{line}: not UTF-8 text; save the file as UTF-8.") from None


def _read_beside(file: Path) -> str:
    try:
        return read_text(file)
    except UsageError as error:
        raise ValueError(str(error)) from None


def load_scripts(files: Iterable[Path], playbook: "Playbook") -> "list[Script]":
    """The scenarios in these files. Raises PolicyError, naming file and line, or UsageError."""
    from ticketplan.evaluation.scenarios.loader import parse_scripts

    return [script for file in files for script in parse_scripts(read_text(file), str(file), playbook)]


def unreadable_facts(settings: "Settings", policy: Policy) -> Iterator[Finding]:
    from ticketplan.domain.rulebook import Rulebook
    from ticketplan.nlp.service import unlearnable

    for name, why in unlearnable(settings.nlp, Rulebook(policy).questions).items():
        if policy.facts[name].expr is None:
            yield ("facts", name), f"the embedded model cannot read '{name}': {why}"


def beyond_the_models(settings: "Settings", policy: Policy) -> Iterator[Finding]:
    """What this installation's models cannot do for the policy."""
    from ticketplan.nlp.service import NO_ENDPOINT

    yield from unreadable_facts(settings, policy)
    for index, action in enumerate(policy.actions):
        if action.kind == "delegate" and not settings.llm_base_url:
            yield ("actions", index, "do"), NO_ENDPOINT
