import random
import time

import pytest

from ticketplan.text.choices import Choice, Option, choose, parts_about


def listed(*labels):
    return [Option("", label) for label in labels]


ORDERS = [
    Option("#W1001", "#W1001, Mechanical Keyboard, Desk Lamp"),
    Option("#W1002", "#W1002, Electric Kettle, Desk Lamp"),
    Option("#W1003", "#W1003, Wireless Headphones, Electric Kettle"),
]
CODES = [Option("AB-1", "AB-1, kettle"), Option("AB-2", "AB-2, lamp"), Option("AB-12", "AB-12, chair")]
ITEMS = listed("Mechanical Keyboard (linear, RGB, full size)", "Headphones (black, wireless)", "Desk Lamp (blue, USB)")
SHIRTS = listed("blue, M, cotton", "blue, XL, cotton", "red, XXL, polyester", "blue, M, polyester", "red, XL, cotton")
KETTLES = listed("glass, 2 liters", "steel, 1 liter", "steel, 1.5 liters")
KEYED = listed(
    "switch type: clicky, backlight: RGB, size: 80%",
    "switch type: clicky, backlight: none, size: 80%",
    "switch type: linear, backlight: white, size: full size",
)
GLASSES = listed("frame color: black, lens color: brown", "frame color: brown, lens color: black")
BOOTS = listed("size: 8, waterproof: yes", "size: 8, waterproof: no", "size: 10, waterproof: yes")
PAYMENTS = [
    Option("paypal_57", "PayPal"),
    Option("card_78", "Visa card ending in 9212"),
    Option("gift_11", "gift card"),
]
TWINS = listed("Kettle (red)", "Kettle (red)", "Lamp (white)")
GERMAN = listed("Wasserkocher (blau)", "Schreibtischlampe (weiß)", "Bürostuhl (grün)")
SPANISH = listed("Lámpara de mesa", "Hervidor eléctrico", "Camiseta roja")
FRENCH = listed("Bouilloire électrique", "Lampe de bureau", "Écharpe bleue")
CHINESE = listed("电热水壶（蓝色）", "台灯（白色）", "机械键盘（黑色）")
GENERIC = "send back or cancel items of an order. Which items would you like to return?"


def read(text, options, asked=True, many=False):
    return choose(text, options, asked=asked, many=many, generic=GENERIC)


@pytest.mark.parametrize(
    ("options", "text", "picked"),
    [
        *[(ITEMS, text, [1]) for text in ("2", "2.", "#2", "no. 2", "number two", "two", "I'll take 2, please", "2nd")],
        *[
            (ITEMS, text, [1])
            for text in ("the second", "die zweite", "el segundo", "le deuxième", "第二个", "２", "第2个")
        ],
        *[(ITEMS, text, [2]) for text in ("the last one", "der letzte", "la última", "le dernier", "最后一个")],
        *[(ITEMS, text, [2]) for text in ("the blue one", "LAMPS", "die blaue", "蓝色的", "No, the lamp")],
        (ITEMS, "the second to last", [1]),
        (ITEMS, "the keybaord", [0]),
        (ITEMS, "head phones", [1]),
        (ITEMS, "3 and 1", [2, 0]),
        (ITEMS, "1,3", [0, 2]),
        (ITEMS, "1-3", [0, 1, 2]),
        (ITEMS, "the first two", [0, 1]),
        (ITEMS, "the lamp, I bought it last week", [2]),
        (ITEMS, "the lamp does not work", [2]),
        *[(CODES, text, [0]) for text in ("ab-1", "AB1", "it is ab 1.", "订单AB-1")],
        (CODES, "AB-12", [2]),
        (CODES, "orders AB-2 and AB-1", [1, 0]),
        (ORDERS, "w1002", [1]),
        (ORDERS, "1003", [2]),
        (ORDERS, "the kettle and the lamp", [1]),
        (ORDERS, "#W1001 and the one with the headphones", [0, 2]),
        (ORDERS[:2], "both", [0, 1]),
        (ORDERS[:2], "les deux", [0, 1]),
        (ORDERS[:2], "两个都要", [0, 1]),
        (SHIRTS, "blue, size M, cotton", [0]),
        (SHIRTS, "medium and polyester", [3]),
        (SHIRTS, "red in XL", [4]),
        (SHIRTS, "I'm after the XXL", [2]),
        (KETTLES, "2 liters", [0]),
        (KETTLES, "1.5L", [2]),
        (KETTLES, "2", [1]),
        (KEYED, "clicky with no backlight", [1]),
        (KEYED, "clicky, backlight none, 80%", [1]),
        (KEYED, "without a backlight", [1]),
        (KEYED, "RGB backlight", [0]),
        (GLASSES, "brown frame and black lenses", [1]),
        (GLASSES, "frame color black, lens color brown", [0]),
        (BOOTS, "size 8, waterproof", [0]),
        (BOOTS, "size 8, not waterproof", [1]),
        (BOOTS, "10", [2]),
        (listed("gold", "rose gold"), "gold", [0]),
        (listed("gold", "rose gold"), "rose gold", [1]),
        (listed("polarized", "non-polarized"), "non-polarized", [1]),
        (listed("polarized", "non-polarized"), "polarized", [0]),
        (listed("in-ear", "on-ear", "over-ear"), "on-ear", [1]),
        (listed("Brand A", "Brand B"), "brand A", [0]),
        (listed("Desk Lamp", "Desk"), "the desk", [1]),
        (listed("size A4", "size A5"), "A5", [1]),
        (listed("size: S, airflow: medium", "size: M, airflow: low"), "size S", [0]),
        (listed("Visa 7159", "gift card"), "my credit card ending in 7159", [0]),
        (PAYMENTS, "the card ending in 9212", [1]),
        (PAYMENTS, "my gift card", [2]),
        (TWINS, "the second kettle", [1]),
        (TWINS, "both kettles", [0, 1]),
        (GERMAN, "die Lampe", [1]),
        (GERMAN, "den grünen Burostuhl", [2]),
        (SPANISH, "las lamparas", [0]),
        (FRENCH, "l'écharpe", [2]),
        (CHINESE, "水壶", [0]),
        (CHINESE, "我要第一个和第三个", [0, 2]),
        (CHINESE, "蓝的", [0]),
        (ITEMS, "all 3", [0, 1, 2]),
        (listed("iPhone 15", "iPhone 15 Pro"), "the pro", [1]),
        (listed("LH 400 to Rome", "LH 401 to Oslo"), "lh401", [1]),
        ([Option("A-100", "Kettle"), Option("A-200", "Lamp")], "200", [1]),
        (CHINESE, "黑色的那个", [2]),
    ],
)
def test_an_answer_picks_by_number_ordinal_id_or_words(options, text, picked):
    assert read(text, options) == Choice(picked=tuple(picked))


