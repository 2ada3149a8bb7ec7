# `ticketplan policy test` plays these. No model takes part: `articles` is what the search finds, and a reply quotes it.
articles:
  - {title: Delivery, text: Standard delivery takes five working days., url: "https://help.example.test/delivery"}

scenarios:
  - name: A question that an article answers gets that answer, with its source
    turns:
      - message: How long does delivery take?
        facts: {need: question}
        expect:
          actions: [find_article, answer_from_article]
          reply: [five working days, "https://help.example.test/delivery"]
          ticket: {status: pending}

  - name: An article that is only a little like the question is not sent
    articles: [{title: Delivery, text: Standard delivery takes five working days., score: 0.3}]
    turns:
      - message: Do you offer apprenticeships?
        facts: {need: question}
        expect: {actions: [find_article], reply: false, hand_off: unmet_goal}

  - name: A draft that fails its check goes to a person as a note
    turns:
      - message: Will it be here in two days?
        facts: {need: question}
        draft: unsupported
        expect: {reply: false, hand_off: unsupported_draft, note: "Draft reply, not sent"}

  - name: A customer's own case goes to a person, and so does one that the model is unsure of
    turns:
      - message: Delivery is slow, is it not?
        facts: {need: [question, case]}
        expect: {actions: [], hand_off: true}

  - name: Whoever writes again reaches a person
    turns:
      - message: How long does delivery take?
        facts: {need: question}
      - message: And to Norway?
        facts: {need: question}
        expect: {actions: [], reply: false, hand_off: true}

  - name: Whoever asks for a person gets one, and no article
    turns:
      - message: I want to speak to a human. How long does delivery take?
        facts: {need: question}
        expect: {actions: [], hand_off: asked_for_a_person}

  - name: The article is introduced in the customer's language
    turns:
      - message: Wie lange dauert die Lieferung?
        facts: {need: question}
        expect: {language: de, reply: Dieser Abschnitt unserer Hilfeseiten}
