"""The child process that downloads and converts a model. Its arguments are SOURCE, TARGET and PURPOSE."""

import os
import shutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from filelock import FileLock
from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_download, hf_hub_url

from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.nlp.local.cache import EXIT_OUTAGE, EXIT_UNUSABLE, PURPOSES, Purpose

PROBE_SECONDS = 10
_OPTIONAL = ("sentence_bert_config.json", "1_Pooling/config.json")
# The weights come last: once they are in the hub's cache, so is the rest.
_REQUIRED = ("config.json", "tokenizer.json", "model.safetensors")


def download(name: str, purpose: Purpose) -> Path:
    """The model's folder in the hub library's own cache. The network is used only if a file is missing there."""
    try:
        with suppress(errors.LocalEntryNotFoundError):
            return [Path(hf_hub_download(name, file, local_files_only=True)) for file in _REQUIRED][-1].parent
        # A download retries for a long time, and the environment can make its timeout endless. This asks once.
        get_hf_file_metadata(hf_hub_url(name, "config.json"), timeout=PROBE_SECONDS)
        for file in _OPTIONAL:
            _download_if_there(name, file)
        return [Path(hf_hub_download(name, file)) for file in _REQUIRED][-1].parent
    except errors.HFValidationError:
        raise UsageError(
            f"{purpose.setting}: {name!r} is neither a folder nor a model's name on the hub; "
            f"correct it, or {purpose.way_out}"
        ) from None
    except errors.HfHubHTTPError as error:
        status = error.response.status_code
        if status in (401, 403, 404):
            raise UsageError(
                f"the model hub at {_hub()} does not give out {name} with safetensors weights (HTTP {status}); "
                f"check the name, or {purpose.way_out}"
            ) from None
        raise _unreachable(name, purpose, f"HTTP {status}") from None
    except errors.OfflineModeIsEnabled:
        raise _unreachable(name, purpose, "HF_HUB_OFFLINE is set") from None
    except httpx2.TimeoutException:
        raise _unreachable(name, purpose, "no answer in time") from None
    except (httpx2.HTTPError, errors.LocalEntryNotFoundError, errors.FileMetadataError):
        raise _unreachable(name, purpose, "the connection failed") from None


def _download_if_there(name: str, file: str) -> None:
    try:
        hf_hub_download(name, file)
    except (errors.RemoteEntryNotFoundError, errors.LocalEntryNotFoundError) as error:
        # A mirror's 404 lacks the hub's own header, and the library takes it for a broken connection.
        refusal = error if isinstance(error, errors.HfHubHTTPError) else error.__cause__
        if not (isinstance(refusal, errors.HfHubHTTPError) and refusal.response.status_code == 404):
            raise


def _hub() -> str:
    return urlsplit(constants.ENDPOINT).netloc.rpartition("@")[2]


def _unreachable(name: str, purpose: Purpose, why: str) -> OutageError:
    return OutageError(
        f"cannot reach the model hub at {_hub()} to download {name} ({why}); try again, or {purpose.way_out}"
    )


def fetch(source: str, target: Path, purpose: Purpose) -> None:
    # The cache also holds Postgres, which may run as another user and must be able to enter it.
    umask = os.umask(0o022)
    target.parent.mkdir(parents=True, exist_ok=True)
    os.umask(umask)
    with FileLock(f"{target}.lock"):
        if target.is_dir():
            return
        folder = Path(source) if Path(source).is_dir() else download(source, purpose)
        from ticketplan.nlp.local.converter import (
            convert,  # After the download, so that an unreachable hub is told sooner.
        )

        partial = Path(f"{target}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        convert(folder, partial, purpose)
        for file in partial.iterdir():
            with file.open("rb") as written:
                os.fsync(written.fileno())
        partial.rename(target)


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def main(source: str, target: str, purpose: Purpose) -> int:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    try:
        fetch(source, Path(target), purpose)
    except (OutageError, UsageError) as error:
        print(error)
        return EXIT_OUTAGE if isinstance(error, OutageError) else EXIT_UNUSABLE
    except OSError as error:
        where = error.filename or target
        print(
            f"cannot prepare the model: {where}: {error.strerror or 'cannot be used'}; fix that, or {purpose.way_out}"
        )
        return EXIT_UNUSABLE
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2], PURPOSES[sys.argv[3]]))
