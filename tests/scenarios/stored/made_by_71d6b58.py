"""One homework in mid-marking, with every kind of mark and attempt that 71d6b58 can store.

| Student | What is particular |
|---|---|
| s0 | Was marked before the rubric gained an item; has two earlier attempts |
| s1 | Adjustments and comments, and a slip in an exercise |
| s2 | A flagged answer with a comment and no score |
| s3 | A flagged answer with a comment and a score |
| s4 | A score that was given on the page, and changed in Formgrader |
| s5 | In Formgrader alone: a mark, extra credit, an overruled test, a comment on an exercise |
| s6 | Changed a marked answer and an overruled exercise, and was graded again |
| s7 | Changed a marked answer, which is collected and not graded |
| s8 | An unreadable notebook, marked wholly in Formgrader |
| s9 | Late; the same first answer as s0; the last question left blank |
"""

import json
import re
import shutil
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from nbgrader.api import Gradebook
from playwright.sync_api import sync_playwright

from scenarios.browser import OFFLINE_FLAGS
from scenarios.courses import Course, cell_named, edit_source, example_class, run
from scenarios.marking import answer_of, marking_server, open_page, press, wait_until_saved

HW = "hw1"
EDITED, REWORDED, PROSE = "explain_likelihood", "explain_boundary_mle", "explain_sample_size"
STUDENTS = [f"s{n}-1{n}" for n in range(10)]
SETTINGS = f"""
[deadlines]
timezone = "Europe/Paris"
percent_per_day = 10
[deadlines.{HW}]
due = 2026-10-12
handed_in.s9-19 = "2026-10-14 09:00"
"""
WRONG = {"coin_mle": "def coin_mle(flips):\n    return flips.sum() / (len(flips) + 1)"}


def densitylib(root, *arguments):
    return run(root, "densitylib", *arguments).stdout


def compose(root):
    densitylib(root.parent, "init", root)
    (root / "course.toml").write_text(SETTINGS)
    densitylib(root, "compose", HW, EDITED, REWORDED, PROSE, "seeds", "--points", 54)
    for path in [*root.glob("*/0[1-7]-*")]:  # the lessons, which would be most of the archive
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    rewrite(root, PROSE, r"\n- \((\d) points?\)", r" \1 for this:")
    densitylib(root, "build", HW)


def rewrite(root, question, pattern, replacement):
    def change(notebook):
        cell = cell_named(notebook, question)
        cell.source, count = re.subn(pattern, replacement, cell.source)
        assert count

    edit_source(Course.open(root), HW, change)


def work_of(lesson, n, **instead):
    notebook = example_class.solved(lesson, {}, f"id{n}")
    written = [c for c in notebook.cells if example_class.WRITTEN_ANSWER in c.source]
    for place, cell in enumerate(written):
        name = cell.metadata.nbgrader.grade_id
        answer = instead.pop(name, answer_of(20 * place + n))
        cell.source = cell.source.replace(example_class.WRITTEN_ANSWER, answer)
    for name, source in instead.items():
        cell_named(notebook, name).source = source
    return json.dumps(notebook)


def downloads(lesson):
    """Canvas's five downloads. Each has everyone's latest upload."""

    def upload(n, number, content):
        return {n: (f"s{n}{'_LATE' * (n == 9)}_1{n}_{number}{n}_{HW}.ipynb", content)}

    changes = {1: WRONG, 5: WRONG, 6: WRONG, 9: {EDITED: answer_of(0), PROSE: "YOUR ANSWER HERE"}}
    first = {}
    for n in range(10):
        content = work_of(lesson, n, **changes.get(n, {}))
        first |= upload(n, 50, content[:300] if n == 8 else content)
    second = first | upload(0, 60, work_of(lesson, 0, **WRONG))
    third = second | upload(0, 70, work_of(lesson, 0) + "\n")
    fourth = third | upload(6, 80, work_of(lesson, 6, **{EDITED: "Second thoughts."}))
    fifth = fourth | upload(7, 90, work_of(lesson, 7, **{REWORDED: "Late thoughts."}))
    return [dict(each.values()) for each in (first, second, third, fourth, fifth)]


def collect(root, files):
    with zipfile.ZipFile(root.parent / "submissions.zip", "w") as download:
        for name, content in files.items():
            download.writestr(name, content)
    densitylib(root, "collect", HW, root.parent / "submissions.zip")


class Page:
    """Sends the server what the marking page sends."""

    def __init__(self, url):
        self.url = url

    def ask(self, action, **body):
        address = self.url.replace("/?", f"/{action}?")
        with build_opener(ProxyHandler({})).open(address, json.dumps(body).encode()) as reply:
            return json.load(reply)

    def question(self, name):
        return next(each for each in self.ask("questions")["questions"] if each["name"] == name)

    def mark(self, name, n, ticks=(), **fields):
        question = self.question(name)
        card = next(card for card in question["cards"] if STUDENTS[n] in str(card["names"]))
        chosen = [question["rubric"][tick - 1]["id"] for tick in ticks]
        marking = {"scored": True, "chosen": chosen} | fields
        about = {"question": question["id"], "ids": card["ids"], "digest": card["digest"]}
        assert "clash" not in self.ask("save", **about, seen=card["marking"], marking=marking)

    def set_item(self, name, number, points, text=None):
        question = self.question(name)
        identifier = question["rubric"][number - 1]["id"] if number else ""
        self.ask("item", question=question["id"], id=identifier, points=points, text=text)


