"""Builds the manual as a site: `python -m docs.make_site FOLDER`.

Sphinx works on a copy of the pages. So they need no markup of its own, and a link to anything else
in the repository, such as a solution, fails the build and publishes nothing.
"""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bs4 import BeautifulSoup

DOCS = Path(__file__).parent
ROOT_PAGES = ("start-here.md", "CONTRIBUTING.md", "CHANGELOG.md")
NOT_SEARCHED = ("index.md", "CHANGELOG.md")  # a list of the others, and what no longer holds


def pages() -> dict[str, str]:
    """Each Markdown page by its name, with its links as they are within one folder."""
    paths = [*DOCS.glob("*.md"), *(DOCS.parent / name for name in ROOT_PAGES)]
    texts = {path.name: path.read_text(encoding="utf-8") for path in paths}
    return {
        name: re.sub(r"\]\((\.\./|docs/)", "](", text).replace("(tutorial.ipynb)", "(tutorial.md)")
        for name, text in texts.items()
    }


def menu(index: str) -> str:
    """The sidebar, from the lists under the front page's headings."""
    trees = []
    for section in index.split("\n## ")[1:]:
        links = re.findall(r"^- \[(.+?)\]\((\S+)\.md\)", section, re.M)
        entries = "".join(f"{title} <{page}>\n" for title, page in links)
        trees.append(
            f"\n```{{toctree}}\n:hidden:\n:caption: {section.splitlines()[0]}\n{entries}```\n"
        )
    return "".join(trees)


def sections(page: Path) -> Iterator[dict[str, object]]:
    """What searchtools.js ranks: each heading of a built page, with the lines under it."""
    document = BeautifulSoup(page.read_bytes(), "html.parser")
    for link in document.select(".headerlink"):
        link.decompose()
    for section in document.select("article section"):
        nested = [*reversed(section.find_parents("section")), section]
        blocks = [b for b in section.select("p, tr, pre") if b.find_parent("section") is section]
        yield {
            "address": f"{page.name}#{section['id']}",
            "headings": [each.select("h1, h2, h3, h4")[0].get_text() for each in nested],
            "lines": [
                " · ".join(" ".join(cell.get_text().split()) for cell in block("td") or [block])
                for block in blocks
                if not block.find_parent("tr")
            ],
        }


def build(site: Path) -> int:
    """Returns Sphinx's exit status. Any warning is an error."""
    from nbconvert import MarkdownExporter
    from sphinx.cmd.build import build_main

    texts = pages()
    texts["index.md"] += menu(texts["index.md"])
    tutorial, resources = MarkdownExporter().from_filename(str(DOCS / "tutorial.ipynb"))
    texts["tutorial.md"] = tutorial.replace("![png]", "![The plot that this code draws]")
    with tempfile.TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "site")
        shutil.copytree(DOCS / "images", source / "images")
        for name, text in texts.items():
            (source / name).write_text(text, encoding="utf-8")
        for name, picture in resources["outputs"].items():
            (source / name).write_bytes(picture)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", DOCS, "--doctree-dir", scratch]
        status = build_main([str(each) for each in (*options, source, built)])
        if status == 0:
            searched = [built / name for name in sorted(texts) if name not in NOT_SEARCHED]
            index = [each for page in searched for each in sections(page.with_suffix(".html"))]
            (built / "searchindex.js").write_text(f"showResults({json.dumps(index)});")
            if (site / "searchindex.js").exists():  # an earlier site, whose old pages must go
                shutil.rmtree(site)
            shutil.copytree(built, site, dirs_exist_ok=True)
            print(f"Open {site / 'index.html'} in a browser.")
    return status


if __name__ == "__main__":
    sys.exit(build(Path(sys.argv[1])))
