# The policy's texts in its other languages. They are model-written, so have a speaker read them before you go live.
# Each entry is found by its English text, and `ticketplan policy check` tells you if that has changed.
- en: cancel an order
  de: eine Bestellung stornieren
  es: cancelar un pedido
  fr: annuler une commande
  zh: 取消订单
- en: We find no order under your address.
  de: Unter Ihrer Adresse finden wir keine Bestellung.
  es: No encontramos ningún pedido con su dirección.
  fr: Nous ne trouvons aucune commande à votre adresse.
  zh: 我们没有找到您的订单。
- en: Which order would you like to cancel?
  de: Welche Bestellung möchten Sie stornieren?
  es: ¿Qué pedido desea cancelar?
  fr: Quelle commande souhaitez-vous annuler ?
  zh: 您想取消哪个订单？
- en: no longer needed
  de: nicht mehr benötigt
  es: ya no lo necesito
  fr: plus besoin
  zh: 不再需要
- en: ordered by mistake
  de: aus Versehen bestellt
  es: pedido por error
  fr: commandé par erreur
  zh: 下错单
- en: Why would you like to cancel order {{ answers.order.id }}?
  de: Warum möchten Sie die Bestellung {{ answers.order.id }} stornieren?
  es: ¿Por qué desea cancelar el pedido {{ answers.order.id }}?
  fr: Pourquoi souhaitez-vous annuler la commande {{ answers.order.id }} ?
  zh: 您为什么想取消订单 {{ answers.order.id }}？
- en: Please write to us from your account, so that we know that it is you.
  de: Bitte schreiben Sie uns aus Ihrem Kundenkonto, damit wir wissen, dass Sie es sind.
  es: Escríbanos desde su cuenta, por favor, para que sepamos que es usted.
  fr: Merci de nous écrire depuis votre compte, afin que nous sachions que c'est bien vous.
  zh: 请登录您的账户后再联系我们，以便核实身份。
- en: Order {{ answers.order.id }} can no longer be cancelled.
  de: Die Bestellung {{ answers.order.id }} kann nicht mehr storniert werden.
  es: El pedido {{ answers.order.id }} ya no se puede cancelar.
  fr: La commande {{ answers.order.id }} ne peut plus être annulée.
  zh: 订单 {{ answers.order.id }} 已无法取消。
- en: >-
    We will cancel order {{ labels.order }}, with the reason "{{ labels.reason }}", and refund what you paid.
    Shall we go ahead?
  de: >-
    Wir stornieren die Bestellung {{ labels.order }} mit dem Grund „{{ labels.reason }}“ und erstatten Ihre Zahlung.
    Sollen wir fortfahren?
  es: >-
    Cancelaremos el pedido {{ labels.order }} con el motivo «{{ labels.reason }}» y le reembolsaremos lo pagado.
    ¿Seguimos adelante?
  fr: >-
    Nous allons annuler la commande {{ labels.order }} pour le motif « {{ labels.reason }} » et vous rembourser.
    Confirmez-vous ?
  zh: 我们将以“{{ labels.reason }}”为由取消订单 {{ labels.order }}，并退还您已付的款项。是否确认？
- en: >-
    Order {{ answers.order.id }} is cancelled. A gift card is refunded at once, and any other payment method within
    5 to 7 business days.
  de: >-
    Die Bestellung {{ answers.order.id }} ist storniert. Auf eine Geschenkkarte erstatten wir sofort, sonst innerhalb
    von 5 bis 7 Werktagen.
  es: >-
    El pedido {{ answers.order.id }} está cancelado. El reembolso a una tarjeta regalo es inmediato; con otros métodos
    tarda de 5 a 7 días hábiles.
  fr: >-
    La commande {{ answers.order.id }} est annulée. Une carte cadeau est remboursée aussitôt, et tout autre moyen de
    paiement sous 5 à 7 jours ouvrés.
  zh: 订单 {{ answers.order.id }} 已取消。礼品卡将立即退款，其他支付方式将在 5 至 7 个工作日内退款。

- en: change the shipping address of an order
  de: die Lieferadresse einer Bestellung ändern
  es: cambiar la dirección de envío de un pedido
  fr: changer l'adresse de livraison d'une commande
  zh: 修改订单的收货地址
