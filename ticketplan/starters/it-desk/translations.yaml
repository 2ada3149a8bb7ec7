# The policy's texts in its other languages. Each entry is found by its English text. They are model-written.
- en: reset your password
  de: Ihr Passwort zurücksetzen
  es: restablecer su contraseña
  fr: réinitialiser votre mot de passe
  zh: 重置密码
- en: We first have to confirm who you are. Please do not send any password.
  de: Wir müssen zuerst Ihre Identität prüfen. Bitte senden Sie kein Passwort.
  es: Primero tenemos que comprobar su identidad. No envíe ninguna contraseña.
  fr: Nous devons d'abord vérifier votre identité. N'envoyez aucun mot de passe.
  zh: 我们需要先核实您的身份。请不要发送任何密码。
- en: We can send a link for choosing a new password for {{ requester.email }} to your recovery contact. Shall we?
  de: Wir können einen Link für ein neues Passwort für {{ requester.email }} an Ihren Wiederherstellungskontakt senden. Sollen wir das tun?
  es: Podemos enviar a su contacto de recuperación un enlace para elegir una contraseña nueva para {{ requester.email }}. ¿Lo enviamos?
  fr: Nous pouvons envoyer à votre contact de récupération un lien pour choisir un nouveau mot de passe pour {{ requester.email }}. Le souhaitez-vous ?
  zh: 我们可以向您的备用联系方式发送链接，用于为 {{ requester.email }} 设置新密码。现在发送吗？
- en: >-
    We have sent a link for choosing a new password to your recovery contact. We will never ask for your
    password. If the link does not come, reply and a technician will help.
  de: >-
    Wir haben einen Link für ein neues Passwort an Ihren Wiederherstellungskontakt gesendet. Wir fragen nie nach Ihrem
    Passwort. Falls der Link nicht ankommt, antworten Sie uns, und die Technik hilft Ihnen.
  es: >-
    Hemos enviado a su contacto de recuperación un enlace para elegir una contraseña nueva. Nunca le pediremos su
    contraseña. Si el enlace no llega, responda y un técnico le ayudará.
  fr: >-
    Nous avons envoyé à votre contact de récupération un lien pour choisir un nouveau mot de passe. Nous ne vous
    demanderons jamais votre mot de passe. Si le lien n'arrive pas, répondez-nous et un technicien vous aidera.
  zh: 设置新密码的链接已发送到您的备用联系方式。我们绝不会索要您的密码。如果没有收到链接，请回复，技术人员会为您处理。

- en: get access to an application
  de: Zugang zu einer Anwendung erhalten
  es: obtener acceso a una aplicación
  fr: obtenir l'accès à une application
  zh: 申请应用的访问权限
- en: >-
    Which application do you need? We can arrange Jira, Confluence, Salesforce, GitHub, SAP, Tableau and Figma
    here. For anything else, ask for a person.
  de: >-
    Welche Anwendung brauchen Sie? Jira, Confluence, Salesforce, GitHub, SAP, Tableau und Figma können wir hier
    einrichten. Für alles andere fragen Sie bitte nach einem Mitarbeiter.
  es: >-
    ¿Qué aplicación necesita? Aquí podemos tramitar Jira, Confluence, Salesforce, GitHub, SAP, Tableau y Figma.
    Para cualquier otra, pida hablar con una persona.
  fr: >-
    De quelle application avez-vous besoin ? Nous pouvons traiter ici Jira, Confluence, Salesforce, GitHub, SAP,
    Tableau et Figma. Pour toute autre, demandez à parler à une personne.
  zh: 您需要哪个应用？这里可以办理 Jira、Confluence、Salesforce、GitHub、SAP、Tableau 和 Figma。其他应用请回复“转人工”。
- en: We will ask your manager to approve standard access to {{ answers.app }} for you. Shall we go ahead?
  de: Wir bitten Ihre Führungskraft, Ihnen den Standardzugang zu {{ answers.app }} zu genehmigen. Einverstanden?
  es: Pediremos a su responsable que apruebe su acceso estándar a {{ answers.app }}. ¿Seguimos adelante?
  fr: Nous allons demander à votre responsable d'approuver votre accès standard à {{ answers.app }}. Êtes-vous d'accord ?
  zh: 我们将请您的主管批准您对 {{ answers.app }} 的标准访问权限。现在提交吗？
- en: Your manager has approved, and you now have standard access to {{ answers.app }}.
  de: Ihre Führungskraft hat zugestimmt, und Sie haben jetzt Standardzugang zu {{ answers.app }}.
  es: Su responsable lo ha aprobado, y ya tiene acceso estándar a {{ answers.app }}.
  fr: Votre responsable a donné son accord, et vous avez désormais un accès standard à {{ answers.app }}.
  zh: 您的主管已批准，您现在拥有 {{ answers.app }} 的标准访问权限。

- en: Thank you. The on-call engineer has been paged, and we will write here when it is over.
  de: Vielen Dank. Die Rufbereitschaft ist alarmiert, und wir melden uns hier, sobald die Störung behoben ist.
  es: Gracias. Hemos avisado al técnico de guardia, y escribiremos aquí cuando se haya resuelto.
  fr: Merci. L'astreinte a été alertée, et nous vous écrirons ici dès la fin de la panne.
  zh: 谢谢。已通知值班工程师，故障排除后我们会在这里告知您。
- en: >-
    Thank you. This looks like an outage that we already know of (ticket {{ ticket.duplicate_of }}).
    We will write here when it is over.
  de: >-
    Vielen Dank. Das sieht nach einer Störung aus, die wir schon kennen (Ticket {{ ticket.duplicate_of }}).
    Wir melden uns hier, sobald sie behoben ist.
  es: >-
    Gracias. Parece una avería que ya conocemos (ticket {{ ticket.duplicate_of }}).
    Escribiremos aquí cuando se haya resuelto.
  fr: >-
    Merci. Il semble s'agir d'une panne que nous connaissons déjà (ticket {{ ticket.duplicate_of }}).
    Nous vous écrirons ici dès qu'elle sera terminée.
  zh: 谢谢。这应该是我们已知的故障（工单 {{ ticket.duplicate_of }}）。故障排除后我们会在这里告知您。
- en: The outage that you reported is over. If it still does not work for you, please reply.
  de: Die Störung, die Sie gemeldet haben, ist behoben. Falls es bei Ihnen noch nicht geht, antworten Sie uns bitte.
  es: La avería que comunicó se ha resuelto. Si a usted todavía no le funciona, responda a este mensaje.
  fr: La panne que vous avez signalée est terminée. Si cela ne fonctionne toujours pas pour vous, répondez à ce message.
  zh: 您报告的故障已排除。如果您仍然无法使用，请回复。
- en: Thank you. A technician will answer you here.
  de: Vielen Dank. Die Technik antwortet Ihnen hier.
  es: Gracias. Un técnico le responderá aquí.
  fr: Merci. Un technicien vous répondra ici.
  zh: 谢谢。技术人员会在这里回复您。
