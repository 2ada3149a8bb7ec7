import hashlib
import json
import random
import uuid

from ticketplan.domain.keys import key_of

# Every character that JSON may escape, and some from each length of UTF-8.
CHARACTERS = [*map(chr, range(0x100)), *"\u2028\u2029\ufeff\uffff退\U0001f600\U0010ffff"]


def test_a_key_is_the_start_of_the_hash_of_its_parts_as_json_since_stored_rows_depend_on_that():
    draw = random.Random(0)
    for _ in range(1000):
        parts = ["".join(draw.choices(CHARACTERS, k=draw.randrange(12))) for _ in range(draw.randrange(5))]
        spelt = json.dumps(parts, separators=(",", ":"), ensure_ascii=False)
        assert key_of(*parts) == str(uuid.UUID(hashlib.sha256(spelt.encode()).hexdigest()[:32]))
