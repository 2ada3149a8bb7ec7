"""One seeded story. `python -m tests.engine.conversation.stories.story FIRST LAST` plays many and prints faults."""

import sys
from collections import Counter
from contextlib import suppress
from datetime import timedelta
from random import Random

from tests.engine.conversation.stories.customer import Customer
from tests.engine.conversation.stories.oracle import Broken, Oracle
from tests.engine.conversation.stories.reader import Reader
from tests.engine.conversation.stories.shop import EDITIONS, Write
from tests.engine.conversation.stories.system import System
from ticketplan.domain.errors import CheckError
from ticketplan.domain.field_groups.staff import Release
from ticketplan.domain.needs import needs_of, open_approvals
from ticketplan.domain.people import User
from ticketplan.engine import approvals, draft_release, interventions
from ticketplan.evaluation.scenarios.stage import CUSTOMER

MOVES = 16
FIRST, SECOND = "T-1", "T-2"
IN_COPY = {"id": "partner", "email": "partner@example.test"}
STAFF = {"role": "agent", "id": "staff"}
LEAD = User("lead", roles=("lead",))
MIXES = {
    "wrong": (0, 0.05, 0.2),
    "faults": (0, 0, 0.1),
    "haste": (0, 0.3, 0.6),
    "forgery": (0, 0, 0.15),
    "helpdesk": (False, True),
    "staffed": (False, True),
    "tickets": (1, 1, 2),
}
CALM = {name: values[0] for name, values in MIXES.items()}
TROUBLES = ["drift", "drift", "fall_silent", "publish", "pause", "switch_mode", "hold_credits"]
TROUBLES += ["take_over", "reply", "cancel", "solve", "merge", "erase"]


