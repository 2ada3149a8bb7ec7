"""A text for the customer: one for all languages, or a map by language."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

LANGUAGE_CODE = re.compile("[a-z]{2,3}")


def _check_language(code: str) -> str:
    if not LANGUAGE_CODE.fullmatch(code):
        raise ValueError("must be a language's two-letter code, such as en, de or zh")
    return code


def primary_language(tag: object) -> Any:
    """`de-AT` and `DE` are `de`."""
    return re.split(r"[-_]", tag.strip().lower())[0] if isinstance(tag, str) else tag


Language = Annotated[str, BeforeValidator(primary_language), AfterValidator(_check_language)]
_Words = Annotated[str, Field(min_length=1)]
Text = _Words | Annotated[dict[Language, _Words], Field(min_length=1)]


def in_language(text: Text, language: str | None) -> str:
    """The parser has put the policy's first language first in each map, so that is the fallback."""
    return text if isinstance(text, str) else text.get(language or "") or next(iter(text.values()))


def versions(text: Text) -> list[str]:
    return list(text.values()) if isinstance(text, Mapping) else [text]
