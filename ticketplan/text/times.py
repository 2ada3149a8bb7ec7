"""Times of day and the names of days and months, as labels and customers write them."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from babel.dates import get_day_names, get_month_names

from ticketplan.text.choice_words import CARDINALS, fold

_SPELLED = "|".join(word for word in CARDINALS if word.isascii() and word not in ("un", "one"))
_LATE = r"p\.?m\b\.?|in the (?:afternoon|evening)|nachmittags|abends|de la (?:tarde|noche)|de l.apr[eè]s-midi|du soir"
_EARLY = r"a\.?m\b(?! (?:\d|\w+(?:tag|woch)))\.?|in the morning|morgens|vormittags|de la ma[nñ]ana|du matin"
_TIME = re.compile(
    r"(?:(?P<late_first>下午|晚上)|(?P<early_first>上午|早上)|(?P<at>\b(?:at|um|gegen|a las?|à|vers) ))?"
    rf"(?<![a-z\d:.])(?P<hour>[012]?\d|{_SPELLED}|十[一二]?|[一二两三四五六七八九])"
    r"(?:(?P<sign>[:.：])(?P<minute>[0-5]\d)(?::00)?)?(?!\d)"
    r"(?:\s?(?P<unit>uhr\b|o.?clock|heures?\b|h(?![a-z])|点)(?:\s?(?P<past>[0-5]\d(?!\d)|半)分?)?)?"
    rf"(?P<half> y media| et demie)?(?:\s?(?:(?P<late>{_LATE})|(?P<early>{_EARLY})))?(?![a-z])",
    re.IGNORECASE,
)
_HOURS = CARDINALS | {"十一": 11, "十二": 12}
_LANGUAGES = ("en", "de", "es", "fr")


class Time(NamedTuple):
    start: int
    end: int
    readings: tuple[str, ...]  # "at 3" is 03:00 or 15:00
    is_plain: bool  # it can be nothing else, whereas "8h" and "at 3" can
    follows_at: bool


def times_in(text: str) -> Iterator[Time]:
    for found in _TIME.finditer(text):
        late, early = found["late"] or found["late_first"], found["early"] or found["early_first"]
        is_plain = bool(late or early or found["sign"] in (":", "：") or found["past"])
        is_plain = is_plain or (found["unit"] or "h").lower()[0] != "h"
        hour = int(found["hour"]) if found["hour"].isdigit() else _HOURS.get(found["hour"].lower(), 24)
        if hour > 23 or not (is_plain or found["at"] or found["unit"] or found["minute"]):
            continue
        minute = 30 if found["half"] or found["past"] == "半" else int(found["minute"] or found["past"] or 0)
        hours = [hour % 12 + 12] if late else [hour % 12] if early else [hour]
        if not (late or early or found["hour"].startswith("0")) and hour < 12:
            hours.append(hour + 12)
        start = found.end("at") if found["at"] else found.start()
        yield Time(start, found.end(), tuple(f"{one:02}:{minute:02}" for one in hours), is_plain, bool(found["at"]))


@cache
def months() -> frozenset[str]:
    names = (get_month_names(width, locale=code) for code in _LANGUAGES for width in ("wide", "abbreviated"))
    return frozenset(fold(name).rstrip(".") for some in names for name in some.values())


@cache
def weekdays() -> frozenset[str]:
    return frozenset(fold(name) for code in _LANGUAGES for name in get_day_names(locale=code).values())
