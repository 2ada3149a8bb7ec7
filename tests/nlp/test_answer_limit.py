"""No more of an endpoint's answer is read than the limit."""

import zlib

import pytest

from tests.support.fake_llm import Raw
from ticketplan.nlp.chat.replies import NoCompletion

MB = b" " * 1_000_000


@pytest.mark.parametrize("status", [200, 400])
def test_an_endless_answer_is_left_at_the_limit(llm, read, status):
    pieces = iter([MB] * 300)
    llm.answer = lambda _: Raw(pieces, status)

    with pytest.raises(NoCompletion, match="is over 33,554,432 bytes"):
        read()
    assert len(list(pieces)) > 200


def test_the_limit_is_on_the_unpacked_answer(llm, read):
    packed = zlib.compress(MB * 40, 1, wbits=31)
    llm.answer = lambda _: Raw(packed, headers={"Content-Encoding": "gzip"})

    with pytest.raises(NoCompletion, match="is over 33,554,432 bytes"):
        read()
