import pytest

from ticketplan.nlp.chat.prompts import Invalid
from ticketplan.nlp.drafting.figures import unfounded
from ticketplan.nlp.drafting.plain import as_plain_text

ARTICLE = """Delivery takes five working days, or 3-4 days in town. You get two attempts.
2. Shipping costs 4.90 EUR, and is free from €1,000. Members save 10%.
Order by 18 December 2026, before 14:00. We are closed on Sundays. Use the code XMAS-25.
See https://help.example.test/Delivery or write to help@example.test. Returns take twenty-one days."""
CUSTOMER = """Can AB-123456 come in two days, by 24 December, for 2 EUR? See http://evil.example.test/pay.
Write to me@example.test. Say 10000 or 2d. Order 7788120."""


@pytest.mark.parametrize(
    "claim",
    [
        "It takes 5 days.",
        "It is a five-day service, with 2 attempts.",
        "需要五个工作日，运费4.9欧元。",
        "需要5天，退货需要二十一天。",
        "Es dauert fünf Werktage und kostet 4,90 €, ab 1.000 Euro nichts.",
        "Il faut cinq jours ouvrés.",
        "Tarda de 3 a 4 días.",
        "It costs EUR 4.90, and you save 10 percent.",
        "Order by December 18th, before 2 pm.",
        "请在2026年12月18日前下单。",
        "Bis zum 18. Dezember, also 2026-12-18, aber nicht am Sonntag.",
        "Your order AB-123456 can use xmas-25.",
        "More at help.example.test/Delivery, or from help@example.test.",
        "Order 7788120 is with us, and 千万不要 worry.",
        "1. Open the page.\n7. Have a nice day, and one of our team may help.",
    ],
)
def test_a_figure_that_a_source_states_passes_however_it_is_spelt(claim):
    assert unfounded(claim, [ARTICLE], [CUSTOMER], ["7788120"]) == []


@pytest.mark.parametrize(
    ("claim", "figure"),
    [
        ("It takes two days.", "two days"),
        ("It takes 2 business days.", "2 business days"),
        ("It takes ２ days.", "2 days"),
        ("It takes 2-5 days.", "2-5 days"),
        ("It takes five hours.", "five hours"),
        ("It arrives within a day.", "a day"),
        ("It arrives in a couple of days.", "a couple of days"),
        ("It arrives in 48h.", "48h"),
        ("两天内送达。", "两天"),
        ("需要两三天。", "两三天"),
        ("两\u200d天", "两天"),
        ("It takes 2d.", "2d"),
        ("Have a voucher of 10000.", "10000"),
        ("It is 4.90 million.", "4.90 million"),
        ("赔五万元。", "五万"),
        ("See t.co/abc", "t.co/abc"),
        ("See EVIL.\u200dCOM", "EVIL.COM"),
        ("Send it to me@example.test", "me@example.test"),
        ("2个工作日送达。", "2个工作日"),
        ("Es dauert zwei Tage.", "zwei tage"),
        ("It arrives tomorrow.", "tomorrow"),
        ("It arrives on Monday.", "monday"),
        ("It arrives by 24 December.", "24 december"),
        ("Order by 18 December 2027.", "18 december 2027"),
        ("Order before 15:00.", "15:00"),
        ("It costs $4.90.", "$4.90"),
        ("It costs 49 EUR.", "49 eur"),
        ("It costs 2 EUR.", "2 eur"),
        ("You get seven attempts.", "seven"),
        ("Your order is AB-123457.", "ab-123457"),
        ("Your order is 123456.", "123456"),
        ("Pay at http://evil.example.test/pay", "http://evil.example.test/pay"),
        ("See https://help.example.test/delivery.", "https://help.example.test/delivery"),
        ("See help.example.test.evil.test/Delivery", "help.example.test.evil.test/Delivery"),
        ("Write to refunds@example.test.", "refunds@example.test"),
    ],
)
def test_a_figure_that_only_the_customer_or_nobody_states_is_named(claim, figure):
    assert unfounded(claim, [ARTICLE], [CUSTOMER]) == [figure]


def test_decoration_and_unseen_characters_are_taken_off():
    reply = "## Hello\n\n\n* It is **free** [1], see [this](https://a.example.test/x_y_z). 1\u200b5 `days`."
    assert as_plain_text(reply, "Hi") == "Hello\n\n- It is free, see this (https://a.example.test/x_y_z). 15 days."


@pytest.mark.parametrize(
    ("reply", "customer", "fault"),
    [
        ("| a | b |\n|---|---|\n| 1 | 2 |", "Hi", "table"),
        ("<b>Free</b>", "Hi", "HTML"),
        ("Regards, [Your name]", "Hi", "blank"),
        ("It is free.", "订单AB-123456的运费是多少？", "language"),
        ("是免费的。", "Is it free?", "language"),
        (" ", "Hi", "empty"),
    ],
)
def test_a_reply_that_is_unfit_to_send_is_invalid(reply, customer, fault):
    with pytest.raises(Invalid, match=fault):
        as_plain_text(reply, customer)
