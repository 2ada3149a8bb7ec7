# The policy's texts in its other languages. Each entry is found by its English text. They are model-written.
- en: change the delivery address of an order
  de: die Lieferadresse einer Bestellung ändern
  es: cambiar la dirección de entrega de un pedido
  fr: changer l'adresse de livraison d'une commande
  zh: 修改订单的收货地址
- en: Which order should go to another address? Its number is in your confirmation email.
  de: Welche Bestellung soll an eine andere Adresse gehen? Die Nummer steht in Ihrer Bestätigungsmail.
  es: ¿Qué pedido debe ir a otra dirección? El número está en su correo de confirmación.
  fr: Quelle commande doit partir à une autre adresse ? Son numéro figure dans votre e-mail de confirmation.
  zh: 请问哪个订单需要改地址？订单号在确认邮件里。
- en: To which address, in full and with the postcode, should we send order {{ answers.order_id }}?
  de: An welche Adresse sollen wir die Bestellung {{ answers.order_id }} schicken? Bitte nennen Sie sie vollständig, mit Postleitzahl.
  es: ¿A qué dirección enviamos el pedido {{ answers.order_id }}? Escríbala completa, con el código postal.
  fr: À quelle adresse devons-nous envoyer la commande {{ answers.order_id }} ? Merci de l'indiquer en entier, avec le code postal.
  zh: 订单 {{ answers.order_id }} 要改寄到哪里？请写明完整地址和邮编。
- en: >-
    Thank you. We have passed the new address for order {{ answers.order_id }} to our orders team, who will tell
    you whether it can still be changed.
  de: >-
    Vielen Dank. Wir haben die neue Adresse für die Bestellung {{ answers.order_id }} an unser Bestellteam
    weitergegeben. Es sagt Ihnen, ob die Änderung noch möglich ist.
  es: >-
    Gracias. Hemos pasado la nueva dirección del pedido {{ answers.order_id }} a nuestro equipo de pedidos, que le
    dirá si aún se puede cambiar.
  fr: >-
    Merci. Nous avons transmis la nouvelle adresse de la commande {{ answers.order_id }} à notre service des
    commandes, qui vous dira si le changement est encore possible.
  zh: 谢谢。我们已把订单 {{ answers.order_id }} 的新地址转给订单团队，他们会告知您是否还来得及修改。

- en: >-
    Your message seems to hold a card number. For your safety, please do not send card details by message:
    we never need them. We have asked a colleague to remove it.
  de: >-
    Ihre Nachricht scheint eine Kartennummer zu enthalten. Bitte senden Sie zu Ihrer Sicherheit keine Kartendaten
    per Nachricht: Wir brauchen sie nie. Wir haben unser Team gebeten, die Nummer zu entfernen.
  es: >-
    Su mensaje parece contener un número de tarjeta. Por su seguridad, no envíe datos de tarjetas por mensaje:
    nunca los necesitamos. Hemos pedido a nuestro equipo que lo elimine.
  fr: >-
    Votre message semble contenir un numéro de carte. Pour votre sécurité, n'envoyez pas de données de carte par
    message : nous n'en avons jamais besoin. Nous avons demandé à notre équipe de le supprimer.
  zh: 您的消息里似乎有银行卡号。为了您的安全，请不要通过消息发送银行卡信息，我们从不需要这些信息。我们已请同事将其删除。
- en: >-
    We are sorry about this. Your message is now with our escalations team, marked as urgent.
    {%- if details.order_id is not defined %} If it is about an order, please send us the order number.{% endif %}
  de: >-
    Das tut uns leid. Ihre Nachricht liegt jetzt bei unserem Beschwerdeteam und ist als dringend markiert.
    {%- if details.order_id is not defined %} Falls es um eine Bestellung geht, senden Sie uns bitte die Bestellnummer.{% endif %}
  es: >-
    Lo sentimos mucho. Su mensaje está ya con nuestro equipo de reclamaciones, marcado como urgente.
    {%- if details.order_id is not defined %} Si se trata de un pedido, envíenos su número.{% endif %}
  fr: >-
    Nous en sommes désolés. Votre message a été transmis en urgence à notre service des réclamations.
    {%- if details.order_id is not defined %} S'il concerne une commande, merci de nous envoyer son numéro.{% endif %}
  zh: >-
    非常抱歉。您的消息已标记为紧急，并转交给我们的投诉处理团队。
    {%- if details.order_id is not defined %}如果与订单有关，请把订单号发给我们。{% endif %}
