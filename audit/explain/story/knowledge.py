"""The parts of a ticket's story that are about searches and drafts."""

from ticketplan.audit.explain.phrases import QUOTED, Data, Paragraph
from ticketplan.audit.records import payloads
from ticketplan.domain.display import count, excerpt

_VERDICTS = {
    "quoted": "Quoted the best article for {action}, as there is no endpoint to write a reply.",
    "supported": "{model} drafted {action}, and each claim passed its check.",
    "unsupported": "{model} drafted {action}, and the draft did not pass its check.",
    "unanswerable": "The articles do not answer the question, so {action} was not drafted.",
    "failed": "No draft for {action}: {failure}.",
}


def draft(data: payloads.Draft, text: Data) -> Paragraph:
    yield _VERDICTS[data["verdict"]].format_map(data)
    if context := text.get("context"):
        messages = count(len(context["conversation"]), "public message")
        yield f"It had {messages} and {count(len(context['articles']), 'article')}."
        for at, hit in enumerate(context["articles"]):
            yield f"{'Used' if at in data.get('sources', ()) else 'Not used'}: {_article(hit)}"
        if context["context"]:
            yield f"From the policy: {excerpt(context['context'], QUOTED)}"
    if data.get("checked_by"):
        yield f"Checked by: {', '.join(data['checked_by'])}."
    if text.get("objections"):
        yield f"Draft: “{excerpt(text['text'], 2000)}”"
        yield from text["objections"]


def search(text: Data) -> Paragraph:
    result = text["result"]
    yield f"Looked for “{excerpt(text['query'], 200)}”."
    yield from (f"Found: {_article(hit)}" for hit in result["articles"])
    if not result["found"]:
        yield f"No article is close enough; the best scores {result['score']:.2f}."


def _article(hit: Data) -> str:
    return f"{hit['title']} ({hit['source']}: {hit['article']}, version {hit['version'][:8]}, score {hit['score']:.2f})"
