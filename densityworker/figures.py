"""A Matplotlib backend that closes figures when a notebook would, and draws them on request."""

import base64
import io

from matplotlib.backends.backend_agg import FigureCanvasAgg

MAX_FIGURES = 4

FigureCanvas = FigureCanvasAgg
pictures: list[str] | None = None  # as PNG. While this is a list, each figure shown is added


def show(*_: object, **__: object) -> None:
    import matplotlib.pyplot as plt

    if not plt.get_fignums():
        return
    try:
        for number in plt.get_fignums():
            if pictures is not None and len(pictures) < MAX_FIGURES:
                plt.figure(number).savefig(picture := io.BytesIO(), format="png", dpi=72)
                pictures.append(base64.b64encode(picture.getvalue()).decode())
    finally:
        plt.close("all")
