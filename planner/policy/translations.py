"""Where a policy's texts for the customer stand, how a file of translations joins them, and what is untranslated."""

from collections.abc import Callable, Iterator
from typing import Any

from ticketplan.planner.errors import Finding, Location, PolicyError, quoted
from ticketplan.planner.policy.document import read_document
from ticketplan.planner.policy.texts import LANGUAGE_CODE, primary_language

ReadFile = Callable[[str], str]
Origins = dict[tuple[Location, str], str]
"""By a text's place and a language, the file and line of its translation."""

_IN_A_STEP = (("do", "reply"), ("do", "reply", "text"), ("do", "reply", "draft", "intro"))
_IN_A_REQUEST = (
    *[(key,) for key in ("describe", "confirm", "reply")],
    *[("collect", "*", key) for key in ("ask", "label", "none")],
    *[("collect", "*", "labels", "*"), ("require", "*", "else"), ("require", "else")],
    *_IN_A_STEP,
)
_PLACES = (
    *[("actions", "*", *place) for place in _IN_A_STEP],
    *[("requests", "*", *place) for place in _IN_A_REQUEST],
    ("conversation", "texts", "*"),
)


def customer_texts(data: dict[str, Any]) -> Iterator[tuple[Location, Any]]:
    """Each with the map that holds it. `data` is a policy as it was read, or as it is dumped."""
    for pattern in _PLACES:
        for place, holder in _matches(data, pattern, ()):
            text = holder[place[-1]]
            # A map under `reply` itself holds that kind's keys.
            if isinstance(text, str) or (isinstance(text, dict) and place[-2:] != ("do", "reply")):
                yield place, holder


def join_translations(data: dict[str, Any], read_file: ReadFile | None, origins: Origins) -> Iterator[Finding]:
    """Makes a map by language of each text that the file translates, and puts the fallback first in every map.

    It notes in `origins` where each translation came from. An entry that fits no text is no error, so that a text
    can be reworded.
    """
    languages = data.get("languages") or []
    languages = [primary_language(one) for one in (languages if isinstance(languages, list) else [languages])]
    name = data.pop("translations", None)
    table: dict[str, dict[str, Any]] = {}
    lines: dict[str, dict[str, int]] = {}
    if name is not None:
        try:
            table, lines = _table(name, read_file, languages)
        except (ValueError, PolicyError) as error:
            yield ("translations",), str(error)
    for place, holder in list(customer_texts(data)):
        text = holder[place[-1]]
        written = {primary_language(key): one for key, one in text.items()} if isinstance(text, dict) else None
        if written and not set(written) <= set(languages):
            odd = next(code for code in written if code not in languages)
            yield place, f"this text has a version in {quoted(odd)}, which 'languages' does not list"
        elif written and languages[0] not in written:
            yield place, f"this text needs a version in {quoted(languages[0])}, which is the fallback"
        elif languages:
            written = written or {languages[0]: text}
            key = _spaced(written[languages[0]])
            joined = {code: one for code in languages if (one := written.get(code) or table.get(key, {}).get(code))}
            origins |= {(place, code): f"{name}:{lines[key][code]}" for code in joined if not written.get(code)}
            text = joined if len(joined) > 1 or isinstance(text, dict) else text
            holder[place[-1]] = {"text": text} if place[-2:] == ("do", "reply") and isinstance(text, dict) else text


def with_origin(finding: Finding, origins: Origins) -> Finding:
    """A mistake in a translation is told with the line that it stands on."""
    place, message = finding
    # A `reply` that was a bare text has its versions under `text`.
    own = (origins.get((place[:end], str(place[-1]))) for end in (-1, -2) if place)
    origin = next(filter(None, own), None)
    return (place, f"{origin}: {message}") if origin else finding


def untranslated(data: dict[str, Any]) -> Iterator[tuple[Location, list[str]]]:
    """Each text that lacks some of the policy's languages, with those."""
    languages = data.get("languages") or []
    for place, holder in customer_texts(data):
        text = holder[place[-1]]
        missing = [code for code in languages[1:] if isinstance(text, str) or code not in text]
        if missing and (isinstance(text, dict) or _has_words(text)):
            yield place, missing


def _table(
    name: object, read_file: ReadFile | None, languages: list[Any]
) -> tuple[dict[str, dict[str, Any]], dict[str, dict[str, int]]]:
    """By the text in the first language: its versions, and their lines."""
    if not isinstance(name, str) or len(languages) < 2:
        raise ValueError("'translations' takes the name of a YAML file, and needs two or more 'languages'")
    if read_file is None:
        raise ValueError(f"this policy may not name a file ({quoted(name)}). Write each text as a map by language.")
    document = read_document(read_file(name), name)
    entries = document.data if isinstance(document.data, list) else [document.data] * bool(document.data)
    table: dict[str, dict[str, Any]] = {}
    lines = {}
    for index, entry in enumerate(entries):
        known = {primary_language(key): one for key, one in entry.items()} if isinstance(entry, dict) else {}
        if languages[0] not in known:
            advice = f"each entry of the list is one text by language, and starts with '- {languages[0]}: ...'"
            raise PolicyError([document.problem((index,), advice)])
        if odd := [code for code in entry if not LANGUAGE_CODE.fullmatch(str(primary_language(code)))]:
            advice = f"{quoted(str(odd[0]))} must be a language's two-letter code, such as en, de or zh"
            raise PolicyError([document.problem((index, odd[0]), advice)])
        if table.setdefault(key := _spaced(known[languages[0]]), known) != known:
            raise PolicyError([document.problem((index,), f"{quoted(key)} is already translated in another way")])
        lines[key] = {primary_language(code): document.problem((index, code), "").line for code in entry}
    return table, lines


def _matches(data: Any, pattern: tuple[str, ...], place: Location) -> Iterator[tuple[Location, Any]]:
    keys: list[Any] = list(data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ())
    for key in keys if pattern[0] == "*" else pattern[:1] * (pattern[0] in keys):
        if pattern[1:]:
            yield from _matches(data[key], pattern[1:], (*place, key))
        else:
            yield (*place, key), data


def _spaced(text: object) -> str:
    return " ".join(str(text).split())


def _has_words(template: str) -> bool:
    """A label of values alone is the same in every language."""
    outside = (part.rpartition("}")[2] for part in template.split("{"))
    return any(letter.isalpha() for part in outside for letter in part)
