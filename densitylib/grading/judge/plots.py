"""An investigation's plots, as the run that was graded drew them.

A picture that is saved in the notebook may be of other data, or of code that has since changed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from densitylib.grading.intake.notebooks import Cell
from densitylib.grading.running.run import Run


@dataclass(frozen=True)
class Plots:
    cells: Sequence[Cell] = ()  # the investigation's
    drawn: list[str] = field(default_factory=list)  # as PNG
    not_redrawn: list[Cell] = field(default_factory=list)  # which have only their saved pictures

    def __bool__(self) -> bool:
        return bool(self.drawn or self.not_redrawn)


def plots_of(cells: Sequence[Cell], runs: Sequence[Run]) -> Plots:
    """Each cell's pictures from the first of `runs` in which it drew, if possible without error."""
    drawn, not_redrawn = [], []
    for cell in cells:
        drawings = [
            report
            for run in runs
            for step, report in run.reports.items()
            if step.origin is cell and report.pictures
        ]
        whole = [report for report in drawings if not report.failures]
        drawn += [picture for report in (whole or drawings)[:1] for picture in report.pictures]
        if cell.has_picture and not whole:
            not_redrawn.append(cell)
    return Plots(cells, drawn, not_redrawn)
