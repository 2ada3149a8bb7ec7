# Sends a goodwill reply only after the compliance desk, another Ticketplan, has passed its very words.
version: 1
name: shop-with-review

facts:
  has_offer: {from: record, expr: ticket.fields.offer is defined}
  cleared: {from: record, expr: "'cleared' in results.review.data.tags"}
  offered: {from: agent}

goals:
  - {name: make_the_offer, when: {has_offer: true}, want: {offered: true}}

actions:
  - name: review
    needs: {has_offer: true}
    gives: {cleared: true}
    do:
      a2a:
        connection: compliance
        text: &reply "We are sorry about this. {{ ticket.fields.offer }}"
        read_only: true
        within: 2d

  - name: send_offer
    needs: {cleared: true}
    gives: {offered: true}
    do: {reply: {text: *reply}}

rules:
  - {name: nothing_unreviewed, never: send_offer, when: {cleared: false}}

hand_off: {team: support}
