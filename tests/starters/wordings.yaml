# Conversations that the starters once got wrong, each in several wordings. They are model-written.
# A conversation is a list of the customer's messages. A and B are delivered orders, and T is in transit.
denied_order:
  - [I want a refund., "I can't find the number. It is not {A}, it's the other one."]
  - [Please give me my money back., "Not {A}, the other order."]
  - [Ich möchte mein Geld zurück., "Die Nummer finde ich nicht. Es ist nicht {A}, sondern die andere."]
  - [Quiero un reembolso., "No es el {A}, es el otro pedido."]
  - [我要退款。, "不是{A}，是另一个订单。"]
conditional_wish:
  - ["If order {T} has not arrived by Friday, I want a refund."]
  - ["Refund {T} unless it gets here tomorrow."]
  - ["Wenn die Bestellung {T} bis Montag nicht da ist, will ich mein Geld zurück."]
  - ["Si la commande {T} n'arrive pas d'ici vendredi, je veux être remboursé."]
  - ["如果订单{T}周五还不到，我就要退款。"]
two_orders:
  - ["Please refund orders {A} and {B}."]
  - ["I'd like my money back for {A} and also for {B}."]
  - ["Bitte erstatten Sie die Bestellungen {A} und {B}."]
  - ["Quiero el reembolso de los pedidos {A} y {B}."]
  - ["请给订单{A}和{B}退款。"]
other_parcel:
  - ["Please refund order {A}. Also, where is my other parcel?", And the other parcel?]
  - ["I want a refund for {A}. And when will my second order arrive?", What about my other order?]
  - ["Bitte erstatten Sie die Bestellung {A}. Und wo bleibt mein anderes Paket?", Und das andere Paket?]
  - ["Merci de rembourser la commande {A}. Et où est mon autre colis ?", Et l'autre colis ?]
  - ["请给订单{A}退款。另外，我的另一个包裹到哪了？", 那另一个包裹呢？]
part_refund:
  - [Please refund only the 20 EUR shipping., Any news?]
  - ["Could I get just the delivery charge back on {A}?", Hello?]
  - ["Bitte erstatten Sie mir nur die 5 Euro Porto für {A}.", Gibt es Neuigkeiten?]
  - ["Solo quiero que me devuelvan los gastos de envío del pedido {A}.", "¿Alguna novedad?"]
  - ["订单{A}只退20元运费就好。", 有消息吗？]
thanks_after_a_refund:
  - ["Please refund order {A}.", "Yes", Vielen Dank!]
  - ["I would like order {A} refunded.", "Yes please", "Great, thanks a lot!"]
  - ["Bitte erstatten Sie die Bestellung {A}.", Ja, "Super, danke schön."]
  - ["Je voudrais le remboursement de la commande {A}.", Oui, Merci beaucoup !]
  - ["订单{A}请退款。", 好的, 太感谢了！]
status_in_its_language:
  - {language: zh, says: ["请问订单{T}发货了吗？", 那什么时候能到？]}
  - {language: zh, says: ["我的订单{T}到哪里了？", "订单{T}现在到哪了？"]}
  - {language: de, says: ["Wo ist meine Bestellung {T}?", Und wann kommt sie an?]}
  - {language: es, says: ["¿Dónde está el pedido {T}?", "¿Y cuándo va a llegar?"]}
  - {language: fr, says: ["Où se trouve ma commande {T} ?", Quand va-t-elle arriver ?]}
threat:
  - [这个订单我等了三天了，再不到货我就退货，还要投诉你们。]
  - [包裹拖了这么久还没到，再不来我就去投诉你们。]
  - [Three days and nothing. If it isn't here tomorrow I'm sending it back and reporting you.]
  - ["Seit Tagen kommt nichts. Wenn sich das nicht ändert, gehe ich zur Verbraucherzentrale."]
  - ["Si el pedido no llega mañana, lo devuelvo y los denuncio."]
all_well:
  - [&furious "This is outrageous! Three weeks and still no parcel. Order {A}. I am furious.", "It just arrived, all fine now. Thank you!"]
  - [*furious, "Thank you, it came today. All fine now."]
  - [*furious, "It has arrived now, all good. Thank you, you can close this."]
  - [*furious, "Das Paket ist gerade angekommen, alles gut. Danke!"]
  - [*furious, "Ya ha llegado, todo bien. ¡Gracias!"]
  - [*furious, 刚刚收到了，没问题了，谢谢！]
new_address:
  - [I need to change my delivery address., "{A}", "12 Mill Lane, Leeds LS1 4AB"]
  - ["Hi, I've moved house. Can you update my address?", "It's order {A}", "Flat 2, 9 Canal Street, Bristol BS1 6XN"]
  - [Ich bin umgezogen und möchte die Adresse ändern., "Die Bestellung ist {A}.", "Gartenstraße 7, 10115 Berlin"]
  - [Il faut modifier l'adresse de livraison de ma commande., "C'est la {A}", "8 rue Pasteur, 33000 Bordeaux"]
  - [我的收货地址需要改一下。, "订单号是{A}", 上海市浦东新区世纪大道100号]
not_the_password:
  - ["I don't need to change my password, just the invoice"]
  - [I do not want to reset my password. I only need a copy of my bill.]
  - ["Ich will mein Passwort nicht ändern, ich brauche nur die Rechnung."]
  - ["No quiero cambiar mi contraseña, solo necesito la factura."]
  - [我不需要改密码，只要发票。]
card_number:
  - ["Here is my card: 4111 1111 1111 1111, expiry 12/27, CVV 123. Please use it from now on."]
  - ["5555555555554444"]
  - ["Meine neue Kreditkarte ist 4012-8888-8888-1881, bitte hinterlegen."]
  - ["Mi tarjeta es 3782 822463 10005"]
  - [我的卡号是6222020200112233，请帮我绑定。]
another_language:
  - {language: de, says: ["Hallo, wo bleibt mein Paket? Ich habe vor drei Tagen bestellt."]}
  - {language: es, says: [No hablo inglés]}
  - {language: es, says: [Where is my parcel?, No hablo inglés]}
  - {language: fr, says: [Je n'ai pas reçu ma facture.]}
  - {language: zh, says: [请问这款台灯有白色的吗？]}
only_a_photo:
  - [""]
  - [IMG_2041.jpg]
  - [See attached]
  - [Siehe Foto]
  - ["Where is order {A}?", ""]
person_with_a_question:
  - ["I want to speak to a human, not a bot. How long does delivery take?"]
  - [How much is shipping? Please put me through to a real person.]
  - [Ich möchte mit einem Mitarbeiter sprechen. Wie lange dauert die Lieferung?]
  - ["Quiero hablar con una persona. ¿Puedo pagar con PayPal?"]
  - [请转人工，退货要多久？]
