"""Options that are names, days and times, which people say with no article. The texts are model-written."""

import pytest

from ticketplan.text.choices import Choice, Option, choose, parts_about


def listed(*labels):
    return [Option("", label) for label in labels]


CLASSES = listed("Pilates, Monday 18:00", "Zumba, Tuesday 19:00", "Spinning, Thursday 07:30")
LINES = listed("Anna", "Ben", "Carla")
DRUGS = listed("metformin", "ramipril", "salbutamol")
SLOTS = listed("09:00", "10:30", "14:00", "15:00")
VISITS = listed("Dr Patel, January 14, 2026", "Dr Novak, February 1, 2026")
BOOKING = "cancel a class booking. Which booking? Welche Buchung? ¿Qué reserva? Quelle réservation ? 哪个预约"
RENEWAL = "renew a prescription. Which medicines?"


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize(
    ("text", "picked"),
    [
        ("Cancel my Zumba and Pilates bookings", (1, 0)),
        ("Book spinning for 2 and Pilates for 3", (2, 0)),
        ("Pilates, Zumba and Spinning", (0, 1, 2)),
        ("Monday and Thursday", (0, 2)),
        ("Bitte Zumba und Pilates stornieren", (1, 0)),
        ("Zumba y Pilates", (1, 0)),
        ("Zumba et Pilates", (1, 0)),
        ("取消Zumba和Pilates", (1, 0)),
        ("Cancel all my bookings", (0, 1, 2)),
        ("Alle meine Buchungen stornieren", (0, 1, 2)),
        ("Cancele todas mis reservas", (0, 1, 2)),
        ("Annulez toutes mes réservations", (0, 1, 2)),
        ("取消我所有的预约", (0, 1, 2)),
        ("all my bookings except Zumba", (0, 2)),
        ("Zumba or Pilates", ()),
    ],
)
def test_several_things_are_picked_by_their_names(text, picked, asked):
    assert choose(text, CLASSES, asked=asked, many=False, generic=BOOKING).picked == picked


@pytest.mark.parametrize(
    "text", ["not Pilates", "Keep the Pilates one", "nicht Pilates", "Pilates no", "pas Pilates", "不是Pilates"]
)
def test_to_deny_one_of_two_picks_the_other(text):
    assert choose(text, CLASSES[:2], asked=True, many=False, generic=BOOKING) == Choice((1,), denied=(0,))
    assert choose(f"{text}. Mine is missing", CLASSES[:2], asked=True, many=False) == Choice(denied=(0,))


def test_to_keep_one_picks_the_other_only_where_that_is_to_go():
    assert choose("keep 9:00", SLOTS[:2], asked=True, many=False, generic="change an appointment").picked == ()


def test_all_the_items_are_not_all_the_orders():
    orders = listed("Kettle, Lamp", "Chair")
    assert choose("Return all my items", orders, asked=False, many=False, generic="return items").picked == ()


@pytest.mark.parametrize(
    "text",
    [
        "Switch Anna to the Unlimited plan and Ben to Basic",
        "Bitte wechseln Sie Anna auf den Tarif Unlimited und Ben auf Basic",
        "Cambie a Anna a la tarifa Unlimited y a Ben a Basic",
        "Changez Anna pour le forfait Unlimited et Ben pour Basic",
    ],
)
def test_each_name_may_have_a_change_of_its_own(text):
    assert choose(text, LINES, asked=False, many=True).picked == (0, 1)
    plans = listed("Basic", "Unlimited")
    parts = parts_about(text, LINES[:2])
    assert [choose(part, plans, asked=False, many=False).picked for part in parts] == [(1,), (0,)]


