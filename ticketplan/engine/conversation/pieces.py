"""A message cut into pieces: each clause with its acts, its values and what it may ask for."""

from typing import NamedTuple

from ticketplan.domain.conversation import (
    Mentioned,
    Question,
    Receipt,
    Remark,
)
from ticketplan.domain.extraction import NOTHING, Extraction
from ticketplan.domain.field_groups.messages import CustomerText
from ticketplan.engine.conversation.answers import MOST_CHARACTERS
from ticketplan.engine.conversation.candidates import found_in
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.text.choices import Option, choose
from ticketplan.text.speech_acts import acts_of

IDLE = {"nudge", "repeat", "greeting", "thanks", "wait"}


class Piece(NamedTuple):
    """One clause, with what it may ask for. The likeliest comes first."""

    remark: Remark
    plausible: tuple[str, ...]

    def has(self, *acts: str) -> bool:
        return any(act in self.remark.acts for act in acts)


def pieces_of(text: CustomerText, receipt: Receipt, extraction: Extraction | None) -> list[Piece]:
    utterance = extraction.utterance if extraction else None
    spans = [(one.start, one.end, one.plausible) for one in (utterance.clauses if utterance else ())]
    pieces: list[Piece] = []
    for start, end, plausible in spans or [(0, 0, (NOTHING,))]:
        found = {
            name: [
                Mentioned(
                    words=text.text[one.start : one.end], values=list(one.values), denied=one.denied, bare=one.bare
                )
                for one in mentions
                if start <= one.start < end
            ]
            for name, mentions in (extraction.found.items() if extraction else ())
        }
        remark = Remark(
            text=text.text[start:end],
            acts=sorted(acts_of(text.text[start:end])),
            found={name: some for name, some in found.items() if some and name.startswith("(")},
            values=utterance.values if utterance else {},
            attachments=receipt.attachments,
        )
        # In "Also, the lamp is late. I want it cancelled", the lamp belongs to the request that follows.
        is_lead_in = bool(pieces) and pieces[-1].plausible == (NOTHING,) and pieces[-1].has("adds")
        if is_lead_in and "refers_back" in remark.acts and plausible != (NOTHING,):
            remark = joined([pieces.pop().remark, remark])
        pieces.append(Piece(remark, plausible))
    return pieces


def joined(remarks: list[Remark]) -> Remark:
    found: dict[str, list[Mentioned]] = {}
    for remark in remarks:
        for name, mentions in remark.found.items():
            found[name] = [*found.get(name, ()), *mentions][:50]
    acts = {act for remark in remarks for act in remark.acts}
    return Remark(
        text=" ".join(remark.text for remark in remarks)[:MOST_CHARACTERS],
        acts=sorted(acts if len(remarks) == 1 else acts - IDLE - {"yes", "no", "all_well"}),
        found=found,
        values={name: value for remark in remarks for name, value in remark.values.items()},
        attachments=next((remark.attachments for remark in remarks if remark.attachments), []),
        asks_anew=any(remark.asks_anew for remark in remarks),
    )


def is_answer_to(piece: Piece, question: Question, wanted: Wanted | None) -> bool:
    """Whether it has the shape of an answer to the question."""
    remark = piece.remark
    if wanted is None:
        return False
    if listed := question.listed:
        options = [Option(key.partition("~")[0], label) for key, label in zip(listed.ids, listed.labels, strict=True)]
        is_read = any(name.endswith(f".{question.name}") for name in remark.values)
        return is_read or any(choose(remark.text, options, asked=True, many=wanted.many)[:3])
    if wanted.type == "yes_no":
        return piece.has("affirms", "denies")
    return wanted.type == "text" or bool(
        remark.attachments if wanted.type == "attachment" else found_in(remark, wanted, asked=True)
    )
