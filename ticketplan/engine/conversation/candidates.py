"""What one remark offers for one answer: the values that it gives, leaves open or denies. It changes nothing."""

import re
from typing import Any, NamedTuple

from ticketplan.domain.conversation import Mentioned, Remark, RequestState
from ticketplan.domain.mentions import is_denied
from ticketplan.domain.request_facts import Blank, RequestView, name_of
from ticketplan.engine.context import TicketContext
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.requests.model import Wanted
from ticketplan.planner.policy.texts import versions
from ticketplan.text.choices import Choice, Option, choose, parts_about
from ticketplan.text.sentences import sentences

_WORD = re.compile(r"\w+")


class Candidates(NamedTuple):
    """What one remark says of one answer. For a choice, the values are the options' keys."""

    sure: list[Any] = []  # noqa: RUF012
    between: list[Any] = []  # noqa: RUF012
    denied: list[Any] = []  # noqa: RUF012
    unknown: bool = False


def candidates_in(ctx: TicketContext, view: RequestView, blank: Blank, remark: Remark) -> Candidates:
    wanted, asked = blank.wanted, remark.answers == blank.key
    text = remark.text if asked else _about_the_item(view, blank, remark)
    if wanted.is_choice and not asked and blank.is_filled and view.is_iterated(blank.name):
        # "Sorry, I meant the black one" is about what an item is to become, and names no other item.
        text = text if any(parts_about(text, [Option(one.id, blank.label(one)) for one in blank.offers])) else ""
    if wanted.is_choice:
        return _options_in(ctx, view, blank, remark, text) if text else Candidates()
    if wanted.type == "attachment":
        return Candidates(remark.attachments if wanted.many else remark.attachments[:1])
    if wanted.type == "yes_no":
        said = {"affirms", "denies"} & set(remark.acts)
        return Candidates(["affirms" in said] if asked and len(said) == 1 else [])
    if wanted.type == "text":
        is_idle = {"cannot_answer", "nudge", "repeat", "greeting", "thanks", "yes"} & set(remark.acts)
        # "Why do you need that?" is no address.
        asks_back = "asks" in remark.acts and text.strip().endswith(("?", "？")) and len(sentences(text)) == 1
        return Candidates([text.strip()] if asked and text.strip() and not (is_idle or asks_back) else [])
    found = [one for one in found_in(remark, wanted, asked=asked) if one.words in text and not _is_a_label(one, remark)]
    if len(rivals := rivals_of(view, wanted)) > 1:
        found = _share_of(view, blank, remark, found, rivals)
    meanings = view.state.unsure.get(blank.key) or []
    if asked and len(meanings) > 1 and not found:
        # "The first" and "both" answer "That could mean A or B".
        options = [Option("", spoken(one, wanted.type, blank.scope)) for one in meanings]
        return Candidates([meanings[at] for at in choose(text, options, asked=True, many=wanted.many).picked])
    if wanted.type == "money":
        answer = view.state.answers.get(blank.key)
        found = _with_currency(found, [answer.value] if answer and not wanted.many else meanings)
    return _values_in(blank, found, text, asked, is_subject=blank.key == view.subject_key)


def rivals_of(view: RequestView, wanted: Wanted) -> list[str]:
    """The answers that are found in the same way, such as a first day and a last."""
    return [name for name, one in view.request.collect.items() if wanted.detail and one.detail == wanted.detail]


def spoken(value: Any, kind: str | None, scope: dict[str, Any]) -> str:
    is_formatted = kind in ("date", "money")
    return render(f"{{{{ value | {kind} }}}}", scope | {"value": value}) if is_formatted else name_of(value)


def _share_of(
    view: RequestView, blank: Blank, remark: Remark, found: list[Mentioned], rivals: list[str]
) -> list[Mentioned]:
    """A value for each is taken in the order listed, as the confirmation shows that. A lone one must be named."""
    said = [one for one in found if not one.denied]
    if len(said) == len(rivals) and view.request.confirm and remark.answers in (None, rivals[0]):
        options = [Option(one.words, one.words) for one in said]
        if not (blank.wanted.many or choose(remark.text, options, asked=False, many=True).between):
            return [said[rivals.index(blank.name)]]
    named = [name for name in rivals if re.search(rf"\b{name.replace('_', '.')}\b", remark.text, re.IGNORECASE)]
    return found if remark.answers == blank.key or (named == [blank.name] and remark.answers not in rivals) else []


def _is_a_label(found: Mentioned, remark: Remark) -> bool:
    """ "3 February" may pick the appointment of that day, and then names no new one."""
    words = set(_WORD.findall(found.words.casefold()))
    labels = remark.listed.labels if remark.listed else ()
    return any(words <= set(_WORD.findall(label.casefold())) for label in labels)


def found_in(remark: Remark, wanted: Wanted, *, asked: bool) -> list[Mentioned]:
    """A bare "20" is an amount only where one was asked for, or is corrected."""
    takes_bare = asked or "corrects" in remark.acts
    return [one for one in remark.found.get(wanted.detail or "", ()) if takes_bare or not one.bare]


