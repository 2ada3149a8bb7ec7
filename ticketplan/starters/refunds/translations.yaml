# The policy's texts in its other languages. Each entry is found by its English text. They are model-written.
- en: get a refund for a whole order
  de: eine ganze Bestellung erstatten lassen
  es: recibir el reembolso de un pedido completo
  fr: obtenir le remboursement d'une commande entière
  zh: 申请整单退款
- en: Which order would you like refunded? Its number is in your confirmation email, and looks like AB-123456.
  de: Welche Bestellung sollen wir erstatten? Die Nummer steht in Ihrer Bestätigungsmail und sieht aus wie AB-123456.
  es: ¿Qué pedido quiere que le reembolsemos? El número está en su correo de confirmación y tiene la forma AB-123456.
  fr: Quelle commande devons-nous rembourser ? Son numéro figure dans votre e-mail de confirmation, sous la forme AB-123456.
  zh: 请问哪个订单需要退款？订单号在确认邮件里，格式如 AB-123456。
- en: Order {{ answers.order_id }} has already been refunded. If the money has not reached you, please reply.
  de: Die Bestellung {{ answers.order_id }} wurde bereits erstattet. Falls das Geld nicht angekommen ist, antworten Sie uns bitte.
  es: El pedido {{ answers.order_id }} ya se ha reembolsado. Si no ha recibido el dinero, responda a este mensaje.
  fr: La commande {{ answers.order_id }} a déjà été remboursée. Si vous n'avez pas reçu l'argent, répondez à ce message.
  zh: 订单 {{ answers.order_id }} 已经退过款了。如果您还没有收到退款，请回复我们。
- en: >-
    We can refund order {{ answers.order_id }} in full
    {%- if message.author.verified %} ({{ results.look_up_order.total | money(results.look_up_order.currency) }}){% endif %}
    to the payment method that you used for it. Would you like us to do that now?
  de: >-
    Wir können die Bestellung {{ answers.order_id }} vollständig
    {%- if message.author.verified %} ({{ results.look_up_order.total | money(results.look_up_order.currency) }}){% endif %}
    auf das Zahlungsmittel erstatten, mit dem Sie bezahlt haben. Sollen wir das jetzt tun?
  es: >-
    Podemos reembolsar el pedido {{ answers.order_id }} completo
    {%- if message.author.verified %} ({{ results.look_up_order.total | money(results.look_up_order.currency) }}){% endif %}
    al método de pago que utilizó. ¿Quiere que lo hagamos ahora?
  fr: >-
    Nous pouvons rembourser la commande {{ answers.order_id }} en totalité
    {%- if message.author.verified %} ({{ results.look_up_order.total | money(results.look_up_order.currency) }}){% endif %}
    sur le moyen de paiement que vous avez utilisé. Souhaitez-vous que nous le fassions maintenant ?
  zh: >-
    我们可以为订单 {{ answers.order_id }} 办理全额退款
    {%- if message.author.verified %}（{{ results.look_up_order.total | money(results.look_up_order.currency) }}）{% endif -%}
    ，款项将原路退回。现在就为您办理吗？
- en: We have refunded order {{ answers.order_id }} to the payment method that you used for it.
  de: Wir haben die Bestellung {{ answers.order_id }} auf das Zahlungsmittel erstattet, mit dem Sie bezahlt haben.
  es: Hemos reembolsado el pedido {{ answers.order_id }} al método de pago que utilizó.
  fr: Nous avons remboursé la commande {{ answers.order_id }} sur le moyen de paiement que vous avez utilisé.
  zh: 订单 {{ answers.order_id }} 已退款，款项将原路退回。

- en: find out where an order is
  de: erfahren, wo eine Bestellung ist
  es: saber dónde está un pedido
  fr: savoir où en est une commande
  zh: 查询订单状态
- en: Which order should we look up for you? Its number is in your confirmation email, and looks like AB-123456.
  de: Nach welcher Bestellung sollen wir sehen? Die Nummer steht in Ihrer Bestätigungsmail und sieht aus wie AB-123456.
  es: ¿Qué pedido quiere que consultemos? El número está en su correo de confirmación y tiene la forma AB-123456.
  fr: Quelle commande devons-nous rechercher ? Son numéro figure dans votre e-mail de confirmation, sous la forme AB-123456.
  zh: 请问您要查询哪个订单？订单号在确认邮件里，格式如 AB-123456。
- en: >-
    Order {{ answers.order_id }} {{ {
      'pending': 'has not been shipped yet', 'processing': 'is being packed', 'shipped': 'has been shipped',
      'in_transit': 'is on its way', 'delivered': 'has been delivered', 'cancelled': 'has been cancelled',
      'refunded': 'has been refunded'
    }[results.look_up_status.status] | default('has the status "' ~ results.look_up_status.status ~ '"') }}.
    If you need to know more, ask for a person.
  de: >-
    Die Bestellung {{ answers.order_id }} {{ {
      'pending': 'wurde noch nicht versandt', 'processing': 'wird gerade verpackt', 'shipped': 'wurde versandt',
      'in_transit': 'ist unterwegs', 'delivered': 'wurde zugestellt', 'cancelled': 'wurde storniert',
      'refunded': 'wurde erstattet'
    }[results.look_up_status.status] | default('hat den Status „' ~ results.look_up_status.status ~ '“') }}.
    Wenn Sie mehr wissen möchten, fragen Sie nach einem Mitarbeiter.
  es: >-
    El pedido {{ answers.order_id }} {{ {
      'pending': 'aún no se ha enviado', 'processing': 'se está preparando', 'shipped': 'se ha enviado',
      'in_transit': 'está en camino', 'delivered': 'se ha entregado', 'cancelled': 'se ha cancelado',
      'refunded': 'se ha reembolsado'
    }[results.look_up_status.status] | default('tiene el estado «' ~ results.look_up_status.status ~ '»') }}.
    Si necesita saber más, pida hablar con una persona.
  fr: >-
    La commande {{ answers.order_id }} {{ {
      'pending': 'attend encore son expédition', 'processing': 'est en préparation', 'shipped': 'a été expédiée',
      'in_transit': 'est en route', 'delivered': 'a été livrée', 'cancelled': 'a été annulée',
      'refunded': 'a été remboursée'
    }[results.look_up_status.status] | default('a le statut « ' ~ results.look_up_status.status ~ ' »') }}.
    Pour en savoir plus, demandez un conseiller.
  zh: >-
    订单 {{ answers.order_id }} {{ {
      'pending': '尚未发货', 'processing': '正在打包', 'shipped': '已发货', 'in_transit': '正在运输途中',
      'delivered': '已送达', 'cancelled': '已取消', 'refunded': '已退款'
    }[results.look_up_status.status] | default('的状态是“' ~ results.look_up_status.status ~ '”') }}。如需了解更多，请回复“转人工”。

- en: get a refund for a part of an order
  de: einen Teil einer Bestellung erstatten lassen
  es: recibir el reembolso de una parte de un pedido
  fr: obtenir le remboursement d'une partie d'une commande
  zh: 申请部分退款
- en: A refund for a part of an order has to be checked by our team.
  de: Eine Teilerstattung muss unser Team prüfen.
  es: Nuestro equipo tiene que revisar los reembolsos parciales.
  fr: Un remboursement partiel doit être vérifié par notre équipe.
  zh: 部分退款需要由我们的团队审核。