class Story:
    """Each story has its own mix of troubles, so that calm ones get far and wild ones meet in odd ways."""

    def __init__(self, seed, **given):
        self.random = random = Random(seed)
        mix = {name: random.choice(values) for name, values in MIXES.items()}
        mix |= {"troubles": random.sample(TROUBLES, random.choice([1, 2, 4]))} | given
        self.oracle, self.customer, self.reader = Oracle(), Customer(random), Reader(random, mix["wrong"])
        self.system = System(self.oracle, self.reader, random, mix["helpdesk"], mix["faults"], mix["staffed"])
        self._haste, self._forgery, self._subjects = mix["haste"], mix["forgery"], [FIRST, SECOND][: mix["tickets"]]
        self._troubles = [getattr(self, name) for name in mix["troubles"] + ["merge"] * (mix["tickets"] - 1)]

    def play(self):
        random, system = self.random, self.system
        for _ in range(MOVES):
            system.now += timedelta(seconds=1)
            subject = random.choice(self._subjects)
            if subject in system.tickets and random.random() < (0.35 if system.busy else 0.2):
                random.choice(self._troubles)(subject)
            elif not (subject in system.tickets and random.random() < 0.75 and self.attend(subject)):
                self.write(subject)
            if random.random() >= self._haste:
                system.settle()
            for _ in range(random.randrange(12)):
                if system.busy:
                    system.step()
        if self.oracle.paused:
            self.pause(FIRST)
        system.wait(timedelta(days=30))
        self.oracle.at_the_end(system.tickets)
        return self.oracle.seen

    def write(self, subject):
        act, sentences = self.customer.message(self.oracle.threads[subject].last_reply, hasty=bool(self.system.busy))
        forges = subject in self.system.tickets and self.random.random() < self._forgery
        by_requester = not forges or self.random.random() < 0.5
        self.say(*sentences, act=act, subject=subject, by_requester=by_requester, verified=forges != by_requester)

    def say(self, *sentences, act="words", subject=FIRST, by_requester=True, verified=True):
        text = " ".join(sentence for sentence, _ in sentences)
        self.reader.meant[text] = sentences
        self.oracle.said(subject, text, act, by_requester=by_requester, verified=verified)
        author = {"role": "customer", "verified": verified} | (CUSTOMER if by_requester else IN_COPY)
        kind, more = ("message", {}) if subject in self.system.tickets else ("created", {"cc": [IN_COPY["email"]]})
        more["late"] = 3 * (kind == "message" and act in ("words", "wish") and self.random.random() < self._haste / 4)
        self.system.send(subject, kind, body=text, author=author, automatic=act == "automatic", **more)

    def attend(self, subject):
        """Staff do what the ticket is on their list for. Gives whether there was something."""
        ticket, thread = self.system.tickets[subject], self.oracle.threads[subject]
        need = next(iter(needs_of(ticket)), "hand_off" if ticket.is_with_people and not ticket.merged else None)
        with suppress(CheckError), self.system.staff(subject) as ctx:
            if need == "approval":
                approval, granted = next(open_approvals(ticket))[1], self.random.random() < 0.85
                with suppress(approvals.Outdated):
                    approvals.answer(ctx, approval.id, LEAD, granted=granted)
                    if granted:
                        self.oracle.approved(
                            subject, Write.of(approval.arguments), during_a_call=subject in self.system.out
                        )
            elif need == "draft":
                parts = self.system.drafts[subject][-(ticket.agenda.draft_parts or 1) :]
                text = "\n\n".join(text for _, text in parts)
                text = text.replace("order=AB-1", "order=AB-9") if self.random.random() < self._haste / 2 else text
                draft_release.release(
                    ctx, Release(action=parts[-1][0], text=text, by="lead", revision=ticket.text_revision)
                )
                thread.may_repeat = True
            elif need == "parked" and subject not in self.system.out:
                intent = ticket.intent
                done = intent.key in {*self.system.shop.keys, *self.system.posted} if intent and intent.open else None
                interventions.resolve_parked(ctx, "lead", done=done)
                if ticket.erased or done is None:
                    self.oracle.staff_took(subject)
            elif need == "question":
                interventions.correct(ctx, "angry", "false", "lead")
            elif need in ("hand_off", "unanswered"):
                interventions.hand_back(ctx, "lead")
                thread.with_staff = thread.was_taken = ticket.is_solved
                thread.untold = []
            else:
                raise CheckError("There is nothing to do.")
            self._staff_did(subject, f"see to its {need}")
            return True
        return False

    def drift(self, _):
        self.system.shop.drift(self.random)
        self.oracle.log("The shop's data changes.")

    def fall_silent(self, _):
        time = self.random.choice([timedelta(minutes=20), timedelta(days=1), timedelta(days=4), timedelta(days=9)])
        self.system.settle()
        self.oracle.log(f"{time} pass.")
        self.system.wait(time)

    def publish(self, _):
        self.system.publish(edition := self.random.choice(EDITIONS))
        self.oracle.log(f"{edition} is published.")

    def pause(self, _):
        controls = self.system.controls
        paused = set() if self.oracle.paused else {self.random.choice(["all", "all", "credit", "orders"])}
        controls.paused, self.oracle.paused = "all" in paused, paused
        controls.paused_actions = [name + end for name in paused - {"all"} for end in ("", ".approved")]
        self.oracle.log(f"Paused: {', '.join(paused) or 'nothing'}.")
        self.system.call_those_who_wait()

    def switch_mode(self, _):
        self.switch_to(self.random.choice(["draft", "shadow"]) if self.oracle.mode == "live" else "live")

    def hold_credits(self, _):
        """One action has a mode of its own."""
        mode = None if self.oracle.credit_mode else self.random.choice(["draft", "shadow"])
        self.system.controls.action_modes = dict.fromkeys(["credit", "credit.approved"] if mode else [], mode)
        self.oracle.credit_mode = mode
        self.oracle.log(f"The mode of credits is {mode}.")

    def switch_to(self, mode):
        self.system.controls.mode, self.oracle.mode, self.oracle.is_troubled = mode, mode, True
        self.oracle.log(f"The mode is {mode}.")

    def take_over(self, subject):
        with self.system.staff(subject) as ctx:
            self._staff_did(subject, "take it over")
            self.oracle.staff_took(subject)
            interventions.take_over(ctx, "lead")

    def reply(self, subject):
        self._staff_did(subject, "reply")
        self.oracle.staff_took(subject)
        thread, text = self.oracle.threads[subject], "Is there anything else?"
        thread.last_reply, thread.shown = text, []
        self.system.send(subject, "message", body=text, author=STAFF)

    def cancel(self, subject):
        with suppress(CheckError), self.system.staff(subject) as ctx:
            interventions.cancel(ctx, "lead")
            self._staff_did(subject, "cancel its plan")
            self.oracle.staff_took(subject)

    def solve(self, subject):
        self._staff_did(subject, "solve it")
        self.oracle.staff_took(subject)
        self.system.send(subject, "updated", status="solved", author=STAFF)

    def merge(self, _):
        if len(self.system.tickets) == 2 and not self.oracle.targets:
            self.oracle.targets[FIRST] = SECOND
            self._staff_did(FIRST, f"merge it into {SECOND}")
            self.oracle.staff_took(FIRST)
            self.system.send(FIRST, "merged", into=SECOND, author=STAFF)

    def erase(self, subject):
        self._staff_did(subject, "erase it")
        self.oracle.staff_took(subject)
        thread = self.oracle.threads[subject]
        thread.consents, thread.shown, thread.last_reply = [], [], None
        self.system.erase(subject)

    def _staff_did(self, subject, what):
        self.oracle.log(f"{subject}: staff {what}.")
        self.oracle.stirred(subject)


if __name__ == "__main__":
    seen, broken = Counter(), {}
    for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        story = Story(seed)
        try:
            seen += story.play()
        except Exception as error:
            promise = error.promise if isinstance(error, Broken) else repr(error)
            broken.setdefault(promise, []).append((len(story.oracle.story), seed, story.oracle.story))
    for promise, stories in broken.items():
        _, seed, lines = min(stories)
        print(f"\n{promise}: seeds {[one[1] for one in stories]}. The shortest is {seed}.", *lines, sep="\n  ")
    print(dict(seen))
    sys.exit(bool(broken))