@pytest.mark.parametrize(
    ("options", "many", "text", "picked"),
    [
        (ORDERS, False, "exchange the keyboard from order #W1001 for a black one with clicky switches", [0]),
        (ORDERS, False, "exchange the keyboard for a wireless one", [0]),
        (ORDERS, False, "Cancel #W1001, the kettle I have is enough", [0]),
        (ORDERS, False, "the lamp from #W1001 and the kettle from #W1003", [0, 2]),
        (ORDERS, False, "return everything in #W1002 but the lamp", [1]),
        (ITEMS, True, "exchange the keyboard from order #W1 for a black one with clicky switches", [0]),
        (ITEMS, True, "swap the keyboard for a clicky one, wireless, and the lamp for a black one", [0, 2]),
        (ITEMS, True, "I want to return the lamp and the headphones. Refund to my PayPal.", [2, 1]),
        (ITEMS, True, "I no longer need the lamp", [2]),
        (ITEMS, True, "I don't want the lamp anymore", [2]),
        (ITEMS, True, "I did not order the lamp", [2]),
        (ITEMS, True, "I want to send the blue one back", [2]),
        (ITEMS, True, "The lamp is no good at all", [2]),
        (ITEMS, True, "I want to return everything", [0, 1, 2]),
        (ITEMS, True, "take back the whole order", [0, 1, 2]),
        (ITEMS, True, "return all items", [0, 1, 2]),
        (ITEMS, True, "return the keyboard (linear and wireless) and the lamp", [0, 2]),
        (PAYMENTS, False, "swap the camera for one with an SD card", []),
        (SHIRTS, False, "exchange the blue shirt for another", []),
        (CODES, False, "Please refund AB-1. Sorry, I meant AB-2", [1]),
        (CODES, False, "I can't cancel AB-1", [0]),
        (ITEMS, True, "return the keyboard, no wait, the lamp", [2]),
        (listed("no longer needed", "ordered by mistake"), False, "Cancel it, I ordered it by mistake", [1]),
        (CODES, False, "The address on AB-1 is wrong", [0]),
        (ORDERS, False, "The headphones broke. Also, take back the lamp from #W1001", [2, 0]),
        (ORDERS, False, "the kettle and the lamp from #W1002", [1]),
        (ORDERS, False, "Take back the keyboard. Also, I want to return the headphones", [0, 2]),
        (KEYED, False, "swap the switch (linear) for one with no backlight", [1]),
        (listed("works with: Google Assistant", "works with: Alexa"), False, "swap it for one with Google Home", [0]),
        (ITEMS, True, "The lamp is fine, but the keyboard is broken", [0]),
        (TWINS, True, "return the two kettles", [0, 1]),
        (SHIRTS, False, "exchange my blue cotton shirt for a red one in XXL", [2]),
        (KEYED, False, "change the keyboard to clicky switches, no backlight", [1]),
        (PAYMENTS, False, "change the payment from PayPal to my Visa", [1]),
        (PAYMENTS, False, "Return the lamp and refund it to my gift card", [2]),
        (GERMAN, True, "Ich möchte die Lampe gegen eine blaue tauschen", [1]),
        (SPANISH, True, "Quiero devolver el hervidor y la lámpara", [1, 0]),
        (FRENCH, True, "Je veux échanger la lampe contre une bleue", [1]),
        (CHINESE, True, "我想把台灯换成黑色的", [1]),
        (CHINESE, True, "我要退水壶和键盘", [0, 2]),
    ],
)
def test_a_whole_request_picks_only_what_is_meant_for_this_question(options, many, text, picked):
    choice = read(text, options, asked=False, many=many)
    assert (list(choice.picked), choice.between, choice.unknown) == (picked, (), not picked)


