"""Writes docs/gallery.md and its pictures from screenshots of lecture mode in Chromium.

Run from the repository's root: python -m docs.make_gallery
"""

import shutil
import tempfile
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from densitykit.demos import CATALOGUE
from densitykit.demos.painter import small_png
from densitylib.lecture.programme import TOPICS
from tests.scenarios import driving
from tests.scenarios.browser import OFFLINE_FLAGS

DOCS = Path(__file__).parent
IMAGES = Path("images/demos")
# Steps of the first slider, negative for left, where the opening position shows little.
STEPS = {
    "coin_likelihood_curve": 5,
    "wingspan_shift": -5,
    "empty_bins": 2,
    "kde_bumps": 4,
    "kde_kernels": -10,
    "kde_weights": 8,
    "em_steps": 4,
    "filling_in": 12,
    "picture_segments": 2,
}
INTRODUCTION = """# Gallery

Every demo, as `densitylib demos` shows it. In a lesson, the call under each picture runs the
student's own functions. [The lecturer's guide](lecturer.md) says how to load your own data.
"""


def page_text() -> str:
    parts = [INTRODUCTION]
    for assignment, (topic, _) in TOPICS.items():
        parts.append(f"## {topic} (`{assignment}`)\n")
        for name, entry in CATALOGUE.items():
            if entry.assignment == assignment:
                data = ["", " Takes one column of your data.", " Takes two columns of your data."]
                parts += [
                    f"### {entry.title}\n",
                    f"![{entry.title}. {entry.question}]({IMAGES.as_posix()}/{name}.png)\n",
                    f"`demos.{name}({', '.join(entry.exercises)})`{data[entry.columns]}\n",
                ]
    return "\n".join(parts)


def save(screenshot: bytes, name: str) -> None:
    (DOCS / IMAGES / f"{name}.png").write_bytes(small_png(Image.open(BytesIO(screenshot))))


def main() -> None:
    (DOCS / IMAGES).mkdir(parents=True, exist_ok=True)
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    with (
        tempfile.TemporaryDirectory() as folder,
        driving.lecture_server(folder) as url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE_FLAGS)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        driving.open_lecture(page, url)
        for name in CATALOGUE:
            driving.choose_demo(page, name)
            steps = STEPS.get(name, 0)
            for _ in range(abs(steps)):
                with driving.new_picture(page):
                    page.locator(".noUi-handle").first.press(
                        "ArrowRight" if steps > 0 else "ArrowLeft"
                    )
            page.locator("h1").click()
            save(page.locator(".dk-demo").screenshot(animations="disabled"), name)
            if name == "kde_bandwidth":
                save(page.screenshot(), "lecture")
    (DOCS / "gallery.md").write_text(page_text(), encoding="utf-8")


if __name__ == "__main__":
    main()
