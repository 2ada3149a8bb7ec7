"""The specialists of one `delegate` step: begins their runs, asks for their turns, and ends them."""

import json
import secrets
from collections.abc import Iterable
from typing import Any

from ticketplan.actions.delegate import Delegate
from ticketplan.actions.specialists.briefs import Briefing
from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.async_steps import STATUS_WORDS, AsyncStep, Ending, Recollection, SpecialistRun, Status
from ticketplan.domain.jobs import Job, Queue
from ticketplan.domain.keys import timestamp
from ticketplan.engine.context import TicketContext

LONGEST_RESULT = 8000
"""Characters of a tool's result that the model is shown."""

_FINDINGS_REPORTED = 5
_LONGEST_FINDING = 1000


class Team:
    def __init__(self, ctx: TicketContext, async_step: AsyncStep) -> None:
        self.ctx, self.async_step = ctx, async_step
        self.playbook = ctx.playbooks(async_step.intent.policy)
        self.specialists = self.playbook.policy.specialists

    def begin(self, tasks: Iterable[tuple[str, Any]], parent: SpecialistRun | None = None) -> None:
        runs, tasks = [], list(tasks)
        if parent:
            self.ctx.drop_beside(parent.id)
        for name, task in tasks:
            limits = self.specialists[name].limits
            run = SpecialistRun(
                id=secrets.token_hex(4),
                specialist=name,
                task=task,
                depth=limits.depth,
                until=self.ctx.now + limits.time,
                allowed_tokens=limits.tokens,
            )
            # Whatever it asks for, a specialist can hand on no more than it has.
            if parent:
                share = max((parent.allowed_tokens - parent.tokens) // len(tasks), 1)
                run.parent, run.depth = parent.id, min(run.depth, parent.depth - 1)
                run.until, run.allowed_tokens = min(run.until, parent.until), min(run.allowed_tokens, share)
                parent.children.append(run.id)
            self.async_step.runs[run.id] = run
            self.record(run, "began", {"parent": run.parent, "until": timestamp(run.until)}, {"task": task})
            runs.append(run)
        for run in runs:
            self.go_on(run)

    def briefing(self, run: SpecialistRun) -> Briefing:
        return Briefing(run, self.specialists)

    def lineage(self, run: SpecialistRun) -> list[SpecialistRun]:
        """The run and those above it."""
        return [run, *self.lineage(self.async_step.runs[run.parent])] if run.parent else [run]

    def limit_reached(self, run: SpecialistRun) -> Status | None:
        if self.ctx.now >= run.until:
            return "out_of_time"
        if run.turns >= self.specialists[run.specialist].limits.turns:
            return "out_of_turns"
        return "out_of_tokens" if run.tokens >= run.allowed_tokens else None

    def go_on(self, run: SpecialistRun, learnt: Recollection | None = None) -> None:
        """Ask for its next turn, unless a limit ends it."""
        run.lookup = None
        if learnt:
            run.memory.append(learnt)
        if limit := self.limit_reached(run):
            self.end(run, limit)
        else:
            question = self.briefing(run).question().model_dump(mode="json")
            self.ctx.schedule_beside(run.id, Job(Queue.NLP, {"turn": question}))

    def end(
        self, run: SpecialistRun, status: Status, result: dict[str, Any] | None = None, reason: str | None = None
    ) -> None:
        """Whoever waits for it goes on. `reason` enters the audit chain."""
        self._stop(run, status, result, reason)
        if run.parent is None:
            self._join(run, reason)
            return
        parent = self.async_step.runs[run.parent]
        if all(self.async_step.runs[child].report for child in parent.children):
            children, parent.children = [self.async_step.runs.pop(child) for child in parent.children], []
            tasks = [{"specialist": child.specialist, "task": child.task} for child in children]
            reports = [shortened(child.report, LONGEST_RESULT) for child in children]
            self.go_on(parent, Recollection(tool="delegate", arguments={"tasks": tasks}, result=reports))

    def stop_all(self) -> None:
        for run in self.async_step.running:
            if run.parent is None:
                self._stop(run, "withdrawn")

    def record(
        self, run: SpecialistRun, event: str, data: payloads.SpecialistDetails, attached: dict[str, Any] | None = None
    ) -> None:
        about: payloads.Specialist = {
            "action": self.async_step.intent.action,
            "run": run.id,
            "specialist": run.specialist,
            "event": event,
            **data,
        }
        self.ctx.record(Entry("specialist", about, attached))

    def _stop(
        self, run: SpecialistRun, status: Status, result: dict[str, Any] | None = None, reason: str | None = None
    ) -> None:
        for child in (self.async_step.runs[one] for one in run.children):
            if child.status == "running":
                self._stop(child, "withdrawn")
        self.ctx.drop_beside(run.id)
        run.report = {"status": status} | ({"progress": _progress(run)} if result is None else result)
        run.status, run.memory, run.lookup, run.children = status, [], None, []
        spent: payloads.SpecialistDetails = {"outcome": status, "turns": run.turns, "tokens": run.tokens}
        self.record(run, "ended", spent | {"cause": reason} if reason else spent, {"result": run.report})

    def _join(self, ended: SpecialistRun, reason: str | None) -> None:
        kind = self.ctx.call_of(self.async_step.intent)[1]
        assert isinstance(kind, Delegate)
        if ended.status != "done" and not kind.partial:
            self.stop_all()
            why = f"{ended.specialist} {STATUS_WORDS[ended.status]}" + (f": {reason}" if reason else "")
            self.async_step.ending = Ending(status="retry", reason=why)
        elif not self.async_step.running:
            reports = {run.specialist: run.report for run in self.async_step.runs.values() if run.parent is None}
            self.async_step.ending = Ending(status="done", result=reports)


def shortened(result: Any, most: int) -> Any:
    text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
    return result if len(text) <= most else f"{text[:most]}… (cut off, from {len(text):,} characters)"


def _progress(run: SpecialistRun) -> dict[str, Any]:
    found = [one for one in run.memory if one.result is not None][-_FINDINGS_REPORTED:]
    return {
        "turns": run.turns,
        "subtasks": [one.model_dump() for one in run.subtasks],
        "found": [{"tool": one.tool, "result": shortened(one.result, _LONGEST_FINDING)} for one in found],
    }
