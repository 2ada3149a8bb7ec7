import json

import pytest

from ticketplan.domain.sanitiser import is_plainly_clean

DIRTY = [
    rb'"\u0000"',
    b'"\0"',
    rb'"\uD800"',
    rb'"\udc00"',
    b'"\xed\xa0\x80"',
    b"NaN",
    b"-Infinity",
    b"1e999",
    b"-1.5E+999",
]
DIRTY += [b"9" * 400 + b".0", b"[" * 32 + b"]" * 32]


@pytest.mark.parametrize("value", DIRTY, ids=range(len(DIRTY)))
def test_nothing_that_needs_cleaning_passes_for_clean(value):
    json.loads(value, strict=False)
    assert not is_plainly_clean(b'{"a": ' + value + b"}")
    assert is_plainly_clean('{"a": "Zoë", "b": [1.5]}'.encode())
