"""Key to picture in JupyterLab, beside a slider that changes only a label.

Run from the repository's root: python -m benchmarks.demos [DEMO...]
"""

import shutil
import statistics
import sys
import tempfile
from itertools import chain
from pathlib import Path

import nbformat
import psutil
from playwright.sync_api import Locator, Page, sync_playwright

from densitykit.demos import CATALOGUE
from tests.scenarios import driving
from tests.scenarios.browser import OFFLINE_FLAGS

ROUNDS, KEYS, MOVES = 3, 8, 1000
MEDIAN_TARGET, WORST_TARGET, FLAT_MEGABYTES = 1.2, 2, 5

LABEL_ONLY = """
import os, pathlib, ipywidgets
from densitylib.lecture.programme import programme
pathlib.Path("kernel.pid").write_text(str(os.getpid()))
slider, label = ipywidgets.SelectionSlider(options=range(21), value=10), ipywidgets.HTML("10")
slider.observe(lambda change: setattr(label, "value", str(change.new)), "value")
ipywidgets.VBox([slider, label.add_class("dk-stage")])
"""
# From the key's own time stamp until the browser has drawn the frame that holds the change.
ARM_STOPWATCH = """cell => {
    window.lap = new Promise(resolve => addEventListener("keydown", key => {
        setTimeout(resolve, 1000, null); // the frame is the same as the last
        new MutationObserver((_, observer) => {
            observer.disconnect();
            const stop = () => resolve(performance.now() - key.timeStamp);
            requestAnimationFrame(() => setTimeout(stop));
        }).observe(cell.querySelector(".dk-stage"), {childList: true, subtree: true});
    }, {once: true, capture: true}));
}"""
RUN_CELL = """([index, source]) => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.model.cells.get(index).sharedModel.setSource(source);
    notebook.activeCellIndex = index;
    return jupyterapp.commands.execute("notebook:run-cell").then(() => null);
}"""


def press_keys(
    page: Page, cell: Locator, slider: int, count: int, rest: bool = True
) -> list[float]:
    """Milliseconds from key to picture, going up to four steps from where a slider is and back."""
    handle = cell.locator(".noUi-handle").nth(slider)
    handle.focus()
    now, last = (float(handle.get_attribute(f"aria-value{a}") or 0) for a in ("now", "max"))
    keys = ("ArrowRight", "ArrowLeft") if now < last / 2 else ("ArrowLeft", "ArrowRight")
    reach = int(min(4, max(now, last - now)))
    laps = []
    for press in range(count // (2 * reach) * 2 * reach):
        cell.evaluate(ARM_STOPWATCH)
        page.keyboard.press(keys[press // reach % 2])
        laps.append(page.evaluate("window.lap"))
        if rest:
            page.wait_for_timeout(30 + press * 7 % 17)  # out of step with the screen's refresh
    return [lap for lap in laps if lap is not None]


def compare(page: Page, name: str) -> float:
    page.evaluate(RUN_CELL, [1, f"programme()[{name!r}]()"])
    label, demo = page.locator(".jp-Cell .jp-Cell-outputArea").all()
    demo.locator(".dk-question", has_text=CATALOGUE[name].question).wait_for()
    sliders = range(demo.locator(".noUi-handle").count())
    for _ in range(10 * demo.locator(".widget-play").count()):  # at step 0, EM has done no work
        demo.locator(".noUi-handle").first.press("ArrowRight", delay=100)
    floor: list[float] = []
    laps: list[list[float]] = [[] for _ in sliders]
    for _ in range(ROUNDS):
        floor += press_keys(page, label, 0, KEYS)
        for slider in sliders:
            laps[slider] += press_keys(page, demo, slider, KEYS)
    least, whole = statistics.median(floor), statistics.median(chain(*laps))
    slowest = max(statistics.median(own) for own in laps if own)
    print(
        f"| `{name}` | {least:.0f} | {whole:.0f} | {whole / least:.2f} | {slowest / least:.2f} |",
        flush=True,
    )
    return whole / least


def memory_is_flat(page: Page, kernel: psutil.Process) -> bool:
    demo = page.locator(".jp-Cell .jp-Cell-outputArea").last
    press_keys(page, demo, 0, 96, rest=False)
    before = kernel.memory_info().rss / 1e6
    press_keys(page, demo, 0, MOVES, rest=False)
    after = kernel.memory_info().rss / 1e6
    print(f"Kernel memory over {MOVES:,} moves of the last demo: {before:.1f} to {after:.1f} MB")
    return after - before < FLAT_MEGABYTES


def main() -> int:
    hidden = {"jupyter": {"source_hidden": True}}
    document = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(metadata=hidden) for _ in range(2)],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        nbformat.write(document, Path(scratch, "speed.ipynb"))
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        with driving.jupyterlab(Path(scratch), "speed.ipynb") as url:
            driving.open_notebook(
                page := browser.new_page(viewport={"width": 1280, "height": 1000}), url
            )
            page.evaluate(RUN_CELL, [0, LABEL_ONLY])
            print("| Demo | Label alone, ms | Demo, ms | Ratio | Its slowest slider |")
            print("|---|--:|--:|--:|--:|")
            ratios = [compare(page, name) for name in sys.argv[1:] or CATALOGUE]
            print(f"\nMedian ratio {statistics.median(ratios):.2f}, worst {max(ratios):.2f}")
            kernel = psutil.Process(int(Path(scratch, "kernel.pid").read_text()))
            is_flat = bool(sys.argv[1:]) or memory_is_flat(page, kernel)
    is_quick = statistics.median(ratios) <= MEDIAN_TARGET and max(ratios) <= WORST_TARGET
    return 0 if is_flat and is_quick else 1


if __name__ == "__main__":
    sys.exit(main())
