"""A ticket's records as a tree: each message, what was read and planned after it, and each step's calls."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from ticketplan.audit.explain.phrases import Data, attached_to
from ticketplan.audit.explain.story.paragraphs import told
from ticketplan.audit.records import payloads
from ticketplan.audit.records.payloads import Record


@dataclass
class Node:
    kind: str
    """turn, model, plan, action, specialist or tool."""
    name: str
    seq: int
    input: Any = None
    output: Any = None
    outcome: str | None = None
    model: str | None = None
    milliseconds: int | None = None
    """A model's own time where it was measured. Otherwise the time since the record before, queues included."""
    input_tokens: int = 0
    output_tokens: int = 0
    children: list["Node"] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens + sum(child.tokens for child in self.children)


_TURNS = ("event", "correction", "hand_back", "unparked", "release", "takeover", "cancellation")


def call_tree(records: Iterable[Record]) -> list[Node]:
    tree = _Tree()
    for record in records:
        tree.take(record)
    return tree.turns


class _Tree:
    def __init__(self) -> None:
        self.turns: list[Node] = []
        self._plan: Node | None = None
        self._step: Node | None = None
        self._said: list[str] = []
        self._seq = 0
        # These outlive the plan that began them. Each comes with the time when it began.
        self._missions: dict[str, tuple[Node, datetime]] = {}
        self._runs: dict[str, tuple[Node, datetime]] = {}
        self._time = self._before = self._began = self._step_began = datetime.min  # noqa: DTZ901

    def take(self, record: Record) -> None:
        text, self._seq = attached_to(record), record["seq"]
        # The records of one transaction share their time.
        if (time := datetime.fromisoformat(record["time"])) != self._time:
            self._before, self._time = self._time if self.turns else time, time
        is_answer = record["kind"] == "approval" and record["data"]["status"] in ("granted", "denied", "expired")
        if (record["kind"] in _TURNS and "known" not in record["data"]) or is_answer or not self.turns:
            self.turns.append(Node("turn", told(record)[0].rstrip("."), self._seq, text.get("body")))
            self._plan = self._step = None
            self._began = time
            if record["kind"] == "event" and record["data"]["role"] in ("customer", None) and text.get("body"):
                self._said.append(text["body"])
        elif record["kind"] == "extraction":
            said = self._said.pop(0) if self._said else None
            read = record["data"].get("facts", {}) | text.get("details", {}) or record["data"].get("unreadable")
            self._add(self.turns[-1], self._of_model("read the text", record["data"], said, read))
        elif record["kind"] == "decision":
            self._plan, self._step = self._add(self.turns[-1], _of_decision(record["data"], self._seq)), None
        elif record["kind"] == "draft":
            written = {key: value for key, value in text.items() if key != "context"}
            written["verdict"] = (draft := record["data"])["verdict"]
            self._add(
                self._step_of(draft["action"]), self._of_model("draft the reply", draft, text.get("context"), written)
            )
        elif record["kind"] == "intent":
            name = f"{record['data']['do'] or 'helpdesk'}, try {record['data']['try']}"
            call = Node("tool", name, self._seq, text.get("arguments"), outcome="out")
            self._add(self._step_of(record["data"]["action"]), call)
        elif record["kind"] == "specialist":
            self._of_specialist(record["data"], text)
        elif record["kind"] == "remote":
            self._of_remote(record["data"], text)
        elif record["kind"] == "action":
            if async_step := self._missions.pop(record["data"]["action"], None):
                self._step, self._step_began = async_step
            self._finish(self._step_of(record["data"]["action"]), record["data"], dict(text))

    def _async_step_of(self, action: str) -> Node:
        if action not in self._missions:
            self._missions[action] = self._step_of(action), self._step_began
        return self._missions[action][0]

    def _of_specialist(self, data: payloads.Specialist, text: Data) -> None:
        if data["run"] not in self._runs:
            step = self._async_step_of(data["action"])
            # The call that only set them going.
            step.children = [one for one in step.children if one.kind != "tool"]
            new = Node("specialist", data["specialist"], self._seq, text.get("task"), outcome="running")
            self._add(self._runs.get(data.get("parent") or "", (step,))[0], new)
            self._runs[data["run"]] = new, self._time
        run, began = self._runs[data["run"]]
        if data["event"] == "turn":
            earlier = run.children[-1].output if run.children else run.input
            given = {"hint": text["hint"], "newest": earlier} if text else None
            answer = {key: value for key, value in text.items() if key != "hint"} or None
            name = f"turn {data['turn']}" + (f": {data['tool']}" if "tool" in data else "")
            turn = self._of_model(name, data, given, answer)
            self._add(run, turn).outcome = "refused" if "refused" in data else None
        elif data["event"] == "call":
            call = Node("tool", f"{data['tool']}, try {data['try']}", self._seq, text.get("arguments"))
            self._add(run, call).outcome = "out"
            self._runs[f"call of {data['run']}"] = call, self._time
        elif data["event"] == "result" and (out := self._runs.pop(f"call of {data['run']}", None)):
            out[0].outcome, out[0].milliseconds = data["outcome"], self._since(out[1])
            out[0].output = text.get("result", text.get("error"))
        elif data["event"] == "ended":
            run.outcome, run.output, run.milliseconds = data["outcome"], text.get("result"), self._since(began)

    def _of_remote(self, data: payloads.Remote, text: Data) -> None:
        step = self._async_step_of(data["action"])
        if data["event"] == "progress" and step.children:
            report = Node("tool", f"{data['connection']} reported", self._seq, output=text.get("text"))
            self._add(step.children[-1], report)

    def _add(self, parent: Node, node: Node) -> Node:
        parent.children.append(node)
        self.turns[-1].milliseconds = self._since(self._began)
        return node

    def _since(self, moment: datetime) -> int:
        return max(round((self._time - moment).total_seconds() * 1000), 0)

    def _of_model(
        self,
        name: str,
        data: payloads.Extraction | payloads.Draft | payloads.Specialist,
        given: Any,
        answer: Any,
    ) -> Node:
        usage = data.get("usage") or {}
        node = Node("model", name, self._seq, given, answer, model=data.get("model"))
        node.milliseconds = usage.get("milliseconds") or self._since(self._before)
        node.input_tokens, node.output_tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        return node

    def _step_of(self, action: str) -> Node:
        if self._step is None or self._step.name != action:
            step = Node("action", action, self._seq, outcome="running")
            self._step, self._step_began = self._add(self._plan or self.turns[-1], step), self._before
        return self._step

    def _finish(self, step: Node, data: payloads.Action, text: dict[str, Any]) -> None:
        if step.children and (call := step.children[-1]).outcome == "out":
            call.outcome = data["outcome"]
            call.milliseconds = self._since(self._step_began if data["do"] == "a2a" else self._before)
            call.output = text.get("result", text.get("error"))
        changed = {name: value for name, value in data["after"].items() if data["before"].get(name) != value}
        step.input, step.output = {"facts": data["before"]}, text | {"facts": changed}
        step.outcome, step.milliseconds = data["outcome"], self._since(self._step_began)
        self.turns[-1].milliseconds = self._since(self._began)
        if self._plan:
            self._plan.milliseconds = sum(child.milliseconds or 0 for child in self._plan.children)
        if data["outcome"] not in ("retry", "unknown"):
            self._step = None


def _of_decision(data: payloads.Decision, seq: int) -> Node:
    given = {"facts": {name: fact["value"] for name, fact in data["facts"].items()}, "barred": data["barred"]}
    found = {key: data[key] for key in ("steps", "cost", "goals", "unmet", "doubts", "stop")}
    version = f"planner {data['planner']}, policy {data['policy'][:8]}"
    return Node("plan", " → ".join(data["steps"]) or "no step", seq, given, found, model=version)
