"""The reader of requests and the speech acts, on public data. It was tuned on one half, and this reports the other."""

import json
import random
import tempfile
import time
from pathlib import Path
from statistics import median
from zlib import crc32

from benchmarks import labelled
from benchmarks.rig.report import report, say
from tests.nlp.shop_requests import MESSAGES, SHOP
from ticketplan.domain.extraction import NOTHING, OTHER, Dialogue, Meaning, Questions
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader
from ticketplan.text.keywords import snake_case
from ticketplan.text.speech_acts import acts_of

MOST_TEXTS = 500
NLUPP_REQUESTS = (
    "appointment balance cheque contactless direct_debit limits loan lost_stolen mortgage overdraft pin refund".split()  # noqa: SIM905
)
NLUPP_ANSWERS = {"affirm", "deny", "dont_know", "thank", "greet", "acknowledge", "end_call"}
NLUPP_ACTS = {"affirms": "affirm", "denies": "deny", "cannot_answer": "dont_know", "person": "handoff"}
# These are meant to hold only where the text says nothing else, so their recall is over texts of that one label.
NLUPP_WHOLE_ACTS = {"yes": "affirm", "no": "deny", "thanks": "thank", "greeting": "greet", "repeat": "repeat"}


def is_held_out(text):
    return crc32(text.encode()) % 2 == 1


def lines(name):
    return [json.loads(line) for line in (labelled.FOLDER / name).read_text().splitlines()]


def nlupp():
    return [(row["text"], set(row.get("intents", ())), row.get("slots")) for row in lines("nlupp_banking.jsonl")]


def sets():
    """Each has its requests' names, and texts with their labels. A text with none of the names is out of scope."""
    banking = [(row["text"], {row["category"]}) for row in labelled.rows(labelled.FOLDER / "banking77_train.csv")]
    insurance = [(row["utterance"], {row["intent"]}) for row in lines("dstc11_insurance_utterances.jsonl")]
    for name, texts, count in (("BANKING77", banking, 50), ("DSTC11", insurance, 14)):
        yield name, random.Random(0).sample(sorted({label for _, (label,) in texts}), count), texts
    yield "NLU++", NLUPP_REQUESTS, [(text, labels) for text, labels, _ in nlupp() if labels - NLUPP_ANSWERS]


def trials(each, wanted=is_held_out):
    """A request has its label for a name, no description, and examples from the half that was tuned on."""
    for name, names, texts in sets():
        texts = [(text, labels & set(names)) for text, labels in random.Random(0).sample(texts, len(texts))]
        taught = {n: [text for text, labels in texts if labels == {n} and not is_held_out(text)][:each] for n in names}
        used = {text for examples in taught.values() for text in examples}
        dialogue = Dialogue(requests={snake_case(n): Meaning(examples=examples) for n, examples in taught.items()})
        tried = [(text, set(map(snake_case, labels))) for text, labels in texts if wanted(text) and text not in used]
        yield name, dialogue, tried[:MOST_TEXTS]


def read(reader, dialogue, texts):
    questions = Questions(dialogue=dialogue)
    reader.learn("bench", questions)
    return [extraction.utterance for extraction in reader.read("bench", questions.hash, texts)]


def opened(utterance):
    return {one.plausible[0] for one in utterance.clauses if len(one.plausible) == 1 and one.plausible[0][0] != "("}


def outcome(utterance, labels):
    if opened(utterance) - labels:
        return "wrong"
    if opened(utterance):
        return "right"
    return "asked" if any(labels.intersection(clause.plausible) for clause in utterance.clauses) else "missed"


def percent(flags):
    flags = list(flags)
    return round(100 * sum(flags) / len(flags), 1) if flags else None


