"""A synthetic class with varied written answers, and the marking page in a browser."""

import json
import random
import re
import subprocess
from contextlib import contextmanager

from densitylib.authoring.building import example_class
from densitylib.course.questions import questions_of
from densitylib.pages.marking.actions import perform
from tests.scenarios.courses import grade, hand_in, make_course
from tests.scenarios.driving import PATIENCE_MS, running

COIN, QUESTION = "02-coin-mle", "explain_likelihood"
# An answer takes one sentence from each of these, or leaves it out.
SENTENCES = [
    [
        r"The number 0.00222 is $P(\text{data} \mid \theta = 0.7)$, the chance of these flips.",
        "It is the probability of seeing this sequence if the coin really has that bias.",
        r"It is the probability that $\theta$ equals 0.7, given what we saw.",
        r"This is $\theta^7 (1-\theta)^3$ worked out at our estimate, so it is about the flips.",
        "The likelihood treats the flips as fixed and asks how well each coin explains them.",
    ],
    [
        "There are $2^{10} = 1024$ possible sequences, so each one of them has to be unlikely.",
        "Any long run of flips has a tiny probability, whatever coin is used.",
        "It is small only because we multiplied ten numbers that are below 1.",
        "With more flips it would be smaller still, even though the estimate would be better.",
        "A small value does mean that we cannot be very sure of the estimate.",
    ],
    [
        r"The ratio matters: $$\frac{L(0.7)}{L(0.5)} = \frac{0.00222}{0.00098} \approx 2.3.$$",
        "We can say that 0.7 explains the data a little over twice as well as a fair coin.",
        "Since 0.00222 is larger than 0.00098, the coin is certainly biased.",
        r"So $\hat\theta = \arg\max_\theta L(\theta)$ is favoured, but only weakly.",
        "Comparing the two, the evidence leans towards heads without settling anything.",
    ],
    [
        "",
        "My classmate has turned the conditional probability the wrong way round.",
        "To say anything about the coin itself we would need a prior.",
        "I would want more flips before betting on it.",
    ],
]


def answer_of(number):
    """One in twenty is the same short answer, and a few others happen to be equal."""
    rng = random.Random(number)
    if number % 20 == 19:
        return "I am not sure."
    first, second, third, last = map(rng.choice, SENTENCES)
    return f"{first} {second}\n\n{third} {last}".strip() + f" (Page {number}.)" * (number > 400)


def notebook_of(lesson, labels, answers):
    """No exercise is attempted, so that grading is quick and the score is the marker's alone."""
    notebook = example_class.untouched(lesson)
    for cell in notebook.cells:
        if (name := cell.metadata.get("nbgrader", {}).get("grade_id")) in answers:
            cell.source = f"{labels[name]}\n\n{answers[name]}"
    return notebook


def hand_in_answers(course, student, **answers):
    assignment = course.assignment(COIN)
    labels = {question.cell: question.label for question in questions_of(assignment)}
    notebook = notebook_of(assignment.lessons[0], labels, answers)
    hand_in(course, COIN, student, notebook)
    return notebook


def graded_class(root, size, questions=(QUESTION,)):
    course = make_course(root, COIN)
    for number in range(size):
        answers = {name: answer_of(number + 7 * n) for n, name in enumerate(questions)}
        hand_in_answers(course, f"student{number:04}", **answers)
    grade(course, COIN)
    return course


def ask(desk, action, **request):
    """As the marking page does, without a server."""
    return json.loads(perform(desk, action, json.dumps(request).encode()))


def card_of(desk, student, cell=QUESTION):
    """A student's card, as the marking page has it, and its question."""
    questions = ask(desk, "questions", student=student)
    (question,) = [question for question in questions if question["name"] == cell]
    return question["cards"][0], question


def give(desk, student, cell=QUESTION, **changes):
    """Save a mark as the page does, and return the marking that it replaced."""
    card, question = card_of(desk, student, cell)
    marking = card["marking"] | {"scored": True, "outdated": False} | changes
    about = {"question": question["id"], "ids": card["ids"], "digest": card["digest"]}
    reply = ask(desk, "save", **about, seen=card["marking"], marking=marking)
    assert not reply["clash"], reply
    return card["marking"]


def share_in(page):
    """What a marker's file holds."""
    return json.loads(re.search(r'<script id="share"[^>]*>(.*?)</script>', page.read_text())[1])


def send_back(share, path, time, changes_to):
    """Write the marks that a marker would download. `changes_to` gives a card's, or None."""
    marks = [
        {"question": question["id"], "version": question["version"], "time": time}
        | {"ids": card["ids"], "digest": card["digest"], "seen": card["marking"]}
        | {"marking": card["marking"] | {"scored": True, "outdated": False} | changes}
        for question in share["questions"]
        for card in question["cards"]
        if (changes := changes_to(question, card)) is not None
    ]
    header = {key: share[key] for key in ("format", "assignment", "gradebook", "marker")}
    path.write_text(json.dumps(header | {"marks": marks}))
    return path


@contextmanager
def marking_server(root, port=0, assignment=COIN):
    """The page's address, with its token, and the server's process."""
    command = ["-m", "densitylib", "mark", assignment, "--port", str(port), "--no-browser"]
    with running(command, root, stdout=subprocess.PIPE) as process:
        yield re.search(r"http://\S+", process.stdout.readline()).group(), process


def open_page(page, url):
    page.set_default_timeout(PATIENCE_MS)
    page.goto(url)
    return shown_card(page)


def shown_card(page):
    """The id of the answer on the screen once it is there, or "end" after a question's last."""
    shown = """() => document.getElementById("end").hidden
        ? document.getElementById("answer").dataset.card : "end" """
    return page.wait_for_function(shown).json_value()


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
    return shown_card(page)


def wait_until_saved(page):
    page.locator("#saving", has_text=re.compile("All saved|Kept in")).wait_for()
