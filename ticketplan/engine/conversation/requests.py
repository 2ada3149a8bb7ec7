"""The life of a request: it is opened, its steps run, and it ends. Each change is recorded."""

from typing import Any

from ticketplan.audit.records import payloads
from ticketplan.audit.records.entries import Entry
from ticketplan.domain.conversation import Passage, Question, Remark, RequestState, RequestStatus
from ticketplan.domain.results import expire
from ticketplan.engine.context import Step, TicketContext
from ticketplan.engine.conversation.stock_texts import stock_text
from ticketplan.engine.waits import end_approval, end_wait
from ticketplan.planner.policy.manners import StockText
from ticketplan.planner.policy.model import Action
from ticketplan.planner.policy.requests.clusters import numbered
from ticketplan.planner.policy.texts import in_language

MOST_OPEN = 20
REMARKS_KEPT = 12
_ENDED_KEPT = 100


def open_request(ctx: TicketContext, name: str, remarks: list[Remark], *, verified: bool) -> RequestState | None:
    """None if too many are open. That one is then left to staff."""
    talk = ctx.conversation
    if len(talk.open) >= MOST_OPEN:
        leave_rest_to_staff(ctx, "not_covered", f"More than {MOST_OPEN} requests were made at once.")
        return None
    number = 1 + max((one.number for one in talk.requests if one.name == name), default=0)
    state = RequestState(name=name, number=number, turn=ctx.ticket.heard, verified=verified)
    for remark in remarks:
        add_remark(ctx, state, remark)
    talk.requests.append(state)
    note(ctx, state, "opened")
    return state


def add_remark(ctx: TicketContext, state: RequestState, remark: Remark) -> None:
    state.remarks = [*state.remarks, remark.model_copy(update={"number": ctx.conversation.next_number()})]
    del state.remarks[:-REMARKS_KEPT]


def note(ctx: TicketContext, state: RequestState, event: str, answer: str | None = None, shown: Any = None) -> None:
    data = payloads.Request(request=state.label, event=event)
    data |= {"answer": answer} if answer else {}
    ctx.record(Entry("request", data, None if shown is None else {"value": shown}))
    if turn := ctx.conversation.turn:
        turn.progress = True


def void(ctx: TicketContext, state: RequestState) -> None:
    """What the customer and the approver agreed to is no longer what would be done."""
    if state.yes:
        state.yes = None
        note(ctx, state, "confirmation_void")
    for action in _actions_of(ctx, state) & ctx.ticket.approvals.keys():
        end_approval(ctx, action, "void")


def doubt_the_yes(ctx: TicketContext, question: Question | None) -> None:
    """After a yes, words such as "hold on" may take it back, so it is asked for again. An approval stands meanwhile."""
    for state in ctx.conversation.open:
        is_meant = question is None or state.label in question.bindings
        if state.yes and is_meant and not has_set_off(ctx, state):
            state.yes = None
            note(ctx, state, "confirmation_void")


def take_up_again(ctx: TicketContext, ended: RequestState, remark: Remark, *, verified: bool) -> None:
    """A new request with the answers of one that has ended, and the words that correct them."""
    if state := open_request(ctx, ended.name, [], verified=verified or ended.verified):
        for name in ("remarks", "matched", "answers", "subject_key", "listed"):
            setattr(state, name, getattr(ended, name))
        add_remark(ctx, state, remark.model_copy(update={"acts": [*remark.acts, "corrects"]}))


def has_set_off(ctx: TicketContext, state: RequestState) -> bool:
    """Its `do` is done or under way. One that failed, and waits to be tried again, can still be called off."""
    return state.acted or not _actions_of(ctx, state).isdisjoint(ctx.ticket.missions)


def end(ctx: TicketContext, state: RequestState, status: RequestStatus) -> None:
    ticket, actions = ctx.ticket, _actions_of(ctx, state)
    for action in sorted(actions & ticket.agenda.waits.keys()):
        end_wait(ctx, action, "withdrawn")
    for action in sorted(actions & ticket.approvals.keys()):
        end_approval(ctx, action, "withdrawn")
    ticket.holds = {name: hold for name, hold in ticket.holds.items() if name not in actions}
    state.status, state.stage, state.yes = status, "ended", None
    if status in ("refused", "withdrawn"):
        ctx.conversation.just_ended = state.model_copy(deep=True)
    note(ctx, state, status)


def say(ctx: TicketContext, text: StockText, state: RequestState | None = None, **keys: Any) -> None:
    """Gather a stock text about a request."""
    wish = wish_of(ctx, state.name) if state else ""
    ctx.conversation.gathered.append(Passage(text=stock_text(ctx, text, wish=wish), of_request=True, **keys))