- en: Which order should go to another address?
  de: Welche Bestellung soll an eine andere Adresse gehen?
  es: ¿Qué pedido debe ir a otra dirección?
  fr: Quelle commande doit être livrée à une autre adresse ?
  zh: 哪个订单需要改寄到其他地址？
- en: >-
    To which address should order {{ answers.order.id }} go?
    Please write it like this: 12 Oak Street, Apt 3, Salem, OR 97301.
  de: >-
    An welche Adresse soll die Bestellung {{ answers.order.id }} gehen?
    Bitte schreiben Sie sie so: 12 Oak Street, Apt 3, Salem, OR 97301.
  es: >-
    ¿A qué dirección debe ir el pedido {{ answers.order.id }}?
    Escríbala así, por favor: 12 Oak Street, Apt 3, Salem, OR 97301.
  fr: >-
    À quelle adresse faut-il livrer la commande {{ answers.order.id }} ?
    Merci de l'écrire ainsi : 12 Oak Street, Apt 3, Salem, OR 97301.
  zh: 订单 {{ answers.order.id }} 要寄到哪个地址？请按此格式填写：12 Oak Street, Apt 3, Salem, OR 97301。
- en: Order {{ answers.order.id }} can no longer be changed.
  de: Die Bestellung {{ answers.order.id }} kann nicht mehr geändert werden.
  es: El pedido {{ answers.order.id }} ya no se puede modificar.
  fr: La commande {{ answers.order.id }} ne peut plus être modifiée.
  zh: 订单 {{ answers.order.id }} 已无法修改。
- en: We will ship order {{ answers.order.id }} to {{ answers.address }}. Shall we go ahead?
  de: Wir liefern die Bestellung {{ answers.order.id }} an {{ answers.address }}. Sollen wir fortfahren?
  es: Enviaremos el pedido {{ answers.order.id }} a {{ answers.address }}. ¿Seguimos adelante?
  fr: Nous livrerons la commande {{ answers.order.id }} au {{ answers.address }}. Confirmez-vous ?
  zh: 我们将把订单 {{ answers.order.id }} 寄往 {{ answers.address }}。是否确认？
- en: Order {{ answers.order.id }} will go to the new address.
  de: Die Bestellung {{ answers.order.id }} geht an die neue Adresse.
  es: El pedido {{ answers.order.id }} irá a la nueva dirección.
  fr: La commande {{ answers.order.id }} sera livrée à la nouvelle adresse.
  zh: 订单 {{ answers.order.id }} 将寄往新地址。

- en: change the default address of your account
  de: die Standardadresse Ihres Kontos ändern
  es: cambiar la dirección predeterminada de su cuenta
  fr: changer l'adresse par défaut de votre compte
  zh: 修改账户的默认地址
- en: "What is your new default address? Please write it like this: 12 Oak Street, Apt 3, Salem, OR 97301."
  de: "Wie lautet Ihre neue Standardadresse? Bitte schreiben Sie sie so: 12 Oak Street, Apt 3, Salem, OR 97301."
  es: "¿Cuál es su nueva dirección predeterminada? Escríbala así, por favor: 12 Oak Street, Apt 3, Salem, OR 97301."
  fr: "Quelle est votre nouvelle adresse par défaut ? Merci de l'écrire ainsi : 12 Oak Street, Apt 3, Salem, OR 97301."
  zh: 您的新默认地址是什么？请按此格式填写：12 Oak Street, Apt 3, Salem, OR 97301。
- en: We will make {{ answers.address }} your default address. Shall we go ahead?
  de: Wir speichern {{ answers.address }} als Ihre Standardadresse. Sollen wir fortfahren?
  es: Guardaremos {{ answers.address }} como su dirección predeterminada. ¿Seguimos adelante?
  fr: Nous allons enregistrer {{ answers.address }} comme votre adresse par défaut. Confirmez-vous ?
  zh: 我们将把 {{ answers.address }} 设为您的默认地址。是否确认？
- en: Your default address is changed. It applies to the orders that you place from now on.
  de: Ihre Standardadresse ist geändert. Sie gilt für alle künftigen Bestellungen.
  es: Su dirección predeterminada ha cambiado. Se aplica a los pedidos que haga a partir de ahora.
  fr: Votre adresse par défaut est modifiée. Elle vaut pour vos prochaines commandes.
  zh: 您的默认地址已修改，将用于您今后的订单。

