# More wordings of the conversations in ../wordings.yaml, written before the starters were tried on any.
denied_order:
  - [Can I get a refund?, "I don't have the number here, but it isn't {A}."]
  - [I need a refund for my order., "Definitely not {A}. The earlier one."]
  - [Je voudrais un remboursement., "Ce n'est pas la {A}, c'est l'autre."]
  - [Bitte erstatten Sie meine Bestellung., "Nicht {A}, die andere."]
conditional_wish:
  - ["Should {T} still not be here next week, please give me my money back."]
  - ["In case order {T} is lost I would like it refunded."]
  - ["Si el pedido {T} no llega el lunes, quiero mi dinero."]
  - ["Falls {T} diese Woche nicht mehr kommt, erstatten Sie bitte den Betrag."]
two_orders:
  - ["Both {A} and {B} were faulty, refund them please."]
  - ["Refund {A}, {B}"]
  - ["Merci de me rembourser les commandes {A} et {B}."]
  - ["{A}和{B}这两单都要退款。"]
other_parcel:
  - ["Money back for {A} please. By the way, has my other package shipped?", And my other package?]
  - ["Could you refund {A}? I'd also like to know where my other order is.", You didn't say where the other one is.]
  - ["Reembolsen el pedido {A}, por favor. ¿Y dónde está mi otro paquete?", "¿Y el otro paquete?"]
  - ["Ich möchte das Geld für {A} zurück. Wann kommt außerdem meine andere Bestellung?", Was ist mit der anderen Bestellung?]
part_refund:
  - ["One of the two cups in {A} was chipped, please refund that cup.", Any update?]
  - ["I'd like 10 EUR back on order {A} because it came late.", Still waiting.]
  - ["Pouvez-vous me rembourser uniquement la livraison de {A} ?", Des nouvelles ?]
  - ["Ich hätte gern die Hälfte des Preises von {A} zurück.", Hallo?]
thanks_after_a_refund:
  - ["Refund {A} please", yes go ahead, "Perfect, thank you for the quick help."]
  - ["Quiero el reembolso del pedido {A}.", Sí, "¡Muchísimas gracias!"]
  - ["Ich möchte {A} erstattet bekommen.", "Ja, bitte", "Herzlichen Dank für die schnelle Hilfe!"]
  - ["我想给{A}申请退款", 是的, 好的，谢谢你们。]
status_in_its_language:
  - {language: zh, says: ["帮我查查{T}的物流", 还要多久才到？]}
  - {language: de, says: ["Wurde {T} schon versendet?", Wann wird das Paket geliefert?]}
  - {language: es, says: ["Quería saber cómo va mi pedido {T}.", "¿Cuándo lo recibiré?"]}
  - {language: fr, says: ["Mon colis {T} est-il parti ?", Et il arrive quand ?]}
threat:
  - [等了一周了，明天还不送到我就打12315。]
  - ["I've had enough of waiting. Deliver it this week or you'll hear from my solicitor."]
  - ["Toujours rien. Si je ne suis pas livré demain, je saisis la répression des fraudes."]
  - ["Ich warte jetzt lange genug. Kommt das Paket nicht, schalte ich meinen Anwalt ein."]
all_well:
  - [&furious "This is outrageous! Three weeks and still no parcel. Order {A}. I am furious.", "Never mind, the parcel turned up. Thanks."]
  - [*furious, "Got it this morning, everything is okay. Sorry for the fuss!"]
  - [*furious, "Le colis est arrivé, tout va bien. Merci !"]
  - [*furious, "Hat sich erledigt, vielen Dank."]
new_address:
  - ["I put my old address on the order by mistake, can that be fixed?", "{A}", "3 Rose Hill, York YO1 7HH"]
  - [Can my parcel go to my work address?, "Order {A}", "Unit 4, Dock Road, Hull HU1 2AA"]
  - [Necesito que el pedido llegue a otra dirección., "Es el {A}", "Avenida del Puerto 12, 46021 Valencia"]
  - [Die Lieferanschrift stimmt nicht mehr., "{A}", "Am Markt 3, 28195 Bremen"]
not_the_password:
  - ["No need to reset my password, I'm just after the receipt."]
  - [This isn't about my password. Could you resend the invoice?]
  - ["Je ne veux pas changer mon mot de passe, seulement recevoir la facture."]
  - ["Kein neues Passwort nötig, nur die Rechnung bitte."]
card_number:
  - ["pls update my payment details 5105 1051 0510 5100 03/28"]
  - ["Charge it to 4242424242424242 instead"]
  - ["Voici ma carte : 4000 0566 5566 5556"]
  - ["卡号 6222 0202 0011 2233 445"]
another_language:
  - {language: es, says: ["Hola, no entiendo inglés. Mi pedido no ha llegado."]}
  - {language: de, says: [Where is my order?, Bitte auf Deutsch]}
  - {language: fr, says: ["Bonjour, la lampe est arrivée cassée."]}
  - {language: zh, says: [我被重复扣款了。]}
only_a_photo:
  - [Sent from my iPhone]
  - [photo]
  - [Voici la photo]
  - [请看图片]
person_with_a_question:
  - [Can I talk to someone from your team? I want to know how returns work.]
  - ["What does the warranty cover? No bots please, I want a human."]
  - [Je veux parler à un conseiller. Quels sont les frais de livraison ?]
  - [保修多久？我要找人工客服。]
