"""What must come of each conversation in the files of wordings, whichever way it is played."""

from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from ticketplan.nlp.languages import language_of

HERE = Path(__file__).parent
PHOTO = [{"name": "IMG_2041.jpg", "type": "image/jpeg", "size": 81234}]
EXPECTATIONS = {}


@dataclass
class Wording:
    kind: str
    number: int
    written: list
    language: str | None = None

    @property
    def name(self):
        return f"{self.kind}-{self.number}"

    @property
    def starter(self):
        return EXPECTATIONS[self.kind][0]

    @property
    def orders(self):
        return {letter: f"AB-{self.number:04}0{at}" for at, letter in enumerate("ABT", 1)}

    @property
    def messages(self):
        """Each as its event's data."""
        messages = [{"body": text.format(**self.orders)} for text in self.written]
        return [*messages[:-1], messages[-1] | {"attachments": PHOTO}] if self.kind == "only_a_photo" else messages

    def check(self, end):
        EXPECTATIONS[self.kind][1](self, end)


@dataclass
class End:
    """A ticket after its last message. `paid` are the orders that the shop has refunded for it."""

    replies: list
    actions: list
    requests: list
    asks: str | None
    status: str
    team: str | None
    outcome: str
    paid: list
    staff_questions: list


def wordings(file, first=0):
    found = [(kind, one) for kind, some in YAML(typ="safe").load(HERE / file).items() for one in some]
    return [
        Wording(kind, number, *((one["says"], one["language"]) if isinstance(one, dict) else (one,)))
        for number, (kind, one) in enumerate(found, first)
    ]


def order(number, email):
    status = "in_transit" if number.endswith("3") else "delivered"
    return {"email": email, "status": status, "total": "24.90", "currency": "EUR"}


def on(starter):
    return lambda check: EXPECTATIONS.setdefault(check.__name__, (starter, check))


@on("refunds")
def denied_order(wording, end):
    assert (end.paid, end.asks) == ([], "order_id")
    assert wording.orders["A"] not in "".join(end.replies)


@on("refunds")
def conditional_wish(wording, end):
    assert (end.paid, end.asks) == ([], "confirm")


@on("refunds")
def two_orders(wording, end):
    assert (end.paid, end.asks, end.requests) == ([], "confirm", [("refund", "open")] * 2)
    assert wording.orders["A"] in end.replies[-1] and wording.orders["B"] in end.replies[-1]


@on("refunds")
def other_parcel(wording, end):
    assert (end.requests, end.asks) == ([("refund", "open"), ("order_status", "open")], "order_id")
    assert "tell_status" not in end.actions and end.status != "solved"


@on("refunds")
def part_refund(wording, end):
    assert (end.requests, end.outcome, end.paid) == ([("part_refund", "handed_off")], "handed_off", [])
    assert len(end.replies) == 1


@on("refunds")
def thanks_after_a_refund(wording, end):
    assert (end.paid, end.status, end.outcome, len(end.replies)) == ([wording.orders["A"]], "solved", "done", 2)


@on("refunds")
def status_in_its_language(wording, end):
    assert {language_of(reply) for reply in end.replies} == {wording.language}
    assert "in_transit" not in "".join(end.replies) and len(set(end.replies)) == len(end.replies)
    assert (end.asks, end.status) == (None, "solved")


@on("shop")
def threat(wording, end):
    assert ("escalate" in end.actions, end.team, len(end.replies)) == (True, "escalations", 1)


@on("shop")
def all_well(wording, end):
    assert end.actions.count("apologise") <= 1 and end.outcome == "done"
    assert sum("urgent" in reply for reply in end.replies) <= 1


@on("shop")
def new_address(wording, end):
    assert (end.requests, end.team) == ([("change_address", "handed_off")], "orders")
    assert len(set(end.replies)) == len(end.replies) and wording.orders["A"] in end.replies[-1]


@on("shop")
def not_the_password(wording, end):
    assert "point_to_self_service" not in end.actions and end.status != "solved"
    assert end.team and len(end.replies) == 1


@on("shop")
def card_number(wording, end):
    assert {"report_card_number", "warn_about_card_number"} <= set(end.actions)
    assert "point_to_self_service" not in end.actions and end.status != "solved"
    assert end.team and len(end.replies) == 1


@on("shop")
def another_language(wording, end):
    assert language_of(end.replies[-1]) == wording.language
    assert "decline_off_topic" not in end.actions and end.status != "solved"


@on("shop")
def only_a_photo(wording, end):
    assert end.staff_questions == [] and end.outcome != "handed_off" and end.replies
    assert not {"escalate", "tag_for_win_back", "flag_complaint_risk", "raise_priority"} & set(end.actions)


@on("help-centre")
def person_with_a_question(wording, end):
    assert (end.outcome, len(end.replies)) == ("handed_off", 1)
    assert "answer_from_article" not in end.actions and end.status != "solved"
