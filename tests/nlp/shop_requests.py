"""A shop's requests with one English example each, and model-written messages that the background does not hold."""

import re

from ticketplan.domain.extraction import NOTHING, OTHER, PERSON, WITHDRAW, Dialogue, Meaning

REQUESTS = {
    name: Meaning(describe=describe, examples=(example,))
    for name, describe, example in [
        ("cancel_order", "cancel an order that has not been shipped", "Cancel my order, please"),
        ("return_items", "send back items of an order", "I want to send the kettle back"),
        ("exchange_items", "exchange delivered items for other variants", "Can I exchange these for another size?"),
        ("change_items", "change items of a pending order", "Please change the colour in my order before it goes out"),
        ("change_order_address", "change where an order is shipped", "Ship my order to another address"),
        ("change_default_address", "change the customer's default address", "Update the address on my account"),
        ("refund", "get the money for an order back", "I would like a refund"),
        ("part_refund", "get a part of the money back", "Refund the shipping costs only"),
        ("order_status", "learn where an order is", "Where is my parcel?"),
    ]
}
REASONS = {
    "no longer needed": Meaning(describe="the customer no longer needs it"),
    "ordered by mistake": Meaning(describe="the customer ordered it by mistake"),
}
SHOP = Dialogue(languages=("en", "de"), requests=REQUESTS, values={"cancel_order.reason": REASONS})

_MESSAGES = {
    "cancel_order": """pls cancel AB-201100|I'd like to cancel the order with the Smart Watch and the Yoga Mat.
        Could you cancel order #W2378156? I don't need it any more.|Scrap my garden hose order
        Hi, I bought an espresso machine by accident. Can you cancel it?|I need to cancel my air purifier
        Bestellung AB-201100 bitte stornieren|Ich würde den Kauf des Staubsaugers gern stornieren.
        quisiera anular el pedido de la bicicleta|Cancelen mi orden por favor
        Pourriez-vous annuler ma commande d'hier ?|j'aimerais annuler la commande du grille-pain
        请取消我昨天下的订单|吸尘器那个订单帮我取消掉""",
    "return_items": """I want to return the Bookshelf and the Jigsaw Puzzle.|can i send back the hiking boots
        The grill is broken. I'd like to return it.|I'd like to return the Action Camera (4K, waterproof, black).
        It was a present, and she hates it. How can I return it?|Please arrange a return of my luggage set
        Ich möchte den Wasserkocher zurücksenden.|Die Hose passt nicht. Kann ich sie zurückgeben?
        Necesito devolver los auriculares|quiero hacer una devolucion del reloj
        J'aimerais vous retourner l'aspirateur.|Je voudrais renvoyer la montre
        耳机我想退货|这双靴子可以退吗""",
    "exchange_items": """I'd like to exchange the Mechanical Keyboard for one with clicky switches and no backlight.
        Can I swap the T-Shirt I got for a purple one in XL?|exchange my skateboard for a 34 inch bamboo one
        The sneakers arrived but they're too tight. I want to exchange them for size 10.
        Please exchange the Smart Thermostat for one that works with Google Assistant.
        Ich würde die Stiefel gern in Größe 43 umtauschen.|Kann ich den Rucksack gegen einen grünen tauschen?
        Recibí la camiseta y quiero cambiarla por una talla L|Je souhaite échanger le pull contre un modèle rouge
        这件衣服能换成大号的吗|我想换货，换个黑色的""",
    "change_items": """I want to change the Office Chair in my pending order to a gray leather one.
        Before it ships, could you make the backpack a large one?|Please modify the Tea Kettle in order #W123 to glass.
        Can you switch the T-shirt in my order to size M? It hasn't been sent yet.
        Ich möchte in meiner Bestellung die Jacke auf Größe L ändern.|Quiero modificar la talla en mi pedido
        Je voudrais modifier la couleur du sac dans ma commande|订单还没发，我想把尺码改成L""",
    "change_order_address": """Please send the order with the tablet to 12 Park Road, Dallas, TX 75201 instead.
        I need to change the delivery address for AB-201100|wrong shipping address on my order, can u fix it
        I'd like to change the address of the order with the Wall Clock.
        Kann ich die Lieferadresse noch ändern?|Bitte liefern Sie die Bestellung an meine Büroadresse.
        Necesito que envíen mi pedido a otra dirección|Pourriez-vous livrer ma commande à une autre adresse ?
        这个订单的收货地址要改一下""",
    "change_default_address": """I've moved. Please update my address on file.|change my default shipping address
        Please make 12 Park Road, Dallas, TX 75201 my default address.|My profile still has my old address, fix it pls
        Bitte die Adresse in meinem Kundenkonto ändern|Quiero actualizar la dirección de mi cuenta
        Je voudrais changer l'adresse enregistrée sur mon compte|请更新我的默认收货地址""",
    "refund": """Please refund order AB-201700.|i want my money back!!|Please refund orders AB-202300 and AB-202301.
        The vase came in pieces. I expect a refund.|Erstatten Sie mir bitte den Kaufpreis.|Ich will mein Geld wieder
        Solicito el reembolso de mi compra|Je demande le remboursement de ma commande|请给订单AB-201700退款""",
    "part_refund": """Please refund only the 20 EUR shipping.|Could I get part of the price back?
        Ich hätte gern die Versandkosten zurück.|Quiero que me devuelvan los gastos de envío
        Pouvez-vous me rembourser une partie du prix ?|请把运费退给我""",
    "order_status": """where's my stuff|Has AB-201100 been dispatched?|When is the bicycle going to be delivered?
        Wo bleibt meine Lieferung?|Wie ist der Status von Bestellung AB-201100?|¿Ya enviaron mi compra?
        Où en est ma livraison ?|请问我的包裹现在在哪里|订单AB-201100是什么状态""",
    OTHER: """Can you send me an invoice for March?|I can't sign in to my account|Do you sell bicycles for children?
        How do I delete my data?|What's your VAT number?|I want to pay with another card|Do you have a shop in Lyon?
        Mein Rabattcode geht nicht|Ich hätte gern eine Rechnung.|¿Cómo cambio mi contraseña?
        Je voudrais me désabonner de vos e-mails|可以开发票吗|The blender makes a burning smell.""",
    NOTHING: """25 EUR|3|the green one|it's AB-201100|221 Baker Street, London NW1 6XE|It was for my mum's birthday
        Water Bottle|the Smart Watch and the Yoga Mat|ordered by mistake|no longer needed|gift card please
        I don't need to change my password|I don't want a refund.|My email is pat@example.org|next Friday
        blue, size M, cotton|the one with clicky switches|The order with the Desk Lamp.|To my Mastercard, please.
        I'd like the black one.|It's the one I ordered in May.|Yes, but only the lamp|Sorry, I meant the kettle.
        die rote|Lindenallee 12, 50667 Köln|Es war für meinen Sohn.|Ich möchte nicht stornieren.|la grande
        Lo compré hace un mes|No quiero cancelar nada|celui de gauche
        C'était pour un anniversaire|红色的|是给妈妈买的""",
    PERSON: """Is there anybody real I could have a word with?|I've had enough of automatic answers, get someone
        Ich will keinen Computer, sondern jemanden vom Team|请帮我接一下你们的员工""",
    WITHDRAW: """You know what, let's just leave it|I think I'll hang on to it after all|Dann lassen wir das lieber
        Mejor no hagan nada""",
}
MESSAGES = [(one.strip(), label) for label, texts in _MESSAGES.items() for one in re.split("[|\n]", texts)]