def wish_of(ctx: TicketContext, name: str) -> str:
    request = ctx.playbook.policy.requests.get(name)
    return in_language(request.describe, ctx.language) if request else name.replace("_", " ")


def leave_rest_to_staff(ctx: TicketContext, reason: str, *causes: str) -> None:
    """A hand-off silences the agent, so it waits until no request is open."""
    talk = ctx.conversation
    talk.hand_off, talk.causes = talk.hand_off or reason, list(dict.fromkeys([*talk.causes, *causes]))[:20]


def read_again(ctx: TicketContext, label: str) -> None:
    """So that the requirements are checked on fresh data just before `do`, however long its results would count."""
    policy, agenda, state = ctx.playbook.policy, ctx.ticket.agenda, ctx.conversation.request(label)
    assert state is not None
    if (cluster := policy.compiled.get(label)) is None:
        return  # The policy has lost the request, which the next decision ends.
    for action in cluster.reads.values():
        name = numbered(action, state.number) if action in cluster.actions else action
        if name in agenda.results:
            expire(agenda, name, policy)


def set_off(step: Step) -> None:
    label, duty = step.ctx.playbook.policy.duties.get(step.action.name, (None, None))
    if label and duty and duty.role == "do":
        view = step.view.requests[label]
        before = {name for part, inputs in view.cluster.inputs.items() if part != "ended" for name in inputs}
        results = {name: data for name, data in view.scope["results"].items() if f"results.{name}" in before}
        view.state.frozen = {"answers": view.scope["answers"], "results": results, "parts": view.parts}
        view.state.frozen["labels"] = view.scope["labels"]


def finish(ctx: TicketContext, action: Action) -> None:
    """One of a request's steps has had its effect. The policy may have changed since it began."""
    label, duty = ctx.duty_of(action)
    if not (duty and (state := ctx.conversation.request(label))):
        return
    request = ctx.playbook.policy.requests.get(state.name)
    if duty.role == "do":
        state.acted, state.status, state.interrupted = True, "done", False
    elif duty.role == "reply" and request:
        if request.hand_off:
            leave_rest_to_staff(ctx, "request", f"{state.label} is for a person to finish.")
        elif not request.reply:
            say(ctx, "done", state, is_response=True, status=request.status)
        end(ctx, state, "handed_off" if request.hand_off else "done")
    elif duty.role == "refuse" and request:
        root, _, name = duty.part.partition(".")
        requirement = request.require[int(name) - 1] if root == "require" else None
        if for_staff := action.do is None or (requirement is not None and requirement.hand_off):
            why = f"{requirement.that} does not hold" if requirement else f"there is no {name} to choose"
            leave_rest_to_staff(ctx, "request", f"{state.label} has stopped, as {why}.")
        end(ctx, state, "handed_off" if for_staff else "refused")


def clear_away(ctx: TicketContext) -> bool:
    """End what people have taken or the policy has lost, and take what has ended from the planner. Gives if any."""
    ticket, talk = ctx.ticket, ctx.conversation
    if not (talk.requests or talk.unclear or talk.gathered or talk.hand_off):
        return False
    before = talk.labels
    if ticket.is_with_people:
        leave_to_people(ctx)
    end_what_the_policy_lost(ctx)
    for at, state in enumerate(talk.requests):
        # The conversation has gone on without it, so a later hand-back must not bring it up again.
        has_lapsed = state.interrupted and not ticket.is_with_people
        if state.stage == "ended" or has_lapsed:
            state.stage, state.interrupted = "gone", state.interrupted and not has_lapsed
            if state.status != "handed_off":
                # Its subject stays, as "then refund it" may follow.
                kept = {key: answer for key, answer in state.answers.items() if key == state.subject_key}
                talk.requests[at] = state.outline().model_copy(
                    update={"answers": kept, "subject_key": state.subject_key}
                )
    if len(talk.requests) > _ENDED_KEPT + MOST_OPEN:
        newest = {one.name: one for one in talk.requests}
        talk.requests.remove(next(one for one in talk.requests if one.stage == "gone" and newest[one.name] is not one))
    return talk.labels != before


def end_what_the_policy_lost(ctx: TicketContext) -> None:
    for state in ctx.conversation.open:
        if state.name not in ctx.playbook.policy.requests:
            leave_rest_to_staff(ctx, "request", f"The policy no longer has the request {state.name}.")
            end(ctx, state, "done" if state.acted else "handed_off")


def leave_to_people(ctx: TicketContext) -> None:
    states = [one for one in ctx.conversation.open if not one.acted]
    ctx.conversation.leave_to_people()
    for state in states:
        end(ctx, state, "handed_off")


def _actions_of(ctx: TicketContext, state: RequestState) -> set[str]:
    return {name for name, (label, _) in ctx.playbook.policy.duties.items() if label == state.label}
