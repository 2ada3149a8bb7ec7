"""Articles as people save them."""

import pytest

from ticketplan.domain.errors import UsageError
from ticketplan.importers.article_text import PASSAGE_BYTES
from ticketplan.importers.articles import MAX_PAGE_BYTES, Broken, read_articles
from ticketplan.importers.input_files import ReadOptions

URL = "https://help.example.test/returns"
TEXT = "Returns are free.\n\nLabels\n\nPrint one & stick it on."


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_articles(tmp_path / name, ReadOptions(**options)))

    return read


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.md",
            f"---\nurl: {URL}\n---\n# Returns\n\nReturns are **free**.\n\n## Labels\n\nPrint one & stick it on.\n",
        ),
        (
            "A.MD",
            f"\ufeff---\r\nTitle: Returns\r\nURL: {URL}\r\n---\r\n"
            "Returns are\r\nfree.\r\n\r\nLabels\r\n---\r\nPrint one & stick it on.",
        ),
        (
            "a.html",
            f"<html><head><title>Returns | Shop</title><link rel=canonical href='{URL}'><style>p {{}}</style></head>"
            "<body><nav>Home</nav><header>Sign in</header><main><h1>Returns</h1>"
            "<p>Returns are <b>free</b>.<script>x()</script>"
            "<h2>Labels <a href='#labels'>¶</a></h2><p>Print one &amp; stick it on.</main><footer>Imprint</footer>",
        ),
        (
            "a.md",
            f"---\rurl: {URL}\r---\r#\xa0Returns\r\rReturns are free.\r\r## Lab\x1bels\r\rPrint one & stick it on.",
        ),
        ("a.csv", f'title,body,url\nReturns,"{TEXT}",{URL}\n'),
        ("a.csv", f'Our FAQ\n\nQUESTION;Answer;Link;Draft\n;;;\nReturns;"{TEXT}";{URL};no\nSecret;Not yet;;TRUE\n'),
        (
            "a.tsv",
            f"html_url\ttitle\tbody\n{URL}\tReturns\t<p>Returns are free.</p>"
            "<h2>Labels</h2><p>Print one &amp; stick it on.</p>\n",
        ),
    ],
)
def test_every_form_of_an_article_gives_the_same_text(read, name, content):
    [article] = read(name, content)
    assert (article.title, article.url, article.text) == ("Returns", URL, TEXT)


@pytest.mark.parametrize(
    "sentence", ["A short sentence that goes on. ", "这是一个没有空格的句子。", "x", "- an item\n"]
)
def test_a_long_article_is_cut_into_passages_that_lose_nothing_and_keep_their_heading(read, sentence):
    [article] = read("long-read.md", f"## Part\n\n{sentence * 2000}")
    assert article.title == "Long read" and {one.heading for one in article.passages} == {"Part"}
    assert "".join("".join(one.text for one in article.passages).split()) == "".join(article.text.split())
    assert (
        PASSAGE_BYTES / 2 < max(len(one.text.encode()) for one in article.passages) <= PASSAGE_BYTES + len("Part\n\n")
    )


def test_another_encoding_is_named_with_its_line_and_read_when_it_is_given(read):
    content = "# Größe\n\nSchuhe fallen groß aus.".encode("cp1252")
    with pytest.raises(UsageError, match=r"a.md:1: not UTF-8 text.*--encoding"):
        read("a.md", content)
    assert read("a.md", content, encoding="cp1252")[0].title == "Größe"


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.csv", "topic,words\nReturns,Free\n", "--column title=HEADER"),
        ("a.pdf", "%PDF-", "not Markdown, HTML"),
        ("a.md", "---\ntitle: a: b\n---\nText", "not valid YAML"),
        pytest.param("a.md", "x" * (MAX_PAGE_BYTES + 1), "limit for one article", id="large"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(read, name, content, words):
    with pytest.raises(UsageError, match=words):
        read(name, content)


def test_a_broken_row_is_named_and_its_neighbours_are_read(read):
    first, broken, second = read("a.csv", "title,body,url\nFees,None,javascript:x()\nEmpty,,\nFees,Some,\n")
    assert (first.name, first.url, second.name) == ("a.csv#Fees", None, "a.csv#Fees (2)")
    assert isinstance(broken, Broken) and "a.csv:3: the article has no body" in broken.problem


@pytest.mark.parametrize(
    ("name", "content", "text"),
    [
        ("a.md", "It takes ~~two~~ five days.", "It takes five days."),
        (
            "a.md",
            "Type <your number> in the <title> field.\n\nThen <b>wait</b>.",
            "Type <your number> in the <title> field.\n\nThen wait.",
        ),
        (
            "a.html",
            "<p>Free.</p><aside>Except on sale.</aside><p style='display: none'>Old</p>",
            "Free.\n\nExcept on sale.",
        ),
        ("a.html", "<h3><button>Free?</button></h3><div hidden>Yes.</div><button>Print</button>", "Free?\n\nYes."),
    ],
)
def test_an_article_says_what_its_reader_would_see(read, name, content, text):
    assert read(name, content)[0].text == text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "+++\ndraft = true\n+++\nText"),
        ("a.md", "---\npublished: false\n---\nText"),
        ("a.csv", "title,body,Status\nA,Text,Draft\n"),
        ("a.csv", "title,body,visibility\nA,Text,internal\n"),
    ],
)
def test_what_is_not_published_is_left_out_with_a_remark(read, name, content):
    said = []
    assert read(name, content, remark=said.append) == []
    assert ["not published" in line for line in said] == [True]
