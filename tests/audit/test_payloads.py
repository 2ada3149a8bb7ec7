"""The typed payloads describe what is really in a log, also one that an earlier release wrote."""

import json
import lzma
from pathlib import Path
from typing import get_args

import pytest

from ticketplan.audit.explain.story.paragraphs import told
from ticketplan.audit.records.payloads import Record

EXPORTS = sorted((Path(__file__).parents[1] / "releases").glob("*/export.jsonl.xz"))
PAYLOADS = {kind: data for kinds, data in map(get_args, get_args(Record)) for kind in get_args(kinds)}


@pytest.mark.parametrize("export", EXPORTS, ids=lambda path: path.parent.name)
def test_every_record_of_a_release_has_the_keys_of_its_kind_and_is_told_in_words(export):
    lines = map(json.loads, lzma.decompress(export.read_bytes()).splitlines())
    records = [line for line in lines if "seq" in line]
    assert records
    for record in records:
        payload = PAYLOADS[record["kind"]]
        assert payload.__required_keys__ <= record["data"].keys() <= payload.__annotations__.keys(), record
        assert told(record) != [record["kind"]]


def test_a_kind_that_a_newer_release_wrote_is_only_named():
    assert told({"kind": "novel", "data": {}, "attached": {"content": {"note": "Hello"}}}) == ["novel"]
