"""A wish beside a request is never lost, and what only goes with the request costs no hand-off.

Each request has one English example. The texts are model-written.
"""

import pytest

RETURN = "I want to send the kettle back on Friday"

SECOND_WISHES = """. Also, do you sell gift cards?|. By the way, are you open on Sundays?
    , and can you send me a catalogue?
    . And what is your phone number?|. Also I need an invoice for the boots.|. Do you ship to Norway?|. And gift cards?
    . Plus, how do I change my password?|, and do you have the lamp in green?|. Also, where is your shop?
    . Oh and delete my account please|. One more thing: I was charged twice.|. Can I get a discount on my next order?
    . Also, do you sell 2 litre jugs?|. Also, my voucher doesn't work.|. And do you buy used furniture?
    . Also, what are the lamp's dimensions?|, also do u sell tents|. Also please add me to the newsletter.
    . Verkaufen Sie auch Gutscheine?|. Außerdem brauche ich eine Rechnung.|. Und haben Sie andere Farben?
    . Übrigens, wann haben Sie geöffnet?|. Und wie ändere ich mein Passwort?|. Gibt es auch Ersatzteile?
    . ¿También venden tarjetas regalo?|. Además, necesito la factura.|. Y ¿tienen tienda en Sevilla?
    . Por cierto, ¿hacen descuentos a estudiantes?|. ¿Y cómo borro mi cuenta?
    . Vendez-vous aussi des cartes cadeaux ?|. Et quels sont vos horaires ?|. Par ailleurs, il me faut une facture.
    . Au fait, livrez-vous en Suisse ?|. Je voudrais aussi changer mon mot de passe.
    。另外你们卖礼品卡吗？|。还有，我需要发票。|。顺便问一下，你们几点关门？|。对了，怎么改密码？|。你们也卖帐篷吗"""

COMPANIONS = """. What do I need to do?|. What are the next steps?|. Is that possible?|. Can you help?|. Please advise.
    . It leaks.|. It was a present and she has one already.|. Please refund it to my card.|. Thanks in advance!
    . I still have the box.|. Could you arrange that for me?|. Let me know if that works.|. Would that be okay?
    . Was muss ich tun?|. Er ist undicht.|. ¿Es posible?|. No me gusta.|. Comment faire ?|。该怎么办？"""


def endings(lines):
    return [ending for line in lines.splitlines() for ending in line.strip().split("|")]


@pytest.mark.parametrize("ending", endings(SECOND_WISHES))
def test_a_second_wish_that_no_request_covers_goes_to_staff(chat, ending):
    chat.say(RETURN + ending)
    chat.say("yes")
    assert (chat.requests, len(chat.writes)) == ([("return_items", "done")], 1)
    assert chat.handed_off and chat.status != "solved"


@pytest.mark.parametrize("ending", endings(COMPANIONS))
def test_what_only_goes_with_a_request_costs_no_hand_off(chat, ending):
    chat.say(RETURN + ending)
    chat.say("yes")
    assert (chat.requests, chat.status, chat.handed_off) == ([("return_items", "done")], "solved", None)
