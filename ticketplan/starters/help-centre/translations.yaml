# The policy's texts in its other languages. Each entry is found by its English text. They are model-written.
- en: This part of our help centre may answer your question. If it does not, reply and a colleague will help.
  de: Dieser Abschnitt unserer Hilfeseiten beantwortet vielleicht Ihre Frage. Falls nicht, antworten Sie uns, und jemand aus dem Team hilft Ihnen.
  es: Puede que esta parte de nuestro centro de ayuda responda a su pregunta. Si no es así, responda y alguien del equipo le ayudará.
  fr: Cet extrait de notre centre d'aide répond peut-être à votre question. Sinon, répondez-nous et un membre de l'équipe vous aidera.
  zh: 帮助中心的这段内容或许能解答您的问题。如果没有，请回复，我们的同事会为您处理。