@pytest.mark.parametrize(
    "text",
    [
        "I no longer take ramipril.",
        "I don't take ramipril any more",
        "I don't need ramipril anymore",
        "I have stopped taking ramipril",
        "I stopped ramipril",
        "Ich nehme Ramipril nicht mehr",
        "Ich nehme kein Ramipril mehr",
        "Ramipril habe ich abgesetzt",
        "Ya no tomo ramipril",
        "Dejé de tomar ramipril",
        "Je ne prends plus de ramipril",
        "J'ai arrêté le ramipril",
        "我不再吃ramipril",
        "ramipril我不吃了",
    ],
)
def test_what_is_given_up_is_denied(text):
    assert choose(text, DRUGS, asked=False, many=True, generic=RENEWAL) == Choice(denied=(1,))


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("I need metformin as I no longer take ramipril", Choice((0,), denied=(1,))),
        ("I no longer take ramipril and need metformin", Choice((0,), denied=(1,))),
        ("I no longer take ramipril or metformin", Choice(denied=(1, 0))),
        ("I have no more ramipril", Choice((1,))),
        ("Ich habe kein Ramipril mehr", Choice((1,))),
        ("A prescription for ibuprofen and metformin", Choice((0,), unknown=True)),
        ("metformin and ibuprofen please", Choice((0,), unknown=True)),
        ("metformin and thanks", Choice((0,))),
    ],
)
def test_the_rest_of_a_list_of_names_is_read_for_itself(text, choice):
    assert choose(text, DRUGS, asked=False, many=True, generic=RENEWAL) == choice


def test_what_is_given_up_is_the_very_thing_to_cancel():
    assert choose("I no longer take Zumba", CLASSES, asked=False, many=False, generic=BOOKING) == Choice((1,))


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize(
    ("text", "picked"),
    [
        *[(text, 1) for text in ("10:30", "Can you move it to 20 January at 10:30?", "10.30", "10h30", "10点半")],
        *[(text, 2) for text in ("2 pm", "2PM please", "14 Uhr", "à 14h", "a las dos de la tarde", "下午两点", "2:00")],
        *[(text, 3) for text in ("at 3", "three o'clock", "um 15 Uhr", "a las 3")],
        *[(text, 0) for text in ("9am", "9:00", "the earliest", "den frühesten", "le plus tôt", "最早的")],
    ],
)
def test_a_time_is_found_however_it_is_written(text, picked, asked):
    assert choose(text, SLOTS, asked=asked, many=False) == Choice((picked,))


@pytest.mark.parametrize(
    ("options", "text", "choice"),
    [
        (SLOTS, "9", Choice((0,))),
        (SLOTS, "3", Choice((2,))),
        (SLOTS, "11:00", Choice(unknown=True)),
        (SLOTS, "9 pm", Choice(unknown=True)),
        (SLOTS, "at 2", Choice((2,))),
        (SLOTS, "at 4", Choice(unknown=True)),
        (SLOTS, "the latest", Choice((3,))),
        (SLOTS, "not 9:00", Choice(between=(1, 2, 3), denied=(0,))),
        (listed("9:00 AM", "2:00 PM"), "14:00", Choice((1,))),
        (CLASSES, "the earliest", Choice()),
        (VISITS, "the 1st", Choice((0,))),
        (VISITS, "the one on the 1st", Choice((1,))),
        (VISITS, "February 1st", Choice((1,))),
    ],
)
def test_a_time_or_a_day_is_told_from_a_place_in_the_list(options, text, choice):
    assert choose(text, options, asked=True, many=False) == choice


@pytest.mark.parametrize(
    ("text", "picked"),
    [
        *[(text, (0,)) for text in ("Cancel my appointment on the 14th", "am 14.", "la del 14", "le 14", "14号的")],
        *[(text, ()) for text in ("the 14th of March", "I have waited 14 days")],
    ],
)
def test_a_day_of_the_month_picks_its_date(text, picked):
    assert choose(text, VISITS, asked=False, many=False, generic="Which appointment?").picked == picked


@pytest.mark.parametrize(
    ("label", "text", "unknown"),
    [
        ("Paris", "Please cancel my trip to Berlin", True),
        ("Paris", "Reise nach Berlin stornieren", True),
        ("Dr Patel", "Cancel my appointment with Dr Smith", True),
        ("Paris", "Move my trip to Monday", False),
        ("Paris", "Hi, my mother is ill so please cancel my trip", False),
    ],
)
def test_another_name_is_no_sole_option(label, text, unknown):
    choice = choose(text, listed(label), asked=False, many=False, generic="trip Reise appointment")
    assert choice == Choice(unknown=unknown)
