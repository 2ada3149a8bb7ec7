"""Tells from an article's front matter, columns or meta tags whether customers may read it."""

import re
from collections.abc import Iterable

from ticketplan.text.keywords import plain

_NO = {"", "false", "no", "n", "0", "off", "none", "null", "falsch", "nein", "non", "faux", "falso", "否"}
_YES = {"true", "yes", "y", "1"}
_STAFF = (
    r"internal|intern[eoa]?|private|privat|privé|privado|confidential|vertraulich|restricted|secret|staff|agents?"
    r"|employees?|admins?|mitarbeiter|内部"
)
_UNPUBLISHED = r"draft|unpublished|archived|hidden|unlisted|entwurf|brouillon|borrador|草稿"
_PUBLIC = r"public|published|external|everyone|anyone|all|customers?|clients?|endusers?|kunden|öffentlich|公开"

# Keys and values are compared without case, spaces and punctuation.
_WITHHOLDING = re.compile(
    rf"(?:is|for)?(?:{_STAFF}|{_UNPUBLISHED})(?:use|article)?only|(?:is|for)?(?:{_STAFF}|{_UNPUBLISHED})"
)
_OFFERING = re.compile(
    r"(?:is)?(?:public|publish(?:ed)?|external|visible|customerfacing)|visible(?:to|in)(?:customers?|portal)"
)
_AUDIENCE = re.compile(
    r"(?:article|target|intended)?(?:audiences?|visibility|visibleto|access(?:level)?|usersegment|scope|roles?|for"
    r"|classification|confidentiality|sensitivity)|zielgruppe|sichtbarkeit|visibilité|visibilidad|audiencia|可见性|受众"
)
_LABELS = re.compile(r"(?:publish|publication)?(?:status|state)|tags?|labels?|categor(?:y|ies)|type")
_FOR_STAFF = re.compile(rf"(?<![a-z])(?:{_STAFF}|{_UNPUBLISHED}|team|support|managers?)(?![a-z])")
_STAFF_LABEL = re.compile(
    rf"(?:internal|intern[eoa]?|private|confidential|staff|内部|{_UNPUBLISHED})(?:use)?(?:only)?|agents?only"
)


def why_withheld(about: Iterable[tuple[str, str]]) -> str | None:
    """`about` has keys with their values, and a list's with commas. A nested key counts by its last part."""
    for written, value in about:
        key, values = plain(re.split(r"[.:]", written)[-1]), [plain(one) for one in re.split(r"[,;|]", value)]
        if _AUDIENCE.fullmatch(key):
            for_staff = _FOR_STAFF.search(value.lower()) or any(map(_WITHHOLDING.fullmatch, values))
            withheld = bool(for_staff) and not any(re.fullmatch(_PUBLIC, one) for one in values)
        elif _LABELS.fullmatch(key):
            withheld = any(map(_STAFF_LABEL.fullmatch, values))
        elif _WITHHOLDING.fullmatch(key):
            # `agent: Sam` names its author.
            withheld = values[0] in _YES if re.fullmatch("agents?|admins?|employees?", key) else values[0] not in _NO
        else:
            withheld = bool(_OFFERING.fullmatch(key) and values[0]) and values[0] in _NO
        if withheld:
            return f"{written}: {value.strip()}"[:100]
    return None
