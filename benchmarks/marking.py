"""How soon the next answer is on the screen, beside Formgrader: `python -m benchmarks.marking`."""

import shutil
import statistics
import tempfile
import time
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Page, sync_playwright

from densitylib.course.folder import Course
from tests.scenarios import marking
from tests.scenarios.browser import OFFLINE_FLAGS
from tests.scenarios.driving import PATIENCE_MS, jupyterlab

SIZES, MOVES, FORMGRADER_MOVES = (300, 3000), 100, 10
# From the key's own time stamp until the browser has drawn the frame that holds the next answer.
ARM_STOPWATCH = """() => {
    const answer = document.getElementById("answer"), before = answer.dataset.card;
    window.lap = new Promise(resolve => addEventListener("keydown", key => {
        const look = () => answer.dataset.card && answer.dataset.card != before
            ? setTimeout(() => resolve(performance.now() - key.timeStamp))
            : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, {once: true, capture: true}));
}"""
PARSED = "performance.timeOrigin + performance.getEntriesByType('navigation')[0].domInteractive"


def ours(page: Page, course: Course) -> tuple[float, float]:
    """Seconds from the command to the first answer, and milliseconds to each next one."""
    started, laps = time.perf_counter(), []
    with marking.marking_server(course.root) as (url, _):
        marking.open_page(page, url)
        first = time.perf_counter() - started
        for move in range(MOVES):
            page.keyboard.press("1")
            page.wait_for_timeout(50 + move * 7 % 17)  # out of step with the screen's refresh
            page.evaluate(ARM_STOPWATCH)
            page.keyboard.press("Enter")
            laps.append(page.evaluate("window.lap"))
        marking.wait_until_saved(page)
    return first, statistics.median(laps)


def formgrader(page: Page, course: Course) -> float:
    """Milliseconds from its Next link until the next student's box for that question is there."""
    with course.gradebook() as gradebook:
        first = min(n.id for n in gradebook.notebook_submissions("coin-mle", marking.COIN))
    laps = []
    with jupyterlab(course.root, "") as lab:
        page.request.get(lab)  # logs in
        page.goto(f"http://{urlsplit(lab).netloc}/formgrader/submissions/{first}/")
        for _ in range(FORMGRADER_MOVES):
            page.wait_for_load_state("networkidle")
            with page.expect_navigation(wait_until="commit"):
                started = page.evaluate("document.querySelector('li.next a').click() ?? Date.now()")
            page.locator(f"input#{marking.QUESTION}").wait_for(state="attached")
            page.wait_for_load_state("domcontentloaded")
            laps.append(page.evaluate(PARSED) - started)
    return statistics.median(laps)


def main() -> None:
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    print("| Students | Formgrader, ms | `densitylib mark`, ms | Sooner by | To start, s |")
    print("|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        for size in SIZES:
            course = marking.graded_class(Path(scratch, str(size)), size)
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.set_default_timeout(PATIENCE_MS)
            first, quick = ours(page, course)
            # Formgrader asks the internet for MathJax, and is spared the wait.
            page.route(lambda url: urlsplit(url).hostname != "127.0.0.1", lambda r: r.abort())
            slow = formgrader(page, course)
            print(f"| {size:,} | {slow:,.0f} | {quick:.1f} | {slow / quick:.0f}× | {first:.1f} |")
            page.close()


if __name__ == "__main__":
    main()