def figures(utterances, tried):
    inside = [(one, labels) for one, (_, labels) in zip(utterances, tried, strict=True) if labels]
    outside = [one for one, (_, labels) in zip(utterances, tried, strict=True) if not labels]
    outcomes = [outcome(*pair) for pair in inside]
    return {
        "texts": len(tried),
        **{kind: percent(one == kind for one in outcomes) for kind in ("right", "asked", "wrong", "missed")},
        "needless_other": percent(
            bool(opened(one)) and any(clause.plausible[0] == OTHER for clause in one.clauses) for one, _ in inside
        ),
        "out_of_scope_opened": percent(bool(opened(one)) for one in outside),
    }


def shop_messages():
    return [(text, {label} & SHOP.requests.keys()) for text, label in MESSAGES]


def answers(wanted=is_held_out):
    return [text for text, labels, _ in nlupp() if labels <= NLUPP_ANSWERS and wanted(text)]


def complaints():
    rows = labelled.rows(labelled.FOLDER.parent / "exports" / "cfpb_narratives.csv")
    return [max(row.values(), key=len) for row in rows]


def requests(reader, model):
    for each in (1, 3, 10):
        for name, dialogue, tried in trials(each):
            utterances = read(reader, dialogue, [text for text, _ in tried])
            yield f"{name}, {each} a request, {model}", figures(utterances, tried)
            if name == "NLU++":
                said = read(reader, dialogue, answers())
                quiet = percent(all(clause.plausible[0] == NOTHING for clause in one.clauses) for one in said)
                opens = percent(bool(opened(one)) for one in said)
                yield f"NLU++ answers, {each} a request, {model}", {"nothing": quiet, "opened": opens}
    tried = shop_messages()
    yield f"shop, model-written and tuned on, {model}", figures(read(reader, SHOP, [text for text, _ in tried]), tried)
    long = read(reader, SHOP, [text for text in complaints() if is_held_out(text) and len(text.split()) > 120])
    nothing = percent(clause.plausible == (NOTHING,) for one in long for clause in one.clauses)
    counts = [len(opened(one)) for one in long]
    yield f"long complaints, {model}", {"nothing": nothing, "opened": percent(map(bool, counts)), "most": max(counts)}


def acts(wanted=is_held_out):
    texts = [(acts_of(text), labels, slots) for text, labels, slots in nlupp() if wanted(text)]
    for act, label in (NLUPP_ACTS | NLUPP_WHOLE_ACTS).items():
        # To NLU++, "ok" only acknowledges and "bye" only ends the call.
        alike = {label} | {"affirm": {"acknowledge"}, "thank": {"end_call"}}.get(label, set())
        precise = [bool(labels & alike) for found, labels, _ in texts if act in found]
        recalled = [
            act in found
            for found, labels, slots in texts
            if (label in labels if act in NLUPP_ACTS else labels == {label} and not slots)
        ]
        yield f"act {act}", {"texts": len(recalled), "precision": percent(precise), "recall": percent(recalled)}


def speed(reader):
    def milliseconds(work, texts):
        times = []
        for text in texts:
            started = time.perf_counter()
            work(text)
            times.append(1000 * (time.perf_counter() - started))
        return round(median(times), 3)

    read(reader, SHOP, [])
    known = Questions(dialogue=SHOP).hash
    long = " ".join(" ".join(complaints()).split()[:2000])
    for name, texts in (("short", [text for text, _ in MESSAGES]), ("2,000 words", [long] * 5)):
        reading = milliseconds(lambda text: reader.read("bench", known, [text]), texts)
        yield f"milliseconds, {name}", {"acts": milliseconds(acts_of, texts), "reading": reading}


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        config = NlpConfig(cache_dir=default_cache_dir(), state_dir=Path(folder))
        embedded, wording = Reader(config), Reader(config.model_copy(update={"embedding_model": "none"}))
        for measures in (acts(), requests(embedded, "embedded"), requests(wording, "TF-IDF"), speed(embedded)):
            for name, found in measures:
                say(f"Measured: {name}")
                rows += [{"measure": name, "figure": key, "value": value} for key, value in found.items()]
    report(rows)


if __name__ == "__main__":
    main()
