"""Cuts the history that a mail program quotes under a reply. In doubt, text stays.

The reply parsers on PyPI keep only what stands above the first quote, which loses inline answers and forwarded mail.
"""

import re
from collections.abc import Callable

_LONGEST_LINE = 400
_MOST_WRAPS = 3

_WROTE = re.compile(
    r"\b(?:wrote|writes|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|geschreven|skrev|kirjoitti|napisał"
    r"|napsal|yazdı|írta|a scris|написала?|пишет|έγραψε)\b|写道|寫道|작성|書きました",
    re.IGNORECASE,
)
_OPENING = re.compile(r"(?:On|Am|Le|El|Em|Il|In data|Op|Den|Dne|Dnia|W dniu|在) |\w{2,4}[.,]{0,2} \d|\d")
_WHEN = re.compile(r"\d:\d\d|\b(?:19|20)\d\d(?!\d)|\d[./]\d\d?[./]\d")
_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.\w")
_STAMP = re.compile(r"\d:\d\d|^(?:On|Am|Le|El) [^\W\d]{2,3}[.,]{1,2} |@")
_RULE = re.compile(r"[-_=]{5,}")
_ORIGINAL = re.compile(
    r"-{2,} ?(?:original message|reply message|ursprüngliche nachricht|original-nachricht|message d'origine"
    r"|mensaje original|mensagem original|messaggio originale|oorspronkelijk bericht|oprindelig meddelelse"
    r"|исходное сообщение|原始邮件|元のメッセージ) ?-{2,}",
    re.IGNORECASE,
)
_FORWARDED = re.compile(
    r"[-> ]*(?:(?:begin )?forwarded message|(?:anfang der )?weitergeleiteten? (?:nachricht|e-mail)|message transféré"
    r"|début du message réexpédié|(?:inicio del )?mensaje reenviado|mensagem encaminhada|messaggio inoltrato"
    r"|(?:begin )?doorgestuurd bericht|vidarebefordrat meddelande|пересылаемое сообщение|转发的?邮件)[-: ]*",
    re.IGNORECASE,
)
_HEADER = re.compile(
    r"\*?(?:(?P<sender>from|von|de|da|van|från|fra|od|от|от кого|lähettäjä|发件人|差出人|보낸 사람)"
    r"|(?P<subject>subject|betreff|objet|asunto|assunto|oggetto|onderwerp"
    r"|ämne|emne|temat|předmět|тема|aihe|主题|件名|제목)"
    r"|to|cc|sent|date|an|gesendet|datum|à|envoyé|para|enviad[oa](?: el| em)?|fecha|a|inviato|data|aan|verzonden"
    r"|till|til|skickat|sendt|do|wysłano|komu|кому|отправлено|дата"
    r"|收件人|发送时间|宛先|送信日時|받는 사람|보낸 날짜) ?[:：]",
    re.IGNORECASE,
)
_POINTS_BELOW = re.compile(
    r"\b(?:below|in-?line|in (?:red|blue|green|bold|caps|capitals)|forward(?:ing|ed)|fyi|unten|ci-dessous|abajo|abaixo"
    r"|qui sotto|hieronder|ниже)\b",
    re.IGNORECASE,
)


def history_start(text: str) -> int:
    """Where a history with no marks begins, in a text that has no marked one. Else the text's length.

    It is for reading and loses nothing, so an attribution with no address counts too, if it is in a program's style.
    """
    kept = without_quotes(text.replace("\r\n", " \n"), is_a_programs=_is_in_a_programs_style)
    return len(text) - len(text.lstrip()) + len(kept)


def _is_in_a_programs_style(attribution: str) -> bool:
    return bool(_WROTE.search(attribution) and _STAMP.search(attribution)) or _is_a_programs(attribution)


def _is_a_programs(attribution: str) -> bool:
    """People also write "On 3 May 2026 your colleague wrote:", but not with a time of day and an address."""
    return bool(_ADDRESS.search(attribution) and re.search(r"\d[:.]\d\d\b.*[<(]", attribution))


def without_quotes(text: str, is_a_programs: Callable[[str], bool] = _is_a_programs) -> str:
    """What the author newly wrote, with inline answers, forwarded mail and signature. Empty only if the text is."""
    lines = text.replace("\r\n", "\n").split("\n")
    bare = [line.strip() if len(line) <= _LONGEST_LINE else line.lstrip()[0:1] + "…" for line in lines]
    kept: list[str] = []
    quoting, at = False, 0
    while at < len(lines):
        if quoting and bare[at].startswith(">"):
            at += 1
        elif _FORWARDED.fullmatch(bare[at]):
            break
        elif (after := _after_attribution(bare, at)) and _quote_follows(bare, after):
            quoting, at = True, after
        elif bare[at].startswith(">") and _starts_headers([line.lstrip("> ") for line in bare[at : at + 10]], 0):
            quoting = True
        elif _starts_headers(bare, at) or (after and is_a_programs(" ".join(bare[at:after]))):
            # Nothing marks where this history ends, or what the author typed into it.
            while kept and (not kept[-1].strip() or _RULE.fullmatch(kept[-1].strip())):
                kept.pop()
            if not kept or kept[-1].rstrip().endswith((":", "：")) or _POINTS_BELOW.search("\n".join(kept)):
                return text.strip()
            at = len(lines)
        else:
            if not (quoting and not bare[at] and kept and not kept[-1].strip()):
                kept.append(lines[at])
            at += 1
    return "\n".join(kept + lines[at:]).strip() or text.strip()


def _after_attribution(lines: list[str], at: int) -> int | None:
    """Where "On Monday, Pat wrote:" ends, if it starts at this line."""
    joined = ""
    for end in range(at, min(at + _MOST_WRAPS, len(lines))):
        line = lines[end].lstrip("> ")
        if not line or (end > at and _OPENING.match(line) and _WHEN.search(line)):
            return None
        joined = f"{joined} {line}".strip()
        if joined.endswith((":", "：")) or (joined.endswith(">") and joined[0].isdigit()):
            wrote, when, address = (bool(sign.search(joined)) for sign in (_WROTE, _WHEN, _ADDRESS))
            if wrote + when + address >= 2 and (end == at or _OPENING.match(joined)):
                return end + 1
        if not (_OPENING.match(joined) and _WHEN.search(joined)):
            return None
    return None


def _quote_follows(lines: list[str], at: int) -> bool:
    return next((line for line in lines[at : at + 5] if line), "").startswith(">")


def _starts_headers(lines: list[str], at: int) -> bool:
    """Outlook's way: the quoted mail's From, Sent, To and Subject, and then its text with no mark."""
    if _ORIGINAL.fullmatch(lines[at]):
        return True
    if not _HEADER.match(lines[at]):
        return False
    headers = [found for line in lines[at : at + 10] if (found := _HEADER.match(line))]
    return len(headers) >= 3 and any(found["sender"] for found in headers[:2]) and any(f["subject"] for f in headers)
