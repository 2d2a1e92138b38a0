"""Formgrader and the feedback page, in Chromium, with a submission full of scripts."""

import base64
import io
from urllib.parse import urlsplit

import pytest
from matplotlib.figure import Figure
from nbformat import v4
from playwright.sync_api import expect

from densitylib.authoring.building.example_class import mistaken_answers
from densitylib.pages.feedback import write_feedback
from tests.scenarios.accidents import ASSIGNMENT
from tests.scenarios.courses import cell_named, declared, grade, hand_in, mark, solved, standing_of
from tests.scenarios.driving import PATIENCE_MS, jupyterlab

pytestmark = pytest.mark.browser
QUESTION = "explain_likelihood"
HIT = "window.hit=1"
SCRIPTS = f"""**Answer 2.1** Because $a<b$ and $\\hat\\theta = \\frac{{7}}{{10}}$.

<script>{HIT}</script> <img src=x onerror="{HIT}"> &lt;img src=x onerror={HIT}&gt;

$\\text{{<img src=x onerror={HIT}>}}$ $\\href{{javascript:{HIT}}}{{x}}$ [link](javascript:{HIT})

![" onerror="{HIT}](attachment:a.png) ![a](x" onerror="{HIT} "t")

![pasted](attachment:my%20working.png) ![beside](photo.png) ![gone](attachment:gone.png)

# <svg onload={HIT}> &lt;img src=x onerror={HIT}&gt;

```mermaid
</pre><img src=x onerror={HIT}>
```
"""


def submission(course):
    lesson = course.assignment(ASSIGNMENT).lessons[0]
    wrong = mistaken_answers(lesson, "coin_mle")["counts_tails"]
    raises = f"def binomial_mle(c, t):\n    raise ValueError('<img src=x onerror={HIT}>')"
    notebook = solved(
        course, ASSIGNMENT, coin_mle=wrong, binomial_mle=raises, **{QUESTION: SCRIPTS}
    )
    Figure(figsize=(1.23, 1)).savefig(picture := io.BytesIO(), format="png", dpi=100)
    cell_named(notebook, QUESTION).attachments = {"a.png": {"image/png": f'" onerror="{HIT}'}}
    png = {"image/png": base64.b64encode(picture.getvalue()).decode()}
    cell_named(notebook, QUESTION).attachments["my working.png"] = png
    cell_named(notebook, QUESTION).source += f"\n![colab](data:image/png;base64,{png['image/png']})"
    outputs = [
        png,
        {"text/html": f"<script>{HIT}</script>"},
        {"application/javascript": HIT},
        {"text/markdown": f"<img src=x onerror={HIT}>", "text/plain": f"<img src=x onerror={HIT}>"},
        {"image/svg+xml": f'<svg xmlns="http://www.w3.org/2000/svg" onload="{HIT}"/>'},
    ]
    cell = v4.new_code_cell(
        "plt.plot()", outputs=[v4.new_output("display_data", o) for o in outputs]
    )
    notebook.cells += [cell, v4.new_raw_cell(f"<script>{HIT}</script>")]
    notebook.metadata["title"] = f"</title><script>{HIT}</script>"
    return notebook


def stay_on_this_machine(page):
    """Formgrader asks a CDN for MathJax."""
    page.route(lambda url: urlsplit(url).hostname not in ("127.0.0.1", None), lambda r: r.abort())


def test_formgrader_grades_shows_plots_saves_a_mark_and_runs_no_script(course, page):
    hand_in(course, ASSIGNMENT, "student", notebook := submission(course))
    photo = base64.b64decode(notebook.cells[-2].outputs[0].data["image/png"])
    hand_in(course, ASSIGNMENT, "student", photo, "photo.png")
    grade(course, ASSIGNMENT)
    by_command = standing_of(course, ASSIGNMENT)["student"].result
    with course.gradebook() as gradebook:
        gradebook.remove_submission(ASSIGNMENT, "student")
    stay_on_this_machine(page)
    page.set_default_timeout(PATIENCE_MS)
    with jupyterlab(course.root, "") as lab:
        address = urlsplit(lab)
        formgrader = f"http://{address.netloc}/formgrader"
        page.request.get(lab)  # logs in
        page.goto(f"{formgrader}/manage_submissions/{ASSIGNMENT}")
        page.locator("td.autograde a").click()
        expect(page.get_by_text("Successfully autograded")).to_be_visible(timeout=PATIENCE_MS)
        assert standing_of(course, ASSIGNMENT)["student"].result == by_command

        with course.gradebook() as gradebook:
            notebook = gradebook.find_submission_notebook("coin-mle", ASSIGNMENT, "student").id
        page.goto(f"{formgrader}/submissions/{notebook}/", wait_until="networkidle")
        pictures = page.locator(".output_png img, img[alt=pasted], img[alt=beside], img[alt=colab]")
        assert pictures.evaluate_all("all => all.map(i => i.naturalWidth)") == [123] * 4
        expect(page.get_by_text("Mark scheme.").first).to_be_visible()
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(f"input#{QUESTION}").fill("3")
            page.keyboard.press("Tab")
        assert page.evaluate("window.hit") is None
        assert page.locator("#notebook [href^='javascript:'], #notebook [onerror]").count() == 0
    assert standing_of(course, ASSIGNMENT)["student"].raw_score == by_command.points + 3


def test_feedback_reads_offline_on_a_phone_and_gives_nothing_away(course, page):
    hand_in(course, ASSIGNMENT, "=1+1 <b>", submission(course))
    grade(course, ASSIGNMENT)
    mark(course, ASSIGNMENT, "=1+1 <b>", QUESTION, 2.5, "Nearly: $L(\\theta)$ is no density.")
    (path,) = write_feedback(course, course.assignment(ASSIGNMENT)).pages
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path.as_uri())
    text = page.inner_text("body")
    mistake = next(m for m in declared("coin_mle").mistakes if m.name == "counts_tails")
    for words in (
        "=1+1 <b>",
        "2.5 / 4",
        "Nearly:",
        "def coin_mle(",
        mistake.hint.replace("`", ""),
        "<script>",
    ):
        assert words in text
    assert len(requests) == 1
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [123] * 2
    assert page.locator("script, [onerror], [href^='javascript:']").count() == 0
    assert page.locator(".answer math mfrac").first.bounding_box()["height"] > 10
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    for secret in ("hidden_tests", "Mark scheme", "flips.sum() / len(flips)"):
        assert secret not in text
