"""Writes a policy with new examples. Its comments and all else in it stay as they are."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ticketplan.domain.errors import UsageError
from ticketplan.domain.extraction import TextFact
from ticketplan.evaluation.dataset import FILE_NAME, parse_dataset
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.evaluation.scenarios.loader import files_beside
from ticketplan.planner.policy.values import spell
from ticketplan.policy_files import STARTERS, files_named, read_text

_WRITTEN = "taught-policies.txt"


def check_target(policy: Path, folder: Path) -> None:
    """Before the training, which takes its time."""
    if folder.resolve().is_relative_to(STARTERS.resolve()):
        raise UsageError(f"{folder} is part of Ticketplan. Name a folder of your own.")
    if not _is_home(policy, folder) and folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not empty. Name a new folder, or the policy's own to change it in place.")


def write_policy(policy: Path, facts: Mapping[str, TextFact], folder: Path, requests: TextFact | None = None) -> Path:
    """Gives the policy file in `folder`. `requests` has the examples of all the requests."""
    contents = {} if _is_home(policy, folder) else _copies(policy)
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 4096
    yaml.indent(mapping=2, sequence=4, offset=2)
    document = yaml.load(read_text(policy))
    of_facts = [fact.get("examples") for fact in (document.get("facts") or {}).values()]
    own_requests = (document.get("requests") or {}).values()
    of_requests = [one[key] for one in own_requests for key in ("examples", "counter_examples") if one.get(key)]
    named, edited = of_facts + of_requests, False
    if requests:
        file = next(iter(of_requests), None)
        # A file may also hold other labels, which the policy does not read.
        is_own = file not in of_facts and of_requests.count(file) == len(of_requests)
        if not (
            is_own and _is_plain_table(policy.parent, file) and _labels(policy.parent / str(file)) <= {*requests.values}
        ):
            file = _free_name("requests", policy.parent, contents)
        _name_table(document["requests"], requests, str(file))
        contents[Path(str(file))], edited = _table(requests), True
    for name, fact in facts.items():
        file = document["facts"][name].get("examples")
        if not (named.count(file) == 1 and _is_plain_table(policy.parent, file)):
            file, edited = _free_name(name, policy.parent, contents), True
            # Two facts may be one map under an alias.
            document["facts"][name] = own = document["facts"][name].copy()
            own.yaml_set_anchor(None)
            own["examples"] = file
        contents[Path(file)] = _table(fact)
    if edited:
        yaml.dump(document, dumped := io.BytesIO())
        contents[Path(policy.name)] = dumped.getvalue()
    try:
        for path, content in contents.items():
            (target := folder / path).parent.mkdir(parents=True, exist_ok=True)
            (partial := target.with_name(f".{target.name}.partial")).write_bytes(content)
            partial.replace(target)
    except OSError as error:
        raise UsageError(f"{error.filename} cannot be written ({error.strerror}). Name another folder.") from None
    return folder / policy.name


def _name_table(written: dict[str, Any], requests: TextFact, file: str) -> None:
    labels = {example.label for example in requests.examples}
    for at, name in enumerate(written):
        # Two requests may be one map under an alias.
        written[name] = own = written[name].copy()
        own.yaml_set_anchor(None)
        for key, is_there in (
            ("examples", name in labels),
            ("counter_examples", at == 0 and requests.default in labels),
        ):
            if is_there:
                own[key] = file
            elif key in own:
                own[key] = []


def _labels(table: Path) -> set[str]:
    with table.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
        return {row["label"] for row in csv.DictReader(stream)}


def note_written(home: Path, policy: Path) -> None:
    """So that an erasure can name the files that hold a customer's words."""
    with suppress(OSError), (home / _WRITTEN).open("a", encoding="utf-8", errors="surrogateescape") as listed:
        print(policy.resolve().parent, file=listed)


def files_holding(home: Path, examples: Collection[str]) -> Iterator[Path]:
    """Of those that `nlp train` has written here."""
    quoted = [text.replace('"', '""').encode() for text in examples]
    folders = (home / _WRITTEN).read_text("utf-8", "surrogateescape").splitlines() if (home / _WRITTEN).exists() else []
    for table in sorted({table for folder in folders for table in Path(folder).glob("*.csv")} if quoted else ()):
        with suppress(OSError):
            content = table.read_bytes().replace(b"\r\n", b"\n")
            if any(text in content for text in quoted):
                yield table


def _is_home(policy: Path, folder: Path) -> bool:
    return folder.is_dir() and folder.samefile(policy.parent)


def _copies(policy: Path) -> dict[Path, bytes]:
    named = [Path(name if (policy.parent / name).exists() else name.partition("#")[0]) for name in files_named(policy)]
    for name in named:
        if ".." in name.parts:
            raise UsageError(f"{policy} names {name}, outside its folder. Change it in place: --out {policy.parent}")
    files = [policy, *files_beside(policy), *policy.parent.glob("policy.schema.json")]
    if (cases := policy.with_name(FILE_NAME)).is_file():
        knowledge = parse_dataset(read_text(cases), cases, (), installed_metrics()).file.knowledge
        within = knowledge and not Path(knowledge).is_absolute() and ".." not in Path(knowledge).parts
        articles = [(path := policy.parent / str(knowledge)), *path.rglob("*")] if within else []
        files += [cases, *filter(Path.is_file, articles)]
    files += [policy.parent / name for name in named if not name.is_absolute()]
    return {file.relative_to(policy.parent): file.read_bytes() for file in files}


def _is_plain_table(folder: Path, file: Any) -> bool:
    """Only such a file can be written anew with nothing of it lost."""
    if not (isinstance(file, str) and Path(file).name == file and file.lower().endswith(".csv")):
        return False
    with (folder / file).open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.readline(100).strip() == "text,label"


def _free_name(fact: str, folder: Path, taken: Mapping[Path, bytes]) -> str:
    stem = re.sub(r"[^\w-]", "_", fact)
    names = (f"{stem}{f'-{number}' * (number > 1)}.csv" for number in range(1, 10_000))
    return next(name for name in names if Path(name) not in taken and not (folder / name).exists())


def _table(fact: TextFact) -> bytes:
    rows = [
        ("text", "label"),
        *((re.sub(r"\r\n?", "\n", example.text), spell(example.label)) for example in fact.examples),
    ]
    csv.writer(table := io.StringIO(), lineterminator="\n").writerows(rows)
    return table.getvalue().encode()
