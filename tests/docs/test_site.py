"""The manual as a site: it gives no answer away, and it works from a folder with no network."""

import json
import re
import subprocess
import sys
import tomllib

import pytest
from bs4 import BeautifulSoup

from docs import make_site
from tests.scenarios.courses import ROOT

SOLUTION = re.compile(r"BEGIN SOLUTION(.*?)END SOLUTION", re.S)
TELLING = 24  # characters, less spaces. A shorter line, such as `n = len(X)`, could be anyone's.


def squeezed(text):
    return re.sub(r"\s", "", text)


@pytest.fixture(scope="module")
def answers():
    """Each telling line of the course's solutions, model answers and mark schemes."""
    texts = [
        solution
        for path in ROOT.glob("source/*/*.ipynb")
        for cell in json.loads(path.read_bytes())["cells"]
        for solution in SOLUTION.findall("".join(cell["source"]))
    ]
    for path in ROOT.glob("bank/*.toml"):
        for table in tomllib.loads(path.read_text(encoding="utf-8")).values():
            items = table.values() if isinstance(table, dict) else ()
            keys = ("answer", "solution")
            texts += [item.get(key, "") for item in items if isinstance(item, dict) for key in keys]
    lines = {squeezed(line) for text in texts for line in text.splitlines()}
    return {line for line in lines if len(line) >= TELLING}


def given_away(text, answers):
    text = squeezed(text)
    return [line for line in answers if line in text]


def test_no_page_holds_a_line_of_a_solution(answers):
    assert not given_away("".join(make_site.pages().values()), answers)
    for private in ("densitylib/reference/kde.py", "bank/coin-mle.toml"):
        assert given_away((ROOT / private).read_text(encoding="utf-8"), answers)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    subprocess.run([sys.executable, "-m", "docs.make_site", folder], cwd=ROOT, check=True)
    return folder


@pytest.mark.slow
@pytest.mark.exhaustive
def test_the_site_has_only_the_pages_and_their_pictures(site, answers):
    pages = {name.replace(".md", ".html") for name in make_site.pages()}
    pages |= {"tutorial.html", "search.html"}
    assert {path.name for path in site.rglob("*.html")} == pages
    assert not [path for path in site.rglob("*") if path.suffix in (".py", ".ipynb", ".toml")]
    for name in pages:
        page = BeautifulSoup((site / name).read_bytes(), "html.parser")
        assert not given_away(page.get_text(), answers)
        assert not page.select("[src*='//'], link[href*='//']")
    index = json.loads((site / "searchindex.js").read_text().removeprefix("showResults(")[:-2])
    assert index and not given_away("".join("".join(each["lines"]) for each in index), answers)


@pytest.mark.slow
@pytest.mark.exhaustive
def test_a_link_to_a_solution_fails_the_build(tmp_path, monkeypatch, capfd):
    link = "# Manual\n\n[Worked](../solutions/05-kde/kde.ipynb)\n"
    monkeypatch.setattr(make_site, "pages", lambda: {"index.md": link})
    assert make_site.build(tmp_path / "site") != 0
    assert "kde.ipynb" in capfd.readouterr().err and not (tmp_path / "site").exists()


@pytest.mark.browser
@pytest.mark.exhaustive
def test_search_works_from_a_folder_and_asks_no_host(site, page):
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    page.goto((site / "index.html").as_uri())
    page.locator(".sidebar-search").fill("how do I answer regrade requests, <b>quickly</b>?")
    page.keyboard.press("Enter")
    best = page.locator("ul.search a").first
    assert best.inner_text().startswith("Answer a regrade request")
    assert not page.locator("#search-results b").count()
    best.click()
    page.locator("h1", has_text="Answer a regrade request").wait_for()
    assert asked and all(url.startswith(("file:", "data:")) for url in asked)