- en: pay for an order in another way
  de: eine Bestellung anders bezahlen
  es: pagar un pedido de otra forma
  fr: payer une commande autrement
  zh: 更换订单的支付方式
- en: Which order would you like to pay for in another way?
  de: Welche Bestellung möchten Sie anders bezahlen?
  es: ¿Qué pedido desea pagar de otra forma?
  fr: Quelle commande souhaitez-vous payer autrement ?
  zh: 您想更换哪个订单的支付方式？
- en: "{{ option.name }}"
  de: "{{ option.name | replace('gift card', 'Geschenkkarte') | replace('credit card', 'Kreditkarte') }}"
  es: "{{ option.name | replace('gift card', 'tarjeta regalo') | replace('credit card', 'tarjeta de crédito') }}"
  fr: "{{ option.name | replace('gift card', 'carte cadeau') | replace('credit card', 'carte de crédit') }}"
  zh: "{{ option.name | replace('gift card', '礼品卡') | replace('credit card', '信用卡') }}"
- en: How would you like to pay for order {{ answers.order.id }}?
  de: Wie möchten Sie die Bestellung {{ answers.order.id }} bezahlen?
  es: ¿Cómo desea pagar el pedido {{ answers.order.id }}?
  fr: Comment souhaitez-vous payer la commande {{ answers.order.id }} ?
  zh: 您想用哪种方式支付订单 {{ answers.order.id }}？
- en: Your account has no other payment method.
  de: In Ihrem Konto ist keine andere Zahlungsart hinterlegt.
  es: Su cuenta no tiene otro método de pago.
  fr: Votre compte n'a pas d'autre moyen de paiement.
  zh: 您的账户没有其他支付方式。
- en: The payment method of order {{ answers.order.id }} has been changed before, and cannot be changed again.
  de: Die Zahlungsart der Bestellung {{ answers.order.id }} wurde schon geändert. Ein zweites Mal geht das nicht.
  es: El método de pago del pedido {{ answers.order.id }} ya se cambió y no se puede cambiar de nuevo.
  fr: Le moyen de paiement de la commande {{ answers.order.id }} a déjà été changé et ne peut plus l'être.
  zh: 订单 {{ answers.order.id }} 的支付方式已更换过，无法再次更换。
- en: Your gift card has only {{ answers.payment.balance | money('USD') }} left, which is not enough.
  de: Auf Ihrer Geschenkkarte sind nur noch {{ answers.payment.balance | money('USD') }}. Das reicht nicht.
  es: A su tarjeta regalo solo le quedan {{ answers.payment.balance | money('USD') }}, y no es suficiente.
  fr: Il ne reste que {{ answers.payment.balance | money('USD') }} sur votre carte cadeau, ce qui ne suffit pas.
  zh: 您的礼品卡余额仅为 {{ answers.payment.balance | money('USD') }}，不足以支付。
- en: >-
    We will charge {{ answers.order.payments[0].amount | money('USD') }} for order {{ answers.order.id }} to your
    {{ labels.payment }}, and refund the earlier payment. Shall we go ahead?
  de: >-
    Wir buchen {{ answers.order.payments[0].amount | money('USD') }} für die Bestellung {{ answers.order.id }} über
    {{ labels.payment }} ab und erstatten die frühere Zahlung. Sollen wir fortfahren?
  es: >-
    Cargaremos {{ answers.order.payments[0].amount | money('USD') }} por el pedido {{ answers.order.id }} a su
    {{ labels.payment }} y reembolsaremos el pago anterior. ¿Seguimos adelante?
  fr: >-
    Nous allons débiter {{ answers.order.payments[0].amount | money('USD') }} pour la commande {{ answers.order.id }}
    sur votre {{ labels.payment }} et rembourser le paiement précédent. Confirmez-vous ?
  zh: 我们将从您的{{ labels.payment }}收取订单 {{ answers.order.id }} 的 {{ answers.order.payments[0].amount | money('USD') }}，并退还之前的付款。是否确认？