- en: Thank you for writing. Which order should we look at? Its number is in your confirmation email.
  de: Danke für Ihre Nachricht. Um welche Bestellung geht es? Die Nummer steht in Ihrer Bestätigungsmail.
  es: Gracias por escribirnos. ¿De qué pedido se trata? El número está en su correo de confirmación.
  fr: Merci de votre message. De quelle commande s'agit-il ? Son numéro figure dans votre e-mail de confirmation.
  zh: 感谢您的来信。请问是哪个订单？订单号在确认邮件里。
- en: >-
    Thank you. We have passed your message
    {%- if details.order_id is defined %} about order {{ details.order_id }}{% endif %}
    to the team that handles it, and they will answer you here.
  de: >-
    Vielen Dank. Wir haben Ihre Nachricht
    {%- if details.order_id is defined %} zur Bestellung {{ details.order_id }}{% endif %}
    an das zuständige Team weitergegeben. Es antwortet Ihnen hier.
  es: >-
    Gracias. Hemos pasado su mensaje
    {%- if details.order_id is defined %} sobre el pedido {{ details.order_id }}{% endif %}
    al equipo que se ocupa de ello, que le responderá aquí.
  fr: >-
    Merci. Nous avons transmis votre message
    {%- if details.order_id is defined %} au sujet de la commande {{ details.order_id }}{% endif %}
    à l'équipe concernée, qui vous répondra ici.
  zh: >-
    谢谢。我们已把您
    {%- if details.order_id is defined %}关于订单 {{ details.order_id }} {% endif -%}
    的消息转给负责的团队，他们会在这里回复您。
- en: >-
    For your safety, we do not change passwords, email addresses or payment details by message, so please do
    not send them. You can change them in your account settings, or with "Forgot password" on the sign-in page.
    If that does not work, reply and a colleague will help.
  de: >-
    Zu Ihrer Sicherheit ändern wir Passwörter, E-Mail-Adressen und Zahlungsdaten nicht per Nachricht. Bitte senden
    Sie sie uns also nicht. Sie können sie in Ihren Kontoeinstellungen ändern oder über „Passwort vergessen“ auf der
    Anmeldeseite. Falls das nicht klappt, antworten Sie uns, und jemand aus dem Team hilft Ihnen.
  es: >-
    Por su seguridad, no cambiamos contraseñas, direcciones de correo ni datos de pago por mensaje, así que no nos
    los envíe. Puede cambiarlos en los ajustes de su cuenta, o con «He olvidado mi contraseña» en la página de acceso.
    Si no funciona, responda y alguien del equipo le ayudará.
  fr: >-
    Pour votre sécurité, nous ne modifions ni mot de passe, ni adresse e-mail, ni moyen de paiement par message :
    ne nous les envoyez donc pas. Vous pouvez les modifier dans les paramètres de votre compte, ou avec « Mot de passe
    oublié » sur la page de connexion. Si cela ne fonctionne pas, répondez-nous et un membre de l'équipe vous aidera.
  zh: 为了您的安全，我们不会通过消息修改密码、邮箱或支付信息，请不要发送这些内容。您可以在账户设置中修改，或使用登录页面的“忘记密码”。如果仍然不行，请回复，我们的同事会为您处理。
- en: >-
    Sorry, we cannot help with that here: we only answer questions about our shop, its products and your
    orders. If we have misunderstood, reply and a colleague will take a look.
  de: >-
    Dabei können wir hier leider nicht helfen: Wir beantworten nur Fragen zu unserem Shop, seinen Produkten und Ihren
    Bestellungen. Falls wir Sie falsch verstanden haben, antworten Sie uns, und jemand aus dem Team sieht es sich an.
  es: >-
    Lo sentimos, aquí no podemos ayudarle con eso: solo respondemos preguntas sobre nuestra tienda, sus productos y
    sus pedidos. Si le hemos entendido mal, responda y alguien del equipo lo revisará.
  fr: >-
    Désolés, nous ne pouvons pas vous aider sur ce point : nous ne répondons qu'aux questions sur notre boutique, ses
    produits et vos commandes. Si nous avons mal compris, répondez-nous et un membre de l'équipe regardera.
  zh: 抱歉，这个问题我们无法在这里帮您：我们只解答与本店、商品和您的订单有关的问题。如果是我们理解有误，请回复，我们的同事会再看一下。
- en: What can we do for you? If it is about an order, please tell us its number.
  de: Was können wir für Sie tun? Falls es um eine Bestellung geht, nennen Sie uns bitte die Nummer.
  es: ¿En qué podemos ayudarle? Si se trata de un pedido, indíquenos su número.
  fr: Que pouvons-nous faire pour vous ? S'il s'agit d'une commande, merci de nous indiquer son numéro.
  zh: 请问有什么可以帮您？如果与订单有关，请告诉我们订单号。
