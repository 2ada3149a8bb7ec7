"""The texts are model-written."""

import time
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketplan.text.phrasebook import phrasebook, tokens_of
from ticketplan.text.speech_acts import Act, acts_of, says_yes_to


def texts(lines):
    return [text.strip().replace("//", "\n") for text in lines.replace("\n", "|").split("|") if text.strip()]


HAS = {
    "yes": """Yes|yes please|YES!!!|yesss|Yes, thanks|ok go ahead|that's right|That’s correct, thank you|👍|👍🏽|Yep 😊
        Sure, go ahead and do it|Yes, I confirm.|Confirmed
        Yes, all good
        Sounds good|Yes, that's fine.|ok thanks|Yes, please proceed.
        Yes, that is all correct.|Yes please, thank you very much!|Go ahead, please|comfirm|Yes, go ahead with that
        That's exactly it|Yes, looks good to me|Okay, let's do that|Yes, that's what I want|Correct.|**Yes**|Yes :)
        Great, go ahead|Yes, that's all. Thanks.|Yes that would be great, thanks|Yes, everything is correct
        Hi Anna,//yes please.////Best regards,//Pat Smith//ACME Ltd//+44 20 7946 0000|Yes////Sent from my iPhone
        Yes please.////> Shall we go ahead?|Yes//Thanks//pat|Yes.//-- //Pat, who sells lamps|Yes please. Thanks, Pat
        Yes, please go ahead.////Pat|Yes////On Monday, Shop <a@example.com> wrote://> Shall we?
        Ja|Ja, gerne|ja bitte|Ja, das passt so. Danke!|Einverstanden|Genau, machen Sie das bitte|Ja, das ist richtig
        Sehr geehrte Damen und Herren,//ja, bitte.//Mit freundlichen Grüßen//Jana Vogt|Ja, bitte machen Sie das so
        Sí|si|Sí, por favor|si, adelante|Vale, gracias|De acuerdo|Sí, lo confirmo|¡Claro que sí!|Sí, está bien
        Oui|oui merci|D'accord|Oui, c'est bien ça|Allez-y|Oui, s'il vous plaît|Oui, je confirme|Oui c'est bon
        好的|是的|确认|对，没错|可以，谢谢|好的，麻烦了|嗯嗯|是的，请继续|没问题
        Yes////-----Original Message-----//From: Clinic//Sent: Monday//Subject: x////Cancel it?
        Ja////Von: Praxis//Gesendet: Montag//An: Jo//Betreff: x////Absagen?|Yes//-- //The Acme Team//We sell lamps
        Yes////On Mon, 5 Jan 2026 Support wrote://Cancel it?
        Oui////Le 5 janv. 2026 à 10:02, Support a écrit ://Annuler ?
        Yes//-- //Best regards//Pat""",
    "yes_again": """Yes, cancel it|ok, please refund me|Ja, bitte stornieren|Sí, cancélelo|Oui, annulez|好的，取消吧
        Please book it|Book it|Bitte buchen|Resérvelo|Réservez-le|预约吧""",
    "no": """No|No! Do not.|no thanks|Nope|No, thank you.|nooo|No, that's wrong|Please don't|Not yet|No, that's all
        Nein|Nein danke|Lieber nicht|No, gracias|Mejor no|Non merci|Surtout pas|不|不用了，谢谢|不对|不要""",
    "thanks": """Thanks|thank you so much!!|Thanks, Pat|thx 🙏|Great, thanks for your help|Thanks Anna!|ok thanks
        Thank you for the quick reply. Have a nice day!|That's all, thanks|thnaks|Perfect, thank you.|Thanks//Pat Smith
        Many thanks, this is much appreciated!|No, that's all, thank you|Thanks for sorting that out so quickly
        Vielen Dank!|Danke schön|Super, danke für die schnelle Hilfe|Muchas gracias|Mil gracias por su ayuda
        Merci beaucoup|Merci pour votre aide, bonne journée|谢谢|非常感谢您的帮助|好的，谢谢
        Great, see you on Tuesday!|Super, bis Dienstag|Genial, nos vemos el martes|Parfait, à mardi|好的，周二见""",
    "all_well": """It just arrived, all fine now. Thank you!|problem solved|Never mind, it works now|All good, thanks
        The parcel has arrived, thanks|I found it, thank you|Got it working, thanks!|Everything is fine now
        Hat sich erledigt, danke|Das Paket ist gerade angekommen, alles gut|Es funktioniert wieder
        Ya llegó, todo bien. Gracias|Problema resuelto|Le colis est arrivé, merci|Tout est rentré dans l'ordre
        已经收到了，没问题了，谢谢|问题解决了""",
    "greeting": """Hi|Hello there!|Good morning, can you help me?|help|What can you do?|Hi, I have a question|Hello?
        Hi, I need help with my order|Hi Anna|Hallo|Guten Tag, ich brauche Hilfe|Hola, buenas tardes|¿Me pueden ayudar?
        Bonjour|Bonjour, j'ai une question|你好|在吗？|您好，请问有人吗""",
    "nudge": """Any news?|any update on this??|Hello, still waiting...|???|Hi, just following up|Any updates, please?
        Gibt es schon Neuigkeiten?|Ich warte immer noch|¿Alguna novedad?|Des nouvelles ?|有消息吗？|怎么样了""",
    "repeat": """Sorry, can you repeat that?|say that again please|What?|Pardon?|Wie bitte?|¿Puede repetir?
        Pouvez-vous répéter ?|请再说一遍""",
    "wait": """Give me a minute|Let me check|One moment please|Ok, hang on|Wait|Just a sec...|I'll think about it
        I need to check with my friend first, I'll get back to you|Can you wait until I have talked to my wife?
        Let me check my calendar and get back to you|Einen Moment bitte|Ich muss erst meine Frau fragen, ich melde mich
        Ich schaue kurz nach|Un momento, por favor|Tengo que consultarlo con mi mujer, luego le digo|Un instant svp
        Je dois d'abord vérifier, je reviens vers vous|请稍等|我先和家人商量一下，稍后回复你""",
    "how_next": """What do I need to do?|What are the next steps?|Is that possible?|Please advise
        Can you help with this?
        Was muss ich tun?|¿Qué debo hacer?|Quelle est la marche à suivre ?|我该怎么办？""",
    "person": """I want to talk to a human|agent|HUMAN!!!
        Can I speak to someone? And where is my order?|real person please
        get me a manager|How do I reset my password? I'd rather talk to a real person.|connect me with an agent pls
        I need a representitive|I don't want a bot, I want a person|Could I speak with one of your colleagues?
        Ich möchte mit einem Mitarbeiter sprechen|Bitte verbinden Sie mich mit einem Menschen
        quiero hablar con una persona|Pásame con un agente|Je veux parler à un conseiller|Un humain svp
        转人工|我要找人工客服，订单怎么还没到
        A person please|Eine echte Person bitte|Una persona real|Une vraie personne|Quiero una persona""",
    "withdraw": """never mind|Forget it.|I'll keep it|I don't want the refund any more
        stop|wait, don't|cancel that request
        Actually, I'll keep the kettle after all|nvm|Please don't cancel it|I no longer want to return it
        I changed my mind, I'll keep the lamp.|Forget the return|Vergessen Sie es|Ich behalte es doch
        Ich möchte doch nicht stornieren|Olvídalo|Ya no quiero el reembolso|Me lo quedo|Laissez tomber
        Je ne veux plus de remboursement|Finalement je le garde|算了|不退了|我不想退货了
        I've changed my mind, I want to stay|Can I stay after all?|Bitte doch nicht kündigen|Ich möchte doch bleiben
        Al final me quedo|Finalement je reste|我不想退订了""",
    "cannot_answer": """I can't find the number|I don't know|no idea
        I don't have the order number|not sure|dont remember
        Weiß ich nicht|Ich finde die Bestellnummer nicht|No lo sé|no encuentro el numero
        Je ne sais pas|不知道|找不到订单号
        none of those|Neither|I can't take a photo|Weiß ich noch nicht|Keins davon|Ich kann kein Foto machen
        Ninguno de los dos|No puedo hacer una foto|Aucun des deux|Je ne peux pas prendre de photo|都不是|没法拍照""",
    "corrects": """actually the blue one|sorry, I meant AB-2|the lamp instead|wrong order|no, the kettle|Nein, die Lampe
        Ich meinte die blaue|No, la azul|Perdón, me equivoqué|En fait, la bleue|不对，是蓝色的|我说错了""",
    "adds": "also the lamp|the lamp too|the kettle as well|auch die Lampe|también la lámpara|la lampe aussi|还有台灯",
    "other": "my other parcel|another order|a different one|das andere Paket|el otro pedido|l'autre colis|另一个订单",
    "only": "only the lamp|just the kettle|nur die Lampe|solo la lámpara|seulement la lampe|只退台灯",
    "refers_back": "Where is it?|cancel that order|the same|Wo ist es?|cancele ese pedido|cette commande|这个订单",
    "asks": """where is my order|I'd like a refund|Cancel AB-1|Is it in stock?|please send the invoice|Wo ist mein Paket
        Ich möchte stornieren|quiero un reembolso|Je voudrais un remboursement|我要退货|发货了吗""",
    "affirms": "yes it's unopened|Yes, but only the lamp|Ja, ist noch zu|Sí, sin abrir|Oui, il est neuf|是的，没拆",
    "denies": "no, I opened it|Not really|Nein, schon offen|No, lo abrí|Non, je l'ai ouvert|没有，拆了|No it isn't",
    "negates": """I don't need to change my password|I don't want a refund
        Ich möchte keine Erstattung|No quiero cancelar
        Je ne veux pas de remboursement|我不想退货""",
    "picks": """I'd like the black, wireless one|Ich nehme die blaue|Je prends le rouge|我选蓝色的
        one person|eine Person|para una persona|pour une seule personne|一个人""",
    "repayment": "Refund to my gift card|and get my money back|Das Geld bitte auf mein Konto|退款到我的银行卡",
}
LACKS = {
    "yes": """Yes, but only the lamp|yes if it is free|yes?|ok?|¿Sí?|"yes"|> yes|yes and also cancel AB-2|not sure|maybe
        yeah right|sure 🙄|Yes /s|ok...|yes no|Yes. Wait.|Yes, cancel it
        Yes, the other one|Yes, 2|I said yes to the lamp
        yes, tomorrow|Don't go ahead|not ok|That's not right|Yes please//PS: only the lamp|Yes//Thanks//But not the lamp
        Yes thanks, PayPal|Yes.//Thanks,//Pat//Only the lamp though|Yes//Regards//Pat//Refund 20 EUR|I'm fine, thanks
        Hi Stop, yes|Yes////Blue|Yes////Not Now|Yes////Kettle Only|yes and|thanks|Great|Oh great|ok ok ok ok ok whatever
        I am out of the office|Yes 👎|yes :(|Is that correct|Do I confirm|Yes - no|Yes, I do not|Sure, sure...|ok bye
        All good|ok, all good
        Yes//Lamp|Yes//- Lamp|Dear me, no|Hi cancel everything, ok|yes and then|Yes (not)|Hello Wrong Order, yes
        Ja, aber nur die Lampe|Ja, wenn es nichts kostet|Jein|ja ja|Nicht richtig|Sí, pero mañana|si es gratis|jaja
        Si puede|Oui, mais pas la lampe|Oui si c'est gratuit|Pas d'accord
        好的，但是只退台灯|可以吗|不好|是吗|不可以|好不好
        对不对|好贵|行吗|你好|好的//谢谢//改地址
        Yes//-- //but not before Friday|Ja//-- //Aber erst am Freitag|Yes//-- //Pat//PS: only the lamp
        好的//-- //但是要周五
        Yes, see below////From: Shop//Sent: Monday//Subject: x////Cancel it? NOT THIS ONE|Yes, see you on Tuesday
        Yes//On 3 May 2026 your colleague wrote://it is free""",
    "no": """No, the other one|no idea|No hablo inglés|no problem|No?|I have no order
        Nein, die Lampe|不知道|不是这个是那个""",
    "thanks": """Thanks. The lamp is broken.|thanks for nothing|Thanks, but where is my refund?|no thanks|Yes, thanks
        Thanks a lot 🙄|Thanks, Broken Again|Thanks//Still waiting|Thanks//Lamp Broken|thanks?|Thanks, I want a refund
        Thanks,//Pat//PS the lamp is broken|Danke, aber es fehlt etwas|Danke für nichts|Gracias por nada|Merci pour rien
        Merci de me rembourser|谢谢，但是还没收到|Thanks//AB-201100|Please refund it.//Thanks,//Pat|Danke//Rückgabe""",
    "all_well": """It arrived broken|It just arrived|Is it fixed?|Nothing is fine
        It is not solved|All good except the lamp
        It works now but it is slow|Nichts ist gut|No funciona|Ça ne marche pas|问题没解决|解决了吗""",
    "greeting": """Hi, where is my order?|Hello, refund|help me cancel|Hallo, Paket fehlt|你好，我要退货
        Hi Refund Please|📦|你好退货""",
    "wait": """Wait, don't|Wait, the other one|I had to wait a day|Let me check out with PayPal|2 days|10 minutes
        Yes. Wait.|Let me know|Un momento, es la azul|等了三天|I need to talk to your manager""",
    "nudge": "Any news on a refund for AB-2?|I am still waiting for my parcel",
    "person": """a person told me|no need for an agent|I spoke to an agent yesterday|I don't want to talk to a human
        The delivery person was rude|It is for another person|I need a personal loan|I need a travel agent invoice
        I was talking to a colleague about it|Ein Mitarbeiter sagte mir das|No necesito hablar con un agente
        At what age can a person open an account?|I tried calling to talk to a person|I was transferred to someone else
        Un conseiller m'a dit ça|不用转人工|客服说可以退|I need a manager account|Can I transfer it to someone?
        eine Person|Una persona, por favor|une personne|pour une seule personne|for one person|一个人""",
    "withdraw": """cancel my order|Don't forget it|It won't stop beeping|Stop sending me emails|I don't need it any more
        I don't want the order any more|I keep getting errors|Please stop my order
        I'll keep the lamp and return the kettle
        Bitte stornieren Sie die Bestellung|Cancele mi pedido|Ya no lo necesito|Annulez ma commande|取消订单|不需要了
        I no longer need the kettle|Just leave it at the door|运费算了两次
        I want to stay two nights|I changed my mind|Ich möchte zwei Nächte bleiben|Me quedo con la azul""",
    "cannot_answer": """I can't find my parcel|I know the number
        I don't know why it is late, please refund it|Yes, I lost it
        None|Neither the lamp nor the kettle works""",
    "adds": "It is too small|Also ich möchte das nicht",
    "asks": "It was a present|The lamp is broken.|Yes please|AB-201100|Es war ein Geschenk|这是礼物",
    "affirms": "absolutely not|si es gratis lo quiero|Correct the address|no",
    "denies": "no idea|No hablo inglés|no problem|yes",
    "negates": "I don't want to wait any longer|I don't want your newsletter|I don't want this order",
}


