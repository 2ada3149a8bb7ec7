import pytest

from ticketplan.connectors.markdown import from_markdown
from ticketplan.text.markup import from_adf, from_html, from_jira_markup, without_quotes


@pytest.mark.parametrize(
    ("convert", "source", "words"),
    [
        (from_html, "<style>p{}</style><p>5 &lt; 6</p><script>x()</script><div>Zoë<br>B", "5 < 6 Zoë B"),
        (from_html, "<table><tr><td>Order</td><td>AB-123456</td></tr></table>", "Order AB-123456"),
        (from_html, "<div>" * 5000 + "deep", "deep"),
        (from_jira_markup, "h1. Late\n*very* {color:red}late{color} {code}a*b*c{code}", "Late very late a*b*c"),
        (from_jira_markup, "AB-123456 costs 2*3 in snake_case_name", "AB-123456 costs 2*3 in snake_case_name"),
        (from_markdown, "**Very** `late`, 2*3*4", "Very late, 2*3*4"),
        (from_adf, {"type": "doc", "content": [{"type": "new", "content": [{"type": "text", "text": "Hi"}]}]}, "Hi"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_markup_goes_and_the_words_stay(convert, source, words):
    assert [word for word in convert(source).split() if word != "|"] == words.split()


@pytest.mark.parametrize(
    "history",
    [
        "On Mon, 2 Mar 2026 at 09:00, Support <help@example.test> wrote:\n> Shall we refund?",
        "Am 02.03.2026 um 09:00 schrieb Support <help@example.test>:\n> Shall we refund?",
        "-----Original Message-----\nFrom: Support\nSent: Monday\nTo: Pat\nSubject: Order\n\nShall we refund?",
    ],
)
def test_quoted_history_is_cut(history):
    assert without_quotes(f"No, thank you.\n\n{history}") == "No, thank you."


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        (
            "On 2 Mar 2026 at 09:00, Support wrote:\n> Which order?\nAB-123456\n> Which colour?\nRed",
            ["AB-123456", "Red"],
        ),
        ("Your site shows:\n\nFrom: shop\nTo: me\nSubject: failed\n\nRefund AB-123456.", ["AB-123456"]),
        ("> Only a quote", ["Only a quote"]),
        ("See below.\n\n---------- Forwarded message ----------\nFrom: A\nSubject: B\n\nAB-123456", ["AB-123456"]),
    ],
)
def test_inline_answers_a_lone_quote_and_a_forwarded_mail_stay(text, kept):
    assert all(part in without_quotes(text) for part in kept)
