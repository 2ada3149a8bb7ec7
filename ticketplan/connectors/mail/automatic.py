"""Tells mail that a program sent from mail that a person wrote, by its headers alone."""

import re
from collections.abc import Mapping

_MARKS = ("x-autoreply", "x-autorespond", "x-autoresponder", "x-autoreply-from", "x-failed-recipients")
_DAEMON = re.compile(r"(?:^|[<\s])mailer-daemon(?:@|>|$)")
# With the colon and at the very start, so that "Re: Automatic reply: ..." and "Your automatic reply" are a person's.
_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[ -]?(?:reply|response)|out of (?:the )?office auto ?reply|automatische antwort"
    r"|abwesenheitsnotiz|réponse automatique|respuesta automática|resposta automática|risposta automatica"
    r"|automatisch antwoord|automatiskt svar|autosvar|автоматический ответ|自动回复|自动答复|自動応答) ?[:：]"
)


def is_automatic(headers: Mapping[str, str]) -> bool:
    """True for a bounce, a receipt, an automatic reply and bulk mail. Names may be in any case.

    The headers of a mailing list do not count, since many support addresses are lists.
    """
    said = _folded(headers)
    return (
        answers_automatically(headers)
        or _keyword(said, "auto-submitted") not in ("", "no")
        or _keyword(said, "precedence") in ("bulk", "junk")
        or _keyword(said, "x-auto-response-suppress") == "all"
    )


def answers_automatically(headers: Mapping[str, str]) -> bool:
    """The automatic mail that another mail set off, as opposed to a notification or a newsletter."""
    said = _folded(headers)
    return (
        _keyword(said, "auto-submitted") == "auto-replied"
        or "auto_reply" in (_keyword(said, "precedence"), _keyword(said, "x-precedence"))
        or any(said.get(mark, "no") not in ("no", "false") for mark in _MARKS)
        or said.get("x-apple-action") == "vacation"
        or said.get("return-path") == "<>"
        or _keyword(said, "content-type") == "multipart/report"
        or bool(_DAEMON.search(said.get("from", "")) or _SUBJECT.match(said.get("subject", "")))
    )


def _folded(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): str(value).strip().lower() for name, value in headers.items()}


def _keyword(said: Mapping[str, str], name: str) -> str:
    return re.split(r"[;( ]", said.get(name, ""), maxsplit=1)[0]
