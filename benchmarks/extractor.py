"""The embedded extractor on public data: accuracy and plausible sets beside a plain head, sentiment, and speed."""

import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import mean

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score

from benchmarks import extractor_speed, labelled
from benchmarks.rig.report import report, say
from ticketplan.domain.extraction import Example, Questions, TextFact
from ticketplan.domain.rulebook import Rulebook
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.heads.assessment import Assessor
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.nlp.trained_models import TrainedModels
from ticketplan.policy_files import load_policy

DRAWS = 5


def questions_of(examples):
    values = tuple(sorted({example.label for example in examples}))
    return Questions(facts={"intent": TextFact(values=values, examples=examples)})


def read(model, trained_model, texts, fact="intent"):
    return [one.facts[fact] for one in model.read(trained_model, texts, TokenBudget(), evidence=False)]


def plain_head(model, training, held_out):
    """A logistic head on the sentence embedding and TF-IDF. Gives its probabilities, and each true label's column."""
    wordings = [
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True),
    ]
    for wording in wordings:
        wording.fit([one.text for one in training])

    def features(examples):
        texts = [one.text for one in examples]
        return sparse.hstack([model.embed(texts)[:, 0], *(wording.transform(texts) for wording in wordings)]).tocsr()

    head = LogisticRegression(C=30, max_iter=1000).fit(features(training), [one.label for one in training])
    return head.predict_proba(features(held_out)), np.searchsorted(head.classes_, [one.label for one in held_out])


def size_by_threshold(likely, truth, coverage):
    """With the highest threshold that reaches the coverage, chosen with hindsight. The likeliest value always stays."""
    likely = np.where(likely == likely.max(axis=1, keepdims=True), 1, likely)
    threshold = np.quantile(likely[np.arange(len(truth)), truth], 1 - coverage, method="higher")
    return (likely >= threshold).sum(axis=1).mean()


def compare(model, trained_model, training, held_out):
    readings = read(model, trained_model, [one.text for one in held_out])
    pairs = list(zip(readings, held_out, strict=True))
    coverage = mean(one.label in reading.plausible for reading, one in pairs)
    likely, truth = plain_head(model, training, held_out)
    return {
        "accuracy": 100 * mean(reading.value == one.label for reading, one in pairs),
        "plain_accuracy": 100 * (likely.argmax(axis=1) == truth).mean(),
        "coverage": 100 * coverage,
        "set_size": mean(len(reading.plausible) for reading in readings),
        "plain_set_size_at_same_coverage": size_by_threshold(likely, truth, coverage),
        "plain_set_size_at_95": size_by_threshold(likely, truth, 0.95),
        "sure": 100 * mean(len(reading.plausible) == 1 for reading in readings),
        "sure_of_chatter": 100
        * mean(len(one.plausible) == 1 for one in read(model, trained_model, labelled.chatter(500))),
    }


def sentiment(model):
    trained_model = model.learn(Rulebook(load_policy(None)).questions)
    written = labelled.rows(Path(__file__).with_name("sentiment_zh.csv"))
    chinese = [Example(text=row["text"], label=row["label"] == "unhappy") for row in written]
    tweets, complaints = labelled.support_tweets()[1], labelled.complaints()
    sets = {
        "held-out support tweets": tweets,
        "of them, without positive complaints": [one for one in tweets if one.label or one.text not in complaints],
        "model-written Chinese": chinese,
    }
    for name, examples in sets.items():
        readings = read(model, trained_model, [one.text for one in examples], "sentiment")
        happy, unhappy = recall_score(
            [one.label for one in examples], [r.value != "calm" for r in readings], average=None
        )
        figures = {"balanced_accuracy": 50 * (happy + unhappy), "happy": 100 * happy, "unhappy": 100 * unhappy}
        yield (
            f"sentiment, {len(examples):,} {name}",
            figures | {"sure": 100 * mean(len(r.plausible) == 1 for r in readings)},
        )


def apart(job, *arguments):
    """In a process of its own, so that the memory is the job's."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


def measures(config):
    model, (rest, held_out) = Assessor(config), labelled.banking()
    yield from sentiment(model)
    draws = [labelled.few(rest, 10, seed) for seed in range(DRAWS)]
    runs = [compare(model, model.learn(questions_of(draw)), draw, held_out) for draw in draws]
    gain = {"least_gain": min(run["accuracy"] - run["plain_accuracy"] for run in runs)}
    yield f"BANKING77, 10 a label, mean of {DRAWS}", {key: mean(run[key] for run in runs) for key in runs[0]} | gain
    trained_model = model.learn(questions := questions_of(rest))
    yield f"BANKING77, all {len(rest):,}", compare(model, trained_model, rest, held_out)
    TrainedModels(config.state_dir / "lessons", model.identity).put("bench", questions.hash, trained_model)
    yield "reading", apart(extractor_speed.reading, config, questions.hash, [one.text for one in held_out])
    yield "training on 10,000", apart(extractor_speed.training, config, questions_of((rest + held_out)[:10_000]))


def main():
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, figures in measures(NlpConfig(cache_dir=default_cache_dir(), state_dir=Path(folder))):
            say(f"Measured: {name}")
            rows += [
                {"measure": name, "figure": key, "value": round(float(value), 2)} for key, value in figures.items()
            ]
    report(rows)


if __name__ == "__main__":
    main()
