"""The public mails, against what their own projects expect of them. With -s, it prints the score in docs/files.md."""

import json
from collections import Counter

import pytest

from tests.support.shared_data import shared_file
from ticketplan.connectors.event_builders import said
from ticketplan.connectors.mail.mime import content_of, parse_mail
from ticketplan.domain.sanitiser import clean_text
from ticketplan.importers.files import ReadOptions, read_file
from ticketplan.text.markup import from_html, without_quotes


def squeezed(text):
    return "".join(text.split())


def read(path):
    """The data of a mail's event, or what a connector makes of a bare body."""
    if path.suffix == ".eml":
        return next(iter(read_file(path, ReadOptions()))).data.model_dump()
    text = path.read_text(encoding="utf-8", errors="replace")
    return said(without_quotes(from_html(text) if path.suffix == ".html" else text), text)


CHECKS = {
    "reply_without_quote": lambda body, want, _: body == want,
    "visible_text": lambda body, want, _: body == want,
    "first_fragment": lambda body, want, _: body == want,
    "decoded_body_stripped": lambda body, want, _: body == want,
    "visible_starts_with": lambda body, want, _: body.startswith(want),
    "visible_contains": lambda body, want, _: want in body,
    "quote_contains": lambda body, want, _: want not in body,
    "quote_starts_with": lambda body, want, _: want not in body,
    "signature": lambda body, want, _: want not in body,
    "kind": lambda _, want, data: (
        (data["automatic"], bool(data["bounces"])) == (want != "not_bounce", want == "bounce")
    ),
}


@pytest.fixture(scope="module")
def folder():
    return shared_file("email")


def test_the_score_on_what_the_mails_own_projects_expect(folder):
    score, missed = Counter(), {}
    for name, expected in json.loads((folder / "expected.json").read_bytes()).items():
        data = read(folder / name)
        asked = CHECKS.keys() & expected.keys()
        assert asked, name
        right = all(CHECKS[key](squeezed(data["body"]), squeezed(expected[key]), data) for key in asked)
        score["automatic" if "kind" in asked else "signature" if "signature" in asked else "text", right] += 1
        if not right:
            missed[name] = expected, data["body"]
    print(sorted(score.items()), sorted(missed))

    assert score["automatic", False] == 0
    assert score["text", True] >= 31
    # Where they differ, more is kept than is asked, and never less.
    for name, (expected, body) in missed.items():
        wanted = [text for key, text in expected.items() if key in CHECKS and not key.startswith("quote")]
        assert all(squeezed(text) in squeezed(body) for text in wanted), name


def test_every_mail_is_read_and_none_of_its_text_is_lost(folder):
    mails = sorted(folder.glob("*/*.eml"))
    assert len(mails) > 30
    for path in mails:
        data = read(path)
        kept = squeezed(data["body"] + (data["original"] or ""))
        assert all(squeezed(clean_text(text)) in kept for text in content_of(parse_mail(path.read_bytes())).written), (
            path.name
        )
        assert kept and "\ufffd" not in data["body"], path.name


def test_no_persons_mail_is_taken_for_an_automatic_one(folder):
    assert [path.name for path in folder.glob("talon/*.eml") if read(path)["automatic"]] == []
