"""A policy that answers from articles, and a stand-in model that writes and judges as it is told."""

import json

from tests.support.fake_llm import FakeLlm, Raw
from ticketplan.importers.articles import read_articles
from ticketplan.importers.input_files import ReadOptions
from ticketplan.knowledge import import_source
from ticketplan.policy_files import STARTERS

ARTICLES = STARTERS / "help-centre" / "articles"
POLICY = """
version: 1
name: help
facts:
  article_answers: {from: record, expr: results.find.found}
  answered: {from: agent, reset: on_message}
goals: [{name: answer, want: {answered: true}}]
actions:
  - {name: find, gives: {article_answers: true}, do: {search: {top: 2}}}
  - name: answer
    needs: {article_answers: true}
    gives: {answered: true}
    do: {reply: {draft: true, status: solved}}
hand_off: {team: support}
"""
QUESTION = "How long does standard delivery take?"
FIVE_DAYS = "Hello! Standard delivery takes five working days."
SOURCE = "\n\n[1] Delivery https://help.example.test/delivery"


def load(tenant, path=ARTICLES, source="help", config=None, **more):
    read = read_articles(path, ReadOptions())
    return import_source(
        tenant.database, tenant.name, config or tenant.settings.nlp, source, read, origin=str(path), **more
    )


class Scripted(FakeLlm):
    """`reply` is what it drafts. As a judge, it supports every sentence without the word in `doubts`."""

    def __init__(self):
        super().__init__(self._answer)
        self.reply, self.doubts = FIVE_DAYS, "insured"

    def _answer(self, text):
        if sentences := json.loads(text).get("sentences"):
            if isinstance(self.doubts, Raw):
                return self.doubts
            return {name: "unsupported" if self.doubts in one else "supported" for name, one in sentences.items()}
        return {"answerable": True, "sources": [1], "reply": self.reply} if isinstance(self.reply, str) else self.reply

    @property
    def briefs(self):
        return [data for request in self.requests if "conversation" in (data := json.loads(request.text))]