- en: Order {{ answers.order.id }} is now paid with your {{ labels.payment }}.
  de: Die Bestellung {{ answers.order.id }} ist jetzt über {{ labels.payment }} bezahlt.
  es: El pedido {{ answers.order.id }} queda pagado con su {{ labels.payment }}.
  fr: La commande {{ answers.order.id }} est maintenant payée avec votre {{ labels.payment }}.
  zh: 订单 {{ answers.order.id }} 已改用您的{{ labels.payment }}支付。

- en: return items of an order
  de: Artikel einer Bestellung zurückgeben
  es: devolver artículos de un pedido
  fr: retourner des articles d'une commande
  zh: 退回订单中的商品
- en: From which order would you like to return something?
  de: Aus welcher Bestellung möchten Sie etwas zurückgeben?
  es: ¿De qué pedido desea devolver algo?
  fr: De quelle commande souhaitez-vous retourner un article ?
  zh: 您想退哪个订单的商品？
- en: Which items of order {{ answers.order.id }} would you like to return?
  de: Welche Artikel der Bestellung {{ answers.order.id }} möchten Sie zurückgeben?
  es: ¿Qué artículos del pedido {{ answers.order.id }} desea devolver?
  fr: Quels articles de la commande {{ answers.order.id }} souhaitez-vous retourner ?
  zh: 您想退订单 {{ answers.order.id }} 中的哪些商品？
- en: Where should the refund for your return from order {{ answers.order.id }} go?
  de: Wohin soll die Erstattung für Ihre Rückgabe aus der Bestellung {{ answers.order.id }} gehen?
  es: ¿Adónde enviamos el reembolso de su devolución del pedido {{ answers.order.id }}?
  fr: Où devons-nous rembourser votre retour de la commande {{ answers.order.id }} ?
  zh: 订单 {{ answers.order.id }} 的退款要退到哪里？
- en: >-
    We cannot take items of order {{ answers.order.id }} back. An order must have been delivered, and can have
    one return or exchange.
  de: >-
    Artikel der Bestellung {{ answers.order.id }} können wir nicht zurücknehmen. Eine Bestellung muss geliefert sein
    und kann eine Rückgabe oder einen Umtausch haben.
  es: >-
    No podemos aceptar devoluciones del pedido {{ answers.order.id }}. El pedido debe estar entregado y admite una
    sola devolución o cambio.
  fr: >-
    Nous ne pouvons pas reprendre d'articles de la commande {{ answers.order.id }}. Une commande doit avoir été livrée
    et ne permet qu'un retour ou échange.
  zh: 订单 {{ answers.order.id }} 无法退货。订单须已送达，且只能退换一次。
- en: |-
    We will take back these items of order {{ answers.order.id }}:
    {% for line in labels.lines %}- {{ line }}
    {% endfor %}The refund of {{ answers.lines | sum(attribute='price') | money('USD') }} goes to your {{ labels.payment }}. Shall we go ahead?
  de: |-
    Wir nehmen diese Artikel der Bestellung {{ answers.order.id }} zurück:
    {% for line in labels.lines %}- {{ line }}
    {% endfor %}Wir erstatten {{ answers.lines | sum(attribute='price') | money('USD') }} über {{ labels.payment }}. Sollen wir fortfahren?
  es: |-
    Aceptaremos la devolución de estos artículos del pedido {{ answers.order.id }}:
    {% for line in labels.lines %}- {{ line }}
    {% endfor %}El reembolso de {{ answers.lines | sum(attribute='price') | money('USD') }} irá a su {{ labels.payment }}. ¿Seguimos adelante?
  fr: |-
    Nous allons reprendre ces articles de la commande {{ answers.order.id }} :
    {% for line in labels.lines %}- {{ line }}
    {% endfor %}Nous rembourserons {{ answers.lines | sum(attribute='price') | money('USD') }} sur votre {{ labels.payment }}. Confirmez-vous ?
  zh: |-
    我们将为订单 {{ answers.order.id }} 的以下商品办理退货：
    {% for line in labels.lines %}- {{ line }}
    {% endfor %}{{ answers.lines | sum(attribute='price') | money('USD') }} 将退到您的{{ labels.payment }}。是否确认？
