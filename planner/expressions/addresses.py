"""Compares mail addresses. Unicode's case rules would let one mailbox pass for another."""

from collections.abc import Callable


def fold_address(address: str) -> str:
    """The spelling by which two addresses, or two ids, are compared."""
    return recase(address.strip(), str.lower)


def same_address(one: object, other: object) -> bool:
    return isinstance(one, str) and isinstance(other, str) and fold_address(one) == fold_address(other) != ""


def recase(text: str, convert: Callable[[str], str]) -> str:
    """Leaves alone each character that is not one of a plain pair: the Kelvin sign is not the capital of k."""
    if text.isascii():
        return convert(text)
    odd = {character for character in set(text) if not _has_plain_case(character)}
    return "".join(one if one in odd else convert(one) for one in text) if odd else convert(text)


def _has_plain_case(character: str) -> bool:
    small, capital = character.lower(), character.upper()
    return small.upper() == capital and capital.lower() == small == character.casefold()
