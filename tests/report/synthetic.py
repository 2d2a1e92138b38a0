"""A synthetic class of 300, whose notebooks hold the lesson's declared mistakes.

`python -m tests.report.synthetic` grades it and writes docs/images/report.png.
"""

import random
import shutil
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from densitykit.demos.scene import small_png
from densitylib.authoring.building import example_class
from densitylib.pages.report import write_report
from tests.scenarios import courses
from tests.scenarios.browser import OFFLINE_FLAGS
from tests.scenarios.courses import assignment_of

ASSIGNMENT = "05-kde"
GRADED, UNREADABLE, MISSING = 291, 3, 6


def notebooks(course, number):
    """Weak students err more and stop sooner. The first mistakes declared are the likeliest."""
    lesson = assignment_of(course, ASSIGNMENT).lessons[0]
    wrong = {name: [*example_class.mistaken_answers(lesson, name).values()] for name in lesson.keys}
    handout = example_class.untouched(lesson)
    rng = random.Random(0)
    difficulty = {name: rng.uniform(0.3, 2) for name in wrong}
    for _ in range(number):
        weakness, instead = rng.betavariate(1.5, 6), {}
        for position, (name, answers) in enumerate(wrong.items()):
            if rng.random() < weakness**2 * position / 5:
                instead[name] = courses.cell_named(handout, name).source
            elif answers and rng.random() < weakness * difficulty[name]:
                instead[name] = rng.choices(answers, [0.4**i for i in range(len(answers))])[0]
        yield example_class.solved(lesson, instead)


def graded_class(root):
    course = courses.make_course(root, ASSIGNMENT)
    work = [*notebooks(course, GRADED), *[b'{"cells": ['] * UNREADABLE, *[None] * MISSING]
    with course.gradebook() as gradebook:
        for number, notebook in enumerate(work, 1):
            gradebook.add_student(student := f"synthetic-{number:03}")
            if notebook:
                name = "kde (1).ipynb" if number % 70 == 0 else None
                courses.hand_in(course, ASSIGNMENT, student, notebook, name)
    courses.grade(course, ASSIGNMENT)
    return course


def save_picture(report):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        page = browser.new_page(viewport={"width": 1080, "height": 900})
        page.goto(report.as_uri())
        height = page.locator(".topic").nth(2).bounding_box()["y"]
        top = page.screenshot(
            full_page=True, clip={"x": 0, "y": 0, "width": 1080, "height": height}
        )
    (courses.ROOT / "docs/images/report.png").write_bytes(small_png(Image.open(BytesIO(top))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        graded = graded_class(Path(scratch))
        save_picture(write_report(graded, graded.assignment(ASSIGNMENT)))
