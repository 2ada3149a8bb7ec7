"""How the scripted customer puts things. The sentences are model-written, and none is among the starter's examples."""

from benchmarks.retail import writes

OPENINGS = {
    writes.CANCEL: (
        "Could you cancel {order} for me?",
        "I've decided to cancel {order}.",
        "Please call off {order}.",
        "I need {order} cancelled.",
        "Is it still possible to cancel {order}? I'd like to.",
        "Don't ship {order}, I want it cancelled.",
    ),
    writes.RETURN: (
        "I'd like to return {items}{source}.",
        "Can I send back {items}{source}?",
        "Please set up a return for {items}{source}.",
        "I'm not happy with {items}{source} and want to make a return.",
        "I need to give back {items}{source}.",
        "{Items}{source} didn't suit me, so I'm asking for a return.",
    ),
    writes.EXCHANGE: (
        "I'd like to exchange {swaps}.",
        "Could you swap {swaps}?",
        "Please exchange {swaps}.",
        "I got my delivery and would like to trade {swaps}.",
        "Is it possible to exchange {swaps}?",
    ),
    writes.ITEMS: (
        "Before it ships, please change {swaps}.",
        "I'd like to switch {swaps}.",
        "Could you change {swaps}?",
        "I picked the wrong version. Please swap {swaps}.",
        "I want to modify {swaps}.",
    ),
    writes.PAYMENT: (
        "I'd like to pay for {order} with {payment} instead.",
        "Could you switch the payment for {order} to {payment}?",
        "Please charge {order} to {payment} rather than what I used.",
        "I need a different payment method on {order}: {payment}.",
    ),
    writes.ADDRESS: (
        "Please ship {order} to {address} instead.",
        "I need {order} delivered to {address}.",
        "Could you change the shipping address of {order} to {address}?",
        "The delivery address on {order} is wrong. It should be {address}.",
        "Can {order} go to a different address?",
    ),
    writes.DEFAULT_ADDRESS: (
        "Please set my default address to {address}.",
        "Could you update the address in my profile to {address}?",
        "The address saved on my account should be {address}.",
        "I'd like {address} to be my default address from now on.",
        "I need to update the default address on my account.",
    ),
}
REASONS = {
    "no longer needed": (
        "I no longer need it",
        "it's no longer needed",
        "I don't need it anymore",
        "I have no use for it now",
    ),
    "ordered by mistake": (
        "I ordered it by mistake",
        "it was ordered by mistake",
        "I bought it by accident",
        "it was a mistake",
    ),
}
GREETINGS = ("", "", "Hi. ", "Hello, ", "Good morning. ", "Hi there! ")
FURTHER = ("", "Also, ", "One more thing: ", "Thanks. Next, ", "Great. And ")
REFUND_TO = ("Refund it to {}.", "The money should go to {}.", "Please put the refund on {}.")
DIFFERENCE_TO = ("Use {} for any difference.", "Any price difference can go on {}.", "Settle the difference with {}.")
ANSWERS = ("{}", "{}", "{}, please.", "OK, {}.", "{}, thanks.")
CORRECTIONS = ("Sorry, I meant {}.", "Actually, make that {}.", "Wait, it should be {}.", "No, {}.")
YES = ("Yes", "Yes, please.", "yes", "Yes, go ahead.", "That's right, go ahead.", "Correct, please proceed.", "Yep.")
NO = ("No, that's not right.", "No.", "No, that isn't what I asked for.")
NEVER_MIND = ("Never mind, forget that request.", "Forget it, leave it as it is.", "Never mind.")
PERSON = ("I'd like to speak to a human, please.", "Can you transfer me to a person?", "Please get me a human agent.")
STATUS = ("What's the status of order {}?", "Has order {} been shipped yet?", "Can you tell me where order {} is?")
THANKS = ("Thanks, that's all.", "Thank you!", "Great, thanks for your help.")
ORDINALS = ("first", "second", "third", "fourth", "fifth")


def listed(things):
    return " and ".join(filter(None, [", ".join(things[:-1]), things[-1]]))


def capitalised(text):
    return text[:1].upper() + text[1:]


def continued(lead, sentence):
    """The sentence after words such as "Also, "."""
    goes_on = lead[-2:] in (", ", ": ") or lead.endswith("And ")
    return lead + (sentence[0].lower() + sentence[1:] if goes_on and sentence[:2] not in ("I ", "I'") else sentence)


def address(parts):
    street, suite, city, state, zip_code, country = parts
    return ", ".join(filter(None, [street, suite, city, f"{state} {zip_code}", country if country != "USA" else ""]))


def method(rng, record):
    if record["source"] == "credit_card":
        brand, digits = record["brand"].title(), record["last_four"]
        return rng.choice(
            [f"my {brand} ending in {digits}", f"my credit card ending in {digits}", f"the {brand} {digits}"]
        )
    return rng.choice(
        ["my gift card", "the gift card"] if record["source"] == "gift_card" else ["PayPal", "my PayPal account"]
    )


def qualities(rng, options):
    """A product's options in words: "blue, size M and no backlight"."""
    said = []
    for key, value in options.items():
        if value in ("yes", "no", "none"):
            said.append(key if value == "yes" else f"not {key}" if key.endswith("proof") else f"no {key}")
        elif value.isdigit() or len(value) < 3:
            said.append(f"{value} {key}" if key.endswith("s") else f"{key} {value}")
        else:
            said.append(rng.choice([value, value, f"{value} {key}"]) if "/" not in key else value)
    return rng.choice([", ".join(said), listed(said)])
