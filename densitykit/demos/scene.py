"""What a demo is made of: axes that hold still, controls, and a function that draws a frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from densitykit.demos.controls import Control
from densitykit.demos.panel import Panel
from densitykit.style import STYLE

_SETTINGS = STYLE | {
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.1,
    "figure.figsize": (10, 4),
    "font.family": ["DejaVu Sans", "sans-serif"],
    "font.size": 12,
    "savefig.bbox": "standard",
    "savefig.facecolor": "white",
    "svg.fonttype": "none",
    "svg.image_inline": True,
    # Column names come from users' files, and a "$" in one must stay a dollar sign.
    "text.parse_math": False,
    "text.usetex": False,
}
DEMO_STYLE: dict[Any, Any] = dict(matplotlib.RcParams(_SETTINGS))

Readout = dict[str, str]


@dataclass(frozen=True)
class Scene:
    """A demo's axes, its controls, and the function that draws one frame.

    What is on the axes already is the backdrop; what `draw` adds lasts for one frame.

    `draw` takes each control's value by name and returns the read-out. Artists that carry a
    label in the first frame make the legend.
    """

    axes: Sequence[Axes]
    draw: Callable[..., Readout]
    controls: Mapping[str, Control]

    @property
    def start(self) -> dict[str, Any]:
        return {name: control.start for name, control in self.controls.items()}


@contextmanager
def styled(style: Mapping[str, Any]) -> Iterator[None]:
    """As `rc_context`, which copies all of Matplotlib's settings and takes as long as a frame."""
    settings: Any = matplotlib.rcParams
    before = {name: settings[name] for name in style if settings[name] != style[name]}
    try:
        settings.update({name: style[name] for name in before})
        yield
    finally:
        settings.update(before)


def panels(*settings: dict[str, Any], widths: Sequence[float] | None = None) -> list[Axes]:
    """A row of axes that hold still, each set up by the keywords of `Axes.set`."""
    figure = Figure(dpi=72)  # as SVG measures in points
    axes = list(
        figure.subplots(
            1, len(settings), width_ratios=widths, squeeze=False, subplot_kw={"axes_class": Panel}
        )[0]
    )
    for ax, setting in zip(axes, settings, strict=True):
        ax.set(**setting)
        ax.set_autoscale_on(False)
    return axes