@pytest.mark.parametrize(
    "text",
    [
        "2",
        "the second",
        "I have 2 questions",
        "I want to return an item",
        "both",
        "I would like a black one",
        "yes",
        "",
    ],
)
def test_numbers_and_stray_words_pick_nothing_unasked(text):
    assert read(text, ITEMS, asked=False, many=True) == Choice()


@pytest.mark.parametrize("text", ["wait a second", "2 days ago", "I ordered it last week", "one moment", "not all"])
def test_numbers_that_count_something_else_are_no_places(text):
    assert read(text, ITEMS, many=True) == Choice()


@pytest.mark.parametrize(
    ("options", "text", "between"),
    [
        (ORDERS, "the one with the lamp", [0, 1]),
        (CODES, "AB-1 or AB-2", [0, 1]),
        (ITEMS, "1 or 3", [0, 2]),
        (SHIRTS, "blue cotton", [0, 1]),
        (TWINS, "the kettle", [0, 1]),
        (TWINS[:2], "the red kettle", [0, 1]),
        ([Option("77123", "Kettle")] * 2, "77123", [0, 1]),
        (PAYMENTS, "my card", [1, 2]),
        (listed("size: 2", "size: 1"), "2", [0, 1]),
    ],
)
def test_what_fits_several_options_equally_is_ambiguous(options, text, between):
    assert read(text, options) == Choice(between=tuple(between))


@pytest.mark.parametrize(
    ("options", "text", "picked", "denied"),
    [
        (CODES, "not AB-1", [], [0]),
        (CODES, "AB-2, not AB-1", [1], [0]),
        (CODES, "not AB-1 but AB-2", [1], [0]),
        (CODES, "AB-1 was the wrong order", [], [0]),
        (CODES, "don't cancel AB-1", [], [0]),
        (CODES, "AB-2 instead of AB-1", [1], [0]),
        (CODES, "不是AB-1，是AB-2", [1], [0]),
        (ITEMS, "without the lamp", [], [2]),
        (ITEMS, "all but the lamp", [0, 1], [2]),
        (ITEMS, "everything except the lamp and the keyboard", [1], [2, 0]),
        (ITEMS, "all except 2", [0, 2], [1]),
        (ITEMS, "the keyboard, I will keep the lamp", [0], [2]),
        (GERMAN, "alles außer der Lampe", [0, 2], [1]),
        (GERMAN, "den Wasserkocher, die Lampe nicht", [0], [1]),
        (SPANISH, "todo menos la lámpara", [1, 2], [0]),
        (FRENCH, "tout sauf la lampe", [0, 2], [1]),
        (CHINESE, "除了台灯都退", [0, 2], [1]),
    ],
)
def test_what_is_denied_is_not_picked(options, text, picked, denied):
    assert read(text, options, many=True) == Choice(picked=tuple(picked), denied=tuple(denied))


@pytest.mark.parametrize(
    ("options", "text", "unknown"),
    [
        (CODES[:1], "cancel AB-7", True),
        (CODES[:1], "cancel XY-7", True),
        ([Option("ord_8f3a2b", "Kettle")], "cancel ord_123abc", True),
        (ORDERS[:1], "cancel order #W9999", True),
        (listed("Kettle"), "I want to return the jacket", True),
        (listed("Kettle (blue)"), "I want to return the blue jacket", True),
        (listed("Coffee Table"), "I want to return the coffee maker", True),
        (listed("Wasserkocher"), "Ich möchte die Jacke zurückgeben", True),
        (listed("水壶"), "我要退夹克", True),
        (listed("Kettle"), "I want to return my order", False),
        (listed("Kettle"), "I want my money back, it is the wrong size", False),
        (listed("Kettle"), "Take it back and refund to my PayPal", False),
        (listed("水壶"), "我要退货", False),
    ],
)
def test_a_thing_that_is_no_option_is_noticed(options, text, unknown):
    assert read(text, options, asked=False, many=True) == Choice(unknown=unknown)


