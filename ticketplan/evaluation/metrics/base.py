"""A metric is a check by code, a question for a judge, or both."""

from typing import Any, ClassVar

from ticketplan.evaluation.answers import Answer, Verdict

_SPEAKERS = {"customer": "customer", "agent": "staff"}


class Metric:
    name: ClassVar[str]
    """A plug-in's is that of its entry point."""
    question: ClassVar[str] = ""
    """What must be so for an answer to pass. A judge is asked unless `check` has failed the answer."""

    def applies(self, answer: Answer) -> bool:
        return True

    def check(self, answer: Answer) -> Verdict | None:
        """None if code cannot tell."""
        return None

    def evidence(self, answer: Answer) -> dict[str, Any]:
        """What the judge is shown, as JSON data."""
        return {
            "conversation": [
                {"from": _SPEAKERS.get(said.role, "agent"), "text": said.text} for said in answer.conversation
            ],
            "reply": answer.reply,
            "actions": [
                {"action": step.action, "outcome": step.outcome, "arguments": step.arguments} for step in answer.steps
            ],
            "ground_truth": answer.ground_truth,
        }
