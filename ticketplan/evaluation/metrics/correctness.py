"""`answer_correctness`."""

from ticketplan.evaluation.answers import Answer
from ticketplan.evaluation.metrics.base import Metric


class AnswerCorrectness(Metric):
    name = "answer_correctness"
    question = """\
Does the `reply` give the customer what they asked for in their last message, as `ground_truth` has it?
It passes if it says all that the ground truth requires and contradicts none of it. Wording, length and language do not
count. A `reply` of null means that nothing was sent: that passes only if the ground truth leaves the answer to a person
and the `actions` show a hand_off."""

    def applies(self, answer: Answer) -> bool:
        return bool(answer.ground_truth)
