"""What the tests of endpoints ask, and a good answer."""

import json

from ticketplan.domain.extraction import Example, Questions, TextDetail, TextFact

QUESTIONS = Questions(
    facts={
        "urgency": TextFact(
            values=("low", "medium", "high"),
            describe="how soon",
            examples=tuple(Example(text=f"no hurry {number}", label="low") for number in range(5)),
        ),
        "is_rude": TextFact(values=(False, True)),
    },
    details={"order_id": TextDetail(pattern=r"[A-Z]{2}-\d{6}"), "town": TextDetail(describe="the customer's town")},
)
GOOD = {"urgency": "high", "is_rude": False}
GOOD_JSON = json.dumps(GOOD)
PRIVATE = "private-words"
