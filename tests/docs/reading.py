"""The code blocks and commands on a page of the manual."""

import re
import shlex

from tests.scenarios.courses import ROOT


def blocks(page, languages):
    text = (ROOT / "docs" / page).read_text()
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", text, re.M | re.S)


def commands(page):
    lines = [line for block in blocks(page, "sh|console") for line in block.splitlines()]
    wanted = [line.removeprefix("$ ") for line in lines]
    return [
        shlex.split(x, comments=True) for x in wanted if re.match("densitylib |nbgrader |cd ", x)
    ]
