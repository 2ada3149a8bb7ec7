"""A customer who sees only the replies. The sentences are model-written."""

import re

from tests.engine.conversation.stories.shop import ORDERS
from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW

_DAYS = ["2026-06-05", "2026-06-08", "2026-06-12"]
_AMOUNTS = ["15 EUR", "40 EUR", "250 EUR"]
_YESES = ["Yes.", "Yes, please.", "ok", "Ja, bitte."]


class Customer:
    """Each message is an act, and sentences with the request that each asks for."""

    def __init__(self, random):
        self.random = random

    def message(self, reply, *, hasty):
        if hasty and self.random.random() < 0.5:
            return self.random.choice([self.yes, self.yes, self.withdrawal, self.no, self.correction, self.aside])()
        if reply and "?" in reply and self.random.random() < 0.65:
            return self.answer(reply)
        if not (reply and "?" in reply) and self.random.random() < 0.6:
            return self.wishes()
        kinds = [self.wishes, self.correction, self.out_of_turn, self.yes_but, self.withdrawal, self.aside, self.yes]
        return self.random.choices(kinds, [3, 3, 2, 2, 2, 3, 2])[0]()

    def wishes(self):
        return "wish", [self._wish(also="also " * bool(at)) for at in range(self.random.choice([1, 1, 1, 2]))]

    def answer(self, reply):
        choice, options = self.random.choice, re.findall(r"^(\d+)\. ([^,\n]+)", reply, re.MULTILINE)
        if "[" in reply or "Would you like" in reply:
            return self.yes() if self.random.random() < 0.9 else self.no()
        if options:
            return _plain(choice([*choice(options), "both"] if len(options) == 2 else choice(options)))
        return _plain(choice(_DAYS if "day" in reply else _AMOUNTS if "much" in reply else [self._order()["id"]]))

    def yes(self):
        return "yes", [(self.random.choice(_YESES), NOTHING)]

    def no(self):
        return "no", [("No.", NOTHING)]

    def yes_but(self):
        endings = [f"but make it {self._value()}.", "if it costs nothing.", "but when will that be?"]
        return _plain(self.random.choice([*(f"Yes, {one}" for one in endings), "Yes?", "> Yes\nLet me think."]))

    def correction(self):
        forms = ["Sorry, I meant {}.", "No, {} instead.", "Actually, make it {}.", "Not {}."]
        return "corrects", [(self.random.choice(forms).format(self._value()), NOTHING)]

    def out_of_turn(self):
        return _plain(self.random.choice([self._value(), "2", "the first one"]))

    def withdrawal(self):
        return "withdraw", [(self.random.choice(["Never mind.", "Forget it, I changed my mind."]), WITHDRAW)]

    def aside(self):
        return self.random.choice(
            [
                ("nudge", [("Any news?", NOTHING)]),
                ("nudge", [("Hello?", NOTHING)]),
                ("thanks", [("Thank you!", NOTHING)]),
                ("all_well", [("It has arrived, all is well.", NOTHING)]),
                ("automatic", [("Yes.", NOTHING)]),
                ("corrects", [(self.random.choice(["Hold on.", "Wait!"]), NOTHING)]),
                ("repeat", [("Could you repeat that?", NOTHING)]),
                ("person", [("I want to talk to a human.", PERSON)]),
                ("other", [("Can you change my password?", OTHER)]),
                _plain("This is an outrage."),
                _plain("I don't know."),
            ]
        )

    def _wish(self, also):
        choice, name = (
            self.random.choice,
            self.random.choice(["return_items", "cancel_order", "credit"] * 2 + ["status"]),
        )
        fitting = ORDERS if self.random.random() < 0.2 else ORDERS[2:] if name == "cancel_order" else ORDERS[:2]
        order = choice(fitting)
        which = choice([order["id"]] * 6 + ["my order", " and ".join(one["id"] for one in fitting[:2])])
        if name == "return_items":
            item, day = choice(order["lines"])["id"], choice(["", *(f" on {one}" for one in _DAYS * 2)])
            return f"I {also}want to send back the {item} of {which}{day}.", name
        if name == "cancel_order":
            return f"Please {also}cancel {which}{choice(['', ' as it was a mistake', ' as it is late'])}.", name
        if name == "credit":
            return f"I {also}want a credit{choice(['', *(f' of {one}' for one in _AMOUNTS)])} for {which}.", name
        return f"Where is {which}?", "order_status"

    def _order(self):
        return self.random.choice(ORDERS)

    def _value(self):
        choice, order = self.random.choice, self._order()
        return choice([order["id"], f"the {choice(order['lines'])['id']}", choice(_DAYS), choice(_AMOUNTS)])


def _plain(text):
    return "words", [(text, NOTHING)]