@contextmanager
def marking_page(root):
    with marking_server(root, assignment=HW) as (url, _):
        yield Page(url)


def mark_on_the_page(root):
    with marking_page(root) as page:
        page.mark(EDITED, 0, [1, 2, 3])
        page.mark(EDITED, 1, [1, 3], adjustment=-0.5, comment="Say *why* $2^{10}$ matters.")
        page.mark(EDITED, 4, [1])
        page.set_item(EDITED, 1, 1.5)
        page.set_item(EDITED, None, 0.5, "Mentions a prior.")
        page.mark(EDITED, 2, scored=False, flagged=True, comment="Is this copied?")
        page.mark(EDITED, 3, [2, 4], flagged=True, comment="Come and talk about this one.")
        page.mark(EDITED, 6, [1, 2], comment="Nearly there.")
        page.mark(EDITED, 7, [1, 2, 3, 4], adjustment=1)  # which the maximum cuts off
        for n, ticks in {0: [1, 2, 3, 4], 1: [], 4: [3], 7: [1, 3]}.items():
            page.mark(REWORDED, n, ticks)
        for n, score in enumerate([4, 2.5, 0, 3, 1, 2]):
            page.mark(PROSE, n, adjustment=score, comment="Show the working." * (n == 1))
    # Of two changes at once, the slight one keeps its item's id, and the other gets a new one.
    rewrite(root, REWORDED, "Gets 0.6, with a score of 5", "Gets 0.6, where the score is 5")
    rewrite(root, REWORDED, "Names overconfidence.*", "Warns that three flips prove little.")
    densitylib(root, "build", HW)
    densitylib(root, "grade", HW)
    with marking_page(root) as page:
        page.mark(REWORDED, 2, [1, 4])


def mark_in_formgrader(root):
    with Gradebook(f"sqlite:///{root}/gradebook.db", "density") as gradebook:

        def score(n, cell, points, extra_credit=None):
            grade = gradebook.find_grade(cell, HW, HW, STUDENTS[n])
            grade.manual_score, grade.extra_credit = points, extra_credit
            grade.needs_manual_grade = False

        def comment(n, cell, text):
            gradebook.find_comment(cell, HW, HW, STUDENTS[n]).manual_comment = text

        score(4, EDITED, 3)
        score(5, EDITED, 2.5)
        comment(5, EDITED, "Marked in Formgrader.")
        score(5, REWORDED, 4, extra_credit=1.5)
        score(5, "test_coin_mle", 7)
        comment(5, "coin_mle", "Only the denominator is off.")
        score(6, "test_coin_mle", 5)
        for grade in gradebook.find_submission_notebook(HW, HW, STUDENTS[8]).grades:
            if grade.max_score:
                score(8, grade.name, grade.max_score / 2)
        comment(8, EDITED, "Marked from a printed copy.")
        gradebook.db.commit()


def mark_in_files(root):
    """Two markers mark their shares. One sends a first mark early, and later changes it."""

    def download(page, folder):
        wait_until_saved(page)
        with page.expect_download() as downloaded:
            page.keyboard.press("d")
        downloaded.value.save_as(path := folder / downloaded.value.suggested_filename)
        return path

    densitylib(root, "mark", HW, "--split", "first,second", "--to", "shares")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS
        )
        for marker in ("second", "first"):
            page, count = browser.new_page(), 0
            open_page(page, (root / f"shares/{HW}-{marker}.html").as_uri())
            if marker == "second":
                press(page, "1", "Enter")
                densitylib(root, "mark", HW, "--merge", download(page, root / "shares"))
                press(page, "u")
            while page.is_visible("#answer"):
                count += 1
                if page.inner_text("#state") != "Changed since it was marked":
                    press(page, "2" if page.inner_text("#adjust-label") == "Score" else "1")
                    press(page, *["3"] * (count % 2 * page.is_visible("#rubric li >> nth=2")))
                if count % 3 == 0:
                    press(page, "Escape", "c")
                    page.keyboard.type(f"Comment {count} from the {marker} marker.")
                if count == 4:
                    press(page, "-", ".", "5", "Escape", "f")
                if press(page, "Enter") == "end":
                    press(page, "Enter")
            download(page, root.parent / "marks")
        browser.close()


def record(root, stage):
    """What goes back to students now."""
    (returned := root.parent / "returned" / stage).mkdir(parents=True)
    densitylib(root, "feedback", HW)
    densitylib(root, "export", "--to", returned / "grades.csv")
    shutil.move(root / "feedback", returned)


def main(_release, top):
    compose(root := top / "course")
    *early, fourth, fifth = downloads(Course.open(root).assignment(HW).lessons[0])
    for files in early:
        collect(root, files)
    densitylib(root, "grade", HW)
    mark_on_the_page(root)
    mark_in_formgrader(root)
    collect(root, fourth)
    densitylib(root, "grade", HW)
    mark_in_files(root)
    with marking_page(root) as page:
        page.set_item(EDITED, 3, 0.5)  # after the markers had their files
    collect(root, fifth)
    record(root, "stored")

    merge = ["mark", HW, "--merge", *sorted(top.glob("marks/*.json"))]
    for stage, commands in {
        "merged": [merge],
        "graded": [["grade", HW]],
        "graded and merged": [["grade", HW], merge],
    }.items():
        copy = shutil.copytree(root, top / "copy")
        for command in commands:
            print(densitylib(copy, *command))
        record(copy, stage)
        shutil.rmtree(copy)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
