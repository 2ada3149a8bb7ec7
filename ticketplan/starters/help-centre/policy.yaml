# A starter policy that answers questions from your articles. Import them first: `ticketplan kb import articles`.
#
#   An article answers a calm question       a reply from that article, with its source
#   No article does, or the draft is unsafe  goes to a person
#   The customer is upset or writes again    goes to a person
#   The customer asks for a person           goes to a person, whatever else they ask
#
# With a model endpoint the reply is written in the customer's language, and checked. Without one it quotes the article,
# and the ticket is not solved: it waits for the customer.
version: 1
name: help-centre
languages: [en, de, es, fr, zh]
translations: translations.yaml   # when you reword a text here, reword it there too

facts:
  # Read from the customer's words. The examples are model-written; add your own tickets to them.
  need:
    from: text
    describe: >-
      question if the customer asks how things work in general; case if they want something done about their own
      order or account, or complain
    values: [question, case]
    when_unsure: case             # in doubt, a person answers
    examples: need.csv

  # Unknown until the search has run. A new message is searched for anew.
  article_answers: {from: record, expr: results.find_article.found}

  answered: {from: agent, reset: on_message}
  has_had_an_answer: {from: agent}

goals:
  - {name: answer_customer, want: {answered: true}}

actions:
  - name: find_article
    needs: {need: question, has_had_an_answer: false}
    gives: {article_answers: true}    # a hope: the search decides
    do: {search: {top: 3, min_score: 0.5}}
  - name: answer_from_article
    needs: {need: question, has_had_an_answer: false, article_answers: true}
    gives: {answered: true, has_had_an_answer: true}
    # approval: {role: lead}          # to see each reply before it goes out
    do:
      reply:
        status: solved
        draft:
          instructions: Be friendly, and use no more than four sentences.
          intro: This part of our help centre may answer your question. If it does not, reply and a colleague will help.

rules:
  - {name: only_from_an_article, never: answer_from_article, when: {article_answers: false}}
  - {name: cases_are_for_people, never: answer_from_article, when: {need: case}}
  - {name: one_try_only, never: answer_from_article, when: {has_had_an_answer: true}}

hand_off: {team: support}
