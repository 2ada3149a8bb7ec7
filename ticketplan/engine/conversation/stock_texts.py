"""The texts that the manners send, in the customer's language or in the policy's own wording."""

from functools import cache
from importlib.resources import files
from typing import Any

from ticketplan.engine.context import TicketContext
from ticketplan.planner.expressions.evaluator import render
from ticketplan.planner.policy.document import read_document
from ticketplan.planner.policy.manners import StockText
from ticketplan.planner.policy.texts import in_language


def stock_text(ctx: TicketContext, name: StockText, **values: Any) -> str:
    policy, language = ctx.playbook.policy, ctx.language
    own, stock = policy.conversation.texts.get(name), stock_texts()[name]
    if not policy.languages:
        language = ctx.playbook.own_language
    elif language not in stock and not isinstance(own, dict):
        language = policy.languages[0]
    scope = {"wish": "", "wishes": [], "meanings": [], "language": language} | values
    return render(in_language(own or stock, language), scope).strip()


@cache
def stock_texts() -> dict[str, dict[str, str]]:
    text = files(__package__).joinpath("stock_texts.yaml").read_text("utf-8")
    texts: dict[str, dict[str, str]] = read_document(text, "stock_texts.yaml").data
    return texts