- en: Your return for order {{ answers.order.id }} is booked. An email will tell you how to send the items back.
  de: Ihre Rückgabe zur Bestellung {{ answers.order.id }} ist angelegt. Eine E-Mail erklärt Ihnen die Rücksendung.
  es: Su devolución del pedido {{ answers.order.id }} está registrada. Un correo le explicará cómo enviar los artículos.
  fr: Votre retour pour la commande {{ answers.order.id }} est enregistré. Un e-mail vous expliquera le renvoi.
  zh: 订单 {{ answers.order.id }} 的退货已登记。我们会发邮件告知您如何寄回商品。

- en: exchange items for another version
  de: Artikel gegen eine andere Ausführung tauschen
  es: cambiar artículos por otra versión
  fr: échanger des articles contre une autre version
  zh: 把商品换成其他款式
- en: In which order would you like to exchange something?
  de: In welcher Bestellung möchten Sie etwas tauschen?
  es: ¿En qué pedido desea cambiar algo?
  fr: Dans quelle commande souhaitez-vous échanger un article ?
  zh: 您想更换哪个订单的商品？
- en: Which items of order {{ answers.order.id }} would you like to exchange?
  de: Welche Artikel der Bestellung {{ answers.order.id }} möchten Sie tauschen?
  es: ¿Qué artículos del pedido {{ answers.order.id }} desea cambiar?
  fr: Quels articles de la commande {{ answers.order.id }} souhaitez-vous échanger ?
  zh: 您想更换订单 {{ answers.order.id }} 中的哪些商品？
- en: >-
    Which version would you like instead of the {{ item.name }}
    ({{ item.options | items | map('join', ': ') | join(', ') }})?
  de: >-
    Welche Ausführung möchten Sie statt {{ item.name }}
    ({{ item.options | items | map('join', ': ') | join(', ') }})?
  es: >-
    ¿Qué versión desea en lugar de {{ item.name }}
    ({{ item.options | items | map('join', ': ') | join(', ') }})?
  fr: >-
    Quelle version souhaitez-vous à la place de {{ item.name }}
    ({{ item.options | items | map('join', ': ') | join(', ') }}) ?
  zh: "您想把 {{ item.name }}（{{ item.options | items | map('join', ': ') | join(', ') }}）换成哪一款？"
- en: No other version of that item is in stock.
  de: Von diesem Artikel ist keine andere Ausführung vorrätig.
  es: No hay otra versión de ese artículo en existencias.
  fr: Aucune autre version de cet article n'est en stock.
  zh: 该商品的其他款式暂时缺货。
- en: How shall we settle the price difference for order {{ answers.order.id }}?
  de: Wie sollen wir die Preisdifferenz der Bestellung {{ answers.order.id }} ausgleichen?
  es: ¿Cómo liquidamos la diferencia de precio del pedido {{ answers.order.id }}?
  fr: Comment régler la différence de prix de la commande {{ answers.order.id }} ?
  zh: 订单 {{ answers.order.id }} 的差价用哪种方式结算？
- en: >-
    We cannot exchange items of order {{ answers.order.id }}. That is possible once, while an order is pending or
    after it has been delivered.
  de: >-
    Artikel der Bestellung {{ answers.order.id }} können wir nicht tauschen. Das geht einmal, solange eine Bestellung
    offen ist oder nachdem sie geliefert wurde.
  es: >-
    No podemos cambiar artículos del pedido {{ answers.order.id }}. Es posible una vez, mientras el pedido está
    pendiente o después de su entrega.
  fr: >-
    Nous ne pouvons pas échanger d'articles de la commande {{ answers.order.id }}. C'est possible une fois, tant que la
    commande est en attente ou après sa livraison.
  zh: 订单 {{ answers.order.id }} 无法换货。只有待处理或已送达的订单可以换货，且只能换一次。
