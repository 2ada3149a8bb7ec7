"""A metric for `ticketplan eval`: code finds the plain faults, and a judge is asked about the rest."""

from ticketplan import Answer, Metric, Verdict


class Tone(Metric):
    question = "Is the `reply` polite and calm, whatever the customer's tone? It fails if it blames the customer."

    def applies(self, answer: Answer) -> bool:
        return answer.reply is not None

    def check(self, answer: Answer) -> Verdict:
        if "!!" in (answer.reply or ""):
            return Verdict.fails("It shouts.")
        return Verdict.passes()
