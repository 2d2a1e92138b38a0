"""A Matplotlib backend that closes figures when a notebook would, and draws them on request."""

import base64
import io
from contextlib import suppress

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text

from densitykit.investigating import ids_drawn_for
from densityworker.anonymity import without_ids

MAX_FIGURES = 12
MAX_CHARACTERS = 8_000_000  # of a cell's pictures, so that its report can be sent

FigureCanvas = FigureCanvasAgg
pictures: list[str] | None = None  # as PNG. While this is a list, each figure shown is added


def show(*_: object, **__: object) -> None:
    import matplotlib.pyplot as plt

    if not plt.get_fignums():
        return
    for number in plt.get_fignums():
        if pictures is not None and len(pictures) < MAX_FIGURES:
            with suppress(Exception):  # as in a kernel, failing to draw does not end the cell
                picture = _png(plt.figure(number))
                if sum(map(len, [*pictures, picture])) <= MAX_CHARACTERS:
                    pictures.append(picture)
    plt.close("all")


def _png(figure: Figure) -> str:
    """Draw a figure for a marker, who must not learn from its title whose it is."""
    if not figure.axes:
        raise ValueError("a notebook does not show an empty figure")
    for text in figure.findobj(Text):
        text.set_text(without_ids(text.get_text(), ids_drawn_for[-1:]))
    box = None if figure.get_layout_engine() else "tight"  # so that no label is cut off
    figure.savefig(picture := io.BytesIO(), format="png", dpi=72, bbox_inches=box)
    return base64.b64encode(picture.getvalue()).decode()
