"""A synthetic class as real ones are: mistakes, unfinished work, scratch cells and saved plots."""

import base64
import random

from nbformat import v4

from densitylib.authoring.building import example_class
from densitylib.grading.intake.template import Template

KDE = "05-kde"
SCRATCH = [
    "print(gaussian_kernel(np.array([0.0, 1.0])))",
    "toy = np.array([1.0, 2.0, 4.0])\nkde_pdf(np.array([1.5]), toy, 0.5)",
    "for h in (0.1, 0.5, 2.0):\n    print(h, loo_log_likelihood(velocities, h))",
    "x = np.arange(6).reshape(3, 2)\nx[:, None].shape",
    "np.percentile([1, 2, 3, 4], [25, 75])",
    "print(undefined_name)",
    "from scipy.stats import norm\nnorm.pdf(0)",
    "%time scott_bandwidth(velocities)",
]
PLOTS = [
    "grid = np.linspace(-3, 3, 200)\nplt.plot(grid, gaussian_kernel(grid))\nplt.show()",
    "grid = np.linspace(5, 40, 300)\nplt.hist(velocities, 20, density=True)\nplt.plot(grid, kde_pdf(grid, velocities, 1.0));",
    "fig, ax = plt.subplots()\nfor h in (0.5, 2):\n    ax.plot(kde_pdf(np.linspace(5, 40, 100), velocities, h), label=h)\nax.legend()",
]


def notebook_of(lesson, seed):
    """Each exercise is wrong one time in eight and blank one time in twenty."""
    rng, instead = random.Random(seed), {}
    slots = Template(lesson).by_grade_id
    for name in lesson.keys:
        luck = rng.random()
        if luck < 1 / 8:
            slip = slots[name].model.replace("return ", "return 1 + ")
            instead[name] = rng.choice(
                [slip, *example_class.mistaken_answers(lesson, name).values()]
            )
        elif luck < 1 / 8 + 1 / 20:
            instead[name] = slots[name].released
    notebook = example_class.solved(lesson, instead)
    checks = [cell for cell in notebook.cells if cell.source.startswith("check(")]
    for source in rng.sample(SCRATCH, rng.randint(0, 4)) + rng.sample(PLOTS, rng.randint(0, 2)):
        cell = v4.new_code_cell(source)
        if source in PLOTS:
            picture = base64.b64encode(rng.randbytes(20_000)).decode()
            cell.outputs = [v4.new_output("display_data", {"image/png": picture})]
        notebook.cells.insert(notebook.cells.index(rng.choice(checks[1:])) + 1, cell)
    return notebook
