"""The manual keeps up with the code. `scripts/docs` checks its links."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def generated():
    return {path.name: text for path, text in runpy.run_path(ROOT / "scripts/reference.py")["pages"]().items()}


@pytest.mark.parametrize("name", ["commands.md", "settings.md", "routes.md", "policy.md"])
def test_a_generated_page_is_what_the_code_gives(generated, name):
    committed = (ROOT / "docs/reference" / name).read_text(encoding="utf-8")
    assert committed == generated[name], "Run: .venv/bin/python scripts/reference.py"


@pytest.mark.parametrize("name", ["settings.md", "policy.md", "routes.md"])
def test_every_entry_says_what_it_means(generated, name):
    meanings = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", generated[name], re.MULTILINE)
    assert meanings
    assert [entry for entry, meaning in meanings if not meaning.strip()] == []


def test_the_navigation_has_every_page_once():
    listed = re.findall(r"[\w/-]+\.md$", (ROOT / "mkdocs.yml").read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(str(page.relative_to(ROOT / "docs")) for page in ROOT.glob("docs/**/*.md"))


def test_no_page_links_to_a_file_that_the_site_lacks():
    """The site's build notices a missing page, but no other kind of file."""
    links = [
        (page, (page.parent / link).resolve())
        for page in ROOT.glob("docs/**/*.md")
        for link in re.findall(r"\]\(([\w./-]+)[#)]", page.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page, to) for page, to in links if not (to.is_file() and to.is_relative_to(ROOT.resolve() / "docs"))] == []