def takes_back_a_part(state: RequestState, text: str) -> bool:
    """As "I will keep the lamp" does of a kettle and a lamp. That corrects the request, and does not withdraw it."""
    lists = ([Option("", label) for label in answer.labels] for answer in state.answers.values() if answer.labels)
    return any(0 < len(choose(text, chosen, asked=False, many=True).denied) < len(chosen) for chosen in lists)


def _with_currency(found: list[Mentioned], earlier: list[Any]) -> list[Mentioned]:
    """After "20 euros", "make it 30" is in euros too."""
    currencies = {one.get("currency") for one in earlier}
    if len(currencies) != 1 or (currency := currencies.pop()) is None:
        return found
    return [one.model_copy(update={"values": [{"currency": currency} | v for v in one.values]}) for one in found]


def _values_in(blank: Blank, found: list[Mentioned], text: str, asked: bool, *, is_subject: bool) -> Candidates:
    denied = [value for one in found if one.denied for value in one.values]
    found = [one for one in found if not one.denied and not is_denied(one.values, denied)]
    if blank.wanted.prefer == "future" and not asked:
        # "I bought it on 3 March 2026" is no day for a pick-up.
        found = [one for one in found if max(one.values) >= blank.scope["message"]["time"][:10]]
    values = list({repr(value): value for one in found for value in one.values}.values())
    if any(len(one.values) > 1 for one in found):
        return Candidates([], values, denied)
    if (blank.wanted.pattern or is_subject) and len(values) > 1:
        # "A and B" names both, and "A or B" neither.
        choice = choose(text, [Option(one.words, one.words) for one in found], asked=False, many=blank.wanted.many)
        return Candidates([], values, denied) if choice.between else Candidates(values, [], denied)
    return Candidates(values, [], denied) if blank.wanted.many or len(values) < 2 else Candidates([], values, denied)


def _options_in(ctx: TicketContext, view: RequestView, blank: Blank, remark: Remark, text: str) -> Candidates:
    wanted, offers = blank.wanted, {offer.key: offer for offer in blank.offers}
    generic = " ".join([*versions(view.request.describe), *versions(wanted.ask), blank.name.replace("_", " ")])

    def read(keys: list[str], labels: list[str], *, asked: bool) -> Candidates:
        if asked and all(map(str.isdigit, labels)):
            # Such a list is not numbered, or "2" could mean two things.
            return Candidates(
                [k for k, one in zip(keys, labels, strict=True) if one in _WORD.findall(text) and k in offers]
            )
        options = [Option(offers[k].id if k in offers else "", label) for k, label in zip(keys, labels, strict=True)]
        choice: Choice = choose(text, options, asked=asked, many=wanted.many, generic=generic)
        picked, between, denied = ([keys[at] for at in some] for some in choice[:3])
        # An option that was shown and has gone since is none to take.
        return (
            Candidates(picked, between, denied, choice.unknown)
            if offers.keys() >= {*picked}
            else Candidates(unknown=True)
        )

    heard = Candidates()
    if remark.listed and remark.listed.key == blank.key:
        heard = read(remark.listed.ids, remark.listed.labels, asked=True)
        if "yes" in remark.acts and len(remark.listed.ids) == 1 and remark.listed.ids[0] in offers:
            return Candidates(remark.listed.ids)
    unlisted = offers.keys() - remark.listed.ids if remark.listed and remark.listed.key == blank.key else set()
    # The customer may name an option that was not listed, or name it in the fallback language.
    for language in dict.fromkeys((ctx.language, *ctx.playbook.policy.languages[:1])):
        if (is_empty := not (heard.sure or heard.between or heard.denied)) or unlisted:
            wider = read(list(offers), [blank.label(offer, language) for offer in blank.offers], asked=False)
            fits = {*wider.sure, *wider.between}
            heard = wider if is_empty or (fits and fits <= unlisted) else heard
    read_by_model = remark.values.get(f"{view.state.name}.{blank.name}")
    if read_by_model in offers and not (heard.sure or read_by_model in heard.denied):
        return Candidates([read_by_model], [], heard.denied)
    return heard


def _about_the_item(view: RequestView, blank: Blank, remark: Remark) -> str:
    """Of "the keyboard in black and the lamp in white", the part that concerns this answer's item."""
    siblings = [one for one in view.blanks if one.name == blank.name]
    if len(siblings) < 2:
        return remark.text
    parts = parts_about(remark.text, [Option("", _name_of_item(view, one.scope["item"])) for one in siblings])
    return parts[[one.key for one in siblings].index(blank.key)]


def _name_of_item(view: RequestView, item: Any) -> str:
    """One with no name of its own goes by the label under which it was chosen."""
    labels = (one.label(offer) for one in view.blanks for offer in one.offers if offer.value is item)
    return name_of(item) if not isinstance(item, dict) or "name" in item else next(labels, name_of(item))