def test_a_thing_that_is_no_option_is_noticed_beside_one_that_is():
    assert read("the lamp and the jacket", ITEMS, many=True) == Choice(picked=(2,), unknown=True)


def test_denying_an_item_leaves_its_order_unless_the_order_is_meant():
    assert read("I will keep the keyboard", ORDERS, asked=False) == Choice()
    assert read("not the one with the keyboard", ORDERS, asked=False) == Choice(denied=(0,))


def test_a_count_is_not_taken_for_a_short_id():
    options = [Option("1", "Kettle"), Option("2", "Lamp")]
    assert read("I want to return 2 things", options, asked=False, many=True) == Choice()
    assert read("I want to return item 2", options, asked=False, many=True) == Choice(picked=(1,))


def test_a_number_beyond_the_list_is_unknown():
    assert read("7", ITEMS) == Choice(unknown=True)


@pytest.mark.parametrize(
    ("options", "text", "has", "lacks"),
    [
        (
            ITEMS,
            "Swap the keyboard for a clicky one, 80%, and the lamp for a black one, and refund to my PayPal",
            [["Swap", "clicky", "80%", "PayPal"], [], ["Swap", "black", "PayPal"]],
            [["black"], ["Swap"], ["clicky", "80%"]],
        ),
        (
            ORDERS[:2],
            "Return the keyboard and the lamp from #W1001 and the kettle from #W1002. I ordered them by mistake.",
            [["keyboard", "lamp", "mistake"], ["Return", "kettle", "mistake"]],
            [["kettle"], ["lamp", "keyboard"]],
        ),
        (
            ORDERS[:2],
            "From #W1001 the keyboard and the lamp, from #W1002 the kettle",
            [["keyboard", "lamp"], ["kettle"]],
            [["kettle"], ["lamp"]],
        ),
        (
            CODES[:2],
            "Cancel AB-1. I ordered it by mistake. Cancel AB-2. It is too late.",
            [["mistake"], ["late"]],
            [["late"], ["mistake"]],
        ),
        (CODES[:2], "Cancel AB-1 and AB-2 because they came late", [["late"], ["late"]], [["AB-2"], ["AB-1"]]),
        (ITEMS[:1], "change the keyboard to a clicky one and the thermostat to a white one", [["clicky"]], [["white"]]),
        (CHINESE[:2], "把水壶换成红色的，台灯换成黑色的", [["红色"], ["黑色"]], [["黑色"], ["红色"]]),
    ],
)
def test_each_option_gets_its_own_part_and_what_applies_to_all(options, text, has, lacks):
    for part, wanted, unwanted in zip(parts_about(text, options), has, lacks, strict=True):
        assert [word for word in wanted + unwanted if word in part] == wanted, part


def test_any_jumble_of_words_gives_a_consistent_choice():
    rng = random.Random(1)
    pool = [
        "the",
        "not",
        "but",
        "all",
        "both",
        "or",
        "and",
        ",",
        ".",
        "1",
        "2",
        "0",
        "99",
        "first",
        "last",
        "AB-1",
        "#W1001",
        "kettle",
        "lamp",
        "for",
        "a",
        "第十个",
        "都",
        "除了",
        "l'",
        "n't",
        "(",
        ":",
        "²",
        "½",
        "-",
    ]
    for _ in range(1500):
        text = rng.choice([" ", ""]).join(rng.choices(pool, k=rng.randint(1, 9)))
        options = rng.choice([ORDERS, CODES, TWINS, KEYED, CHINESE, [], listed("")])
        choice = read(text, options, asked=rng.random() < 0.5, many=rng.random() < 0.5)
        every = [*choice.picked, *choice.between, *choice.denied]
        assert len(set(every)) == len(every) and set(every) <= set(range(len(options))), text
        assert len(parts_about(text, options)) == len(options)


@pytest.mark.parametrize("piece", ["the lamp and not the kettle, ", "blue lamp ", "1 ", "AB-", "台灯"])
def test_the_time_grows_no_faster_than_the_text(piece):
    def cost(times):
        start = time.process_time()
        read(piece * times, ITEMS + CODES + CHINESE, many=True)
        parts_about(piece * times, ITEMS + CODES + CHINESE)
        return time.process_time() - start

    assert cost(2000) < 30 * max(cost(200), 0.002)
