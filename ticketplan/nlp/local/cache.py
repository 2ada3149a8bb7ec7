"""The machine's cache of converted models."""

import hashlib
import re
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.nlp.config import NlpConfig

# Raise this when the converted files change, so that older ones are left to the older version.
FORMAT = 3
EXIT_OUTAGE = 75
EXIT_UNUSABLE = 78


class Purpose(NamedTuple):
    field: str
    architecture: str
    way_out: str

    @property
    def setting(self) -> str:
        return f"TICKETPLAN_{self.field.upper()}"


EMBEDDING = Purpose(
    "embedding_model",
    "sentence-transformers model of the BERT architecture",
    "set TICKETPLAN_EMBEDDING_MODEL=none to run on TF-IDF alone",
)
FACT_CHECK = Purpose(
    "fact_check_model",
    "entailment model of the DeBERTa-v3 architecture",
    "unset TICKETPLAN_FACT_CHECK_MODEL to let an endpoint judge",
)
PURPOSES = {purpose.field: purpose for purpose in (EMBEDDING, FACT_CHECK)}


def converted_model(
    config: NlpConfig, say: Callable[[str], None] = lambda _: None, purpose: Purpose = EMBEDDING
) -> Path:
    """The folder of the converted model, which is made first if need be. It appears whole or not at all."""
    source = getattr(config, purpose.field).strip()
    folder = Path(source).expanduser()
    if is_local := folder.is_dir():
        source = str(folder.resolve())
    label = re.sub(r"[^\w.-]", "_", Path(source).name)[:80]
    digest = hashlib.sha256(
        f"{FORMAT} {purpose.field} {source} {is_local and _stamp(folder, purpose)}".encode()
    ).hexdigest()
    target = config.cache_dir / "models" / f"{label}-{digest[:12]}"
    if not target.is_dir():
        say(f"Preparing the language model {source}. This happens once.")
        _convert_in_child(source, target, purpose)
    return target


def _stamp(folder: Path, purpose: Purpose) -> str:
    weights = folder / "model.safetensors"
    if not weights.is_file():
        raise UsageError(
            f"{purpose.setting}: {folder} has no model.safetensors; "
            f"name the folder of a whole {purpose.architecture}, or {purpose.way_out}"
        )
    return f"{weights.stat().st_size} {weights.stat().st_mtime_ns}"


def _convert_in_child(source: str, target: Path, purpose: Purpose) -> None:
    # A child gives its memory back, and keeps the hub library's warnings off the terminal.
    # It ends when its stdin closes, so it cannot outlive us.
    command = [sys.executable, "-P", "-m", "ticketplan.nlp.local.downloader", source, str(target), purpose.field]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as child:
        assert child.stdout is not None
        reason = child.stdout.read().strip()
        status = child.wait()
    if status == EXIT_OUTAGE:
        raise OutageError(reason)
    if status == EXIT_UNUSABLE:
        raise UsageError(reason)
    if status:
        raise OutageError(f"preparing the model {source} stopped with status {status}; try again, or {purpose.way_out}")
