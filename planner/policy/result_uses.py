"""Which parts of the actions' results a policy reads, and where."""

from collections import defaultdict

from ticketplan.planner.expressions.names import Path, keys_read, names_in
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.requests.sources import sources


class ResultUses:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._names = [action.name for action in policy.actions]
        self._fields: dict[str, set[Path]] = defaultdict(set)
        self._by_fact = {name: self._note(fact.expr, expression=True) for name, fact in policy.facts.items()}
        self._by_action = {action.name: self._note(templates_of(action)) for action in policy.actions}
        self._note([one.model_dump(mode="json") for one in policy.specialists.values()])
        for request in policy.requests.values():
            for source in sources(request):
                self._note(source.written, expression=source.is_expression)

    def fields_of(self, action: str) -> tuple[str, ...] | None:
        """As `keep` would name them. None if the policy uses the answer as a whole."""
        paths = self._fields[action]
        whole = () in paths or any("." in key for path in paths for key in path)
        return None if whole else tuple(sorted(".".join(path) for path in paths))

    def in_templates(self, action: Action) -> set[str]:
        """The actions whose results it writes into what it sends."""
        return self._by_action.get(action.name, set())

    def behind(self, action: Action) -> set[str]:
        """Those too on which its needs, its rules and the goals that want its effect depend."""
        conditions = [action.needs, *(rule.when for rule in self._policy.rules if rule.never == action.name)]
        conditions += [goal.when for goal in self._policy.goals if not action.gives.keys().isdisjoint(goal.want.facts)]
        return self.in_templates(action).union(*(self._by_fact[name] for one in conditions for name in one.facts))

    def _note(self, written: object, *, expression: bool = False) -> set[str]:
        read = set()
        for use in names_in(written, expression=expression):
            for name in keys_read([use], "results", self._names):
                read.add(name)
                self._fields[name].update([use.path[2:]] if use.path[2:] or not use.presence else [])
        return read


def templates_of(action: Action) -> list[object]:
    """The parts of an action in which templates may stand."""
    return [action.do, action.once, action.approval and action.approval.person]