- en: |-
    {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
    We will replace these items of order {{ answers.order.id }}:
    {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
    {% endfor %}The difference of {{ more | abs | money('USD') }} is {{ 'charged' if more > 0 else 'refunded' }} to your {{ labels.payment }}.
    After this the order cannot be changed or cancelled, so please check that no item is missing. Shall we go ahead?
  de: |-
    {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
    Wir ersetzen diese Artikel der Bestellung {{ answers.order.id }}:
    {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
    {% endfor %}Die Differenz von {{ more | abs | money('USD') }} wird über {{ labels.payment }} {{ 'abgebucht' if more > 0 else 'erstattet' }}.
    Danach lässt sich die Bestellung nicht mehr ändern oder stornieren. Bitte prüfen Sie, ob kein Artikel fehlt. Sollen wir fortfahren?
  es: |-
    {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
    Sustituiremos estos artículos del pedido {{ answers.order.id }}:
    {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
    {% endfor %}La diferencia de {{ more | abs | money('USD') }} se {{ 'cargará' if more > 0 else 'reembolsará' }} a su {{ labels.payment }}.
    Después el pedido no se podrá modificar ni cancelar, así que compruebe que no falta ningún artículo. ¿Seguimos adelante?
  fr: |-
    {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
    Nous allons remplacer ces articles de la commande {{ answers.order.id }} :
    {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
    {% endfor %}La différence de {{ more | abs | money('USD') }} sera {{ 'débitée' if more > 0 else 'remboursée' }} sur votre {{ labels.payment }}.
    La commande ne pourra ensuite plus être modifiée ni annulée : vérifiez qu'il ne manque aucun article. Confirmez-vous ?
  zh: |-
    {% set more = answers.versions | sum(attribute='price') - answers.lines | sum(attribute='price') -%}
    我们将更换订单 {{ answers.order.id }} 的以下商品：
    {% for old, new in labels.lines | zip(labels.versions) %}- {{ old }} → ({{ new }})
    {% endfor %}差价 {{ more | abs | money('USD') }} 将通过您的{{ labels.payment }}{{ '收取' if more > 0 else '退还' }}。
    此后该订单无法再修改或取消，请确认没有遗漏商品。是否确认？
- en: >-
    Your exchange for order {{ answers.order.id }} is booked.
    {%- if answers.order.status == 'delivered' %} An email will tell you how to send the items back.{% endif %}
  de: >-
    Ihr Umtausch zur Bestellung {{ answers.order.id }} ist angelegt.
    {%- if answers.order.status == 'delivered' %} Eine E-Mail erklärt Ihnen die Rücksendung.{% endif %}
  es: >-
    Su cambio del pedido {{ answers.order.id }} está registrado.
    {%- if answers.order.status == 'delivered' %} Un correo le explicará cómo enviar los artículos.{% endif %}
  fr: >-
    Votre échange pour la commande {{ answers.order.id }} est enregistré.
    {%- if answers.order.status == 'delivered' %} Un e-mail vous expliquera le renvoi.{% endif %}
  zh: >-
    订单 {{ answers.order.id }} 的换货已登记。
    {%- if answers.order.status == 'delivered' %}我们会发邮件告知您如何寄回商品。{% endif %}

- en: know the status of an order
  de: den Stand einer Bestellung erfahren
  es: conocer el estado de un pedido
  fr: connaître l'état d'une commande
  zh: 查询订单状态
- en: Of which order would you like to know the status?
  de: Zu welcher Bestellung möchten Sie den Stand wissen?
  es: ¿De qué pedido desea conocer el estado?
  fr: De quelle commande souhaitez-vous connaître l'état ?
  zh: 您想查询哪个订单的状态？
- en: "The status of order {{ answers.order.id }} is: {{ answers.order.status }}."
  de: >-
    Der Stand der Bestellung {{ answers.order.id }} ist: {{ {'pending': 'offen', 'processed': 'versandt',
    'delivered': 'geliefert', 'cancelled': 'storniert'}.get(answers.order.status, answers.order.status) }}.
  es: >-
    El estado del pedido {{ answers.order.id }} es: {{ {'pending': 'pendiente', 'processed': 'enviado',
    'delivered': 'entregado', 'cancelled': 'cancelado'}.get(answers.order.status, answers.order.status) }}.
  fr: >-
    L'état de la commande {{ answers.order.id }} est : {{ {'pending': 'en attente', 'processed': 'expédiée',
    'delivered': 'livrée', 'cancelled': 'annulée'}.get(answers.order.status, answers.order.status) }}.
  zh: >-
    订单 {{ answers.order.id }} 的状态是：{{ {'pending': '待处理', 'processed': '已发货',
    'delivered': '已送达', 'cancelled': '已取消'}.get(answers.order.status, answers.order.status) }}。