@pytest.mark.parametrize("act", HAS)
def test_an_act_is_found_in_its_wordings(act):
    assert [text for text in texts(HAS[act]) if act not in acts_of(text)] == []


@pytest.mark.parametrize("act", LACKS)
def test_an_act_is_not_found_in_what_only_resembles_it(act):
    assert [text for text in texts(LACKS[act]) if act in acts_of(text)] == []


def test_every_act_has_phrases_and_every_kind_of_phrase_is_an_act():
    assert set(HAS) == set(get_args(Act))
    every = tokens_of(" . ".join(text for lines in (*HAS.values(), *LACKS.values()) for text in texts(lines)))
    assert {match.kind.removeprefix("not_") for match in phrasebook().anywhere.find(every)} <= set(HAS)


@pytest.mark.parametrize(
    ("text", "wish", "is_yes"),
    [
        ("Yes, cancel it", "cancel_order", True),
        ("Yes, please go ahead with the return. Thanks!", "r1 send back items of an order", True),
        ("Ja, bitte erstatten", "refund", True),
        ("Yes, cancel it", "return_items when it is too late to cancel", False),
        ("Yes, cancel it", "pay_bill", False),
        ("Yes, cancel it and refund me", "cancel_order", False),
        ("Yes, cancel the return", "cancel_order", False),
        ("Yes, cancel the other order", "cancel_order", False),
        ("Yes, cancel it tomorrow", "cancel_order", False),
        ("Yes, cancel it if it is free", "cancel_order", False),
        ("Yes, cancel it?", "cancel_order", False),
        ("Yes, cancel the order", "cancel_order", True),
        ("Yes, change the address", "change_items", False),
        ("Yes, refund 20", "refund", False),
        ("Cancel it", "cancel_order", False),
        ("Bitte stornieren", "cancel_order", False),
        ("Please book it", "book_class", True),
        ("Book it", "cancel_booking", False),
        ("Book it tomorrow", "book_class", False),
        ("I want to book", "book_class", False),
    ],
)
def test_a_yes_may_say_the_same_wish_again_and_nothing_more(text, wish, is_yes):
    assert says_yes_to(text, wish) is is_yes


def test_an_empty_message_only_greets():
    assert acts_of("") == acts_of(" \n") == {"greeting"}


@given(
    st.sampled_from(texts(HAS["yes"])), st.sampled_from(["but", "not", "if", "aber", "sauf", "pero", "但是", "7", "?"])
)
def test_one_word_of_reserve_spoils_any_yes(yes, reserve):
    first, *rest = yes.split("\n")
    assert "yes" not in acts_of("\n".join([f"{first} {reserve}", *rest]))


@given(st.text())
def test_no_text_is_both_a_yes_and_a_no(text):
    assert not {"yes", "no"} <= acts_of(text)


@pytest.mark.parametrize(
    "piece", ["yes ", "a", " ", "\n", "1", "thanks,\n", "> x wrote:\n", "好", "hi ", ". ", "I want the "]
)
def test_the_longest_text_takes_little_time(piece):
    acts_of("")
    started = time.process_time()
    acts_of(piece * (100_000 // len(piece)) + "x")
    assert time.process_time() - started < 2
