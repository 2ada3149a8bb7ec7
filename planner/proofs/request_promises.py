"""What the proof of a request's compiled rules means to its author."""

from collections.abc import Iterator
from dataclasses import dataclass

from ticketplan.planner.explain.phrases import listing
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.model import Request, RequestApproval
from ticketplan.planner.proofs.prover import Proof


@dataclass(frozen=True)
class Promise:
    name: str
    request: Request
    proved: bool

    @property
    def words(self) -> str:
        request = self.request
        count = len(request.require)
        needs = [f"its {count} requirements" if count > 1 else "its requirement"] * bool(count)
        needs += ["the customer's yes"] * bool(request.confirm and request.do)
        needs += [approval_in_words(request.approval)] if request.approval else []
        if not needs:
            return f"{self.name} needs no requirement, confirmation or approval."
        never = "never runs" if request.do else "never gives its answer"
        return f"{self.name} {never if self.proved else 'is not proved never to run'} without {listing(needs)}."

    def to_json(self) -> dict[str, object]:
        request = self.request
        return {
            "request": self.name,
            "proved": self.proved,
            "requirements": [one.that for one in request.require],
            "confirmation": request.confirm is not None,
            "approval": request.approval and request.approval.model_dump(include={"role", "person", "when"}),
            "words": self.words,
        }


def promises(policy: Policy, proof: Proof) -> Iterator[Promise]:
    open_rules = {*proof.not_proved, *(violation.rule for violation in proof.violations)}
    for name, cluster in policy.compiled.items():
        yield Promise(name, policy.requests[name], open_rules.isdisjoint(cluster.rules))


def approval_in_words(approval: RequestApproval | None) -> str:
    if approval is None:
        return "no approval"
    who = approval.person or (f"the role {approval.role}" if approval.role else "any user")
    return f"an approval by {who}" + (f" if `{' '.join(approval.when.split())}`" if approval.when else "")
