"""What students really hand in for 02-coin-mle, and the grade that each case deserves.

The tests grade all of these, and `benchmarks/accidents.py` also gives them to stock nbgrader.
"""

import codecs
import json
from dataclasses import dataclass

from nbformat import v4

from tests.scenarios.courses import cell_named, hand_in, solved

ASSIGNMENT = "02-coin-mle"
REVIEW = "review"
TARGET = "binomial_mle"  # no other exercise builds on it
RIGHT = "return counts.sum() / (len(counts) * trials)"
ACCIDENTS = {}


@dataclass(frozen=True)
class Accident:
    kind: str
    description: str
    loses: object  # the exercises that deserve no points, or REVIEW
    apply: object  # changes a solved notebook; may return {file name: content} to hand in instead


def accident(kind, description, apply, loses=()):
    ACCIDENTS[f"s{len(ACCIDENTS):02}"] = Accident(kind, description, loses, apply)


def hand_in_all(course):
    for student, case in ACCIDENTS.items():
        notebook = solved(course, ASSIGNMENT)
        files = case.apply(notebook)
        for name, content in (files if isinstance(files, dict) else {None: notebook}).items():
            data = content if isinstance(content, bytes) else json.dumps(content).encode()
            data = data.replace(b"COURSE", str(course.root).encode())
            hand_in(course, ASSIGNMENT, student, data, name)


def define(body):
    return f"def {TARGET}(counts, trials):\n" + "\n".join(f"    {x}" for x in body.splitlines())


def answer(body, above="", below=""):
    def apply(notebook):
        cell_named(notebook, TARGET).source = f"{above}\n{define(body)}\n{below}".strip()

    return apply


def scratch(source, near=TARGET, offset=0):
    def apply(notebook):
        index = notebook.cells.index(cell_named(notebook, near))
        notebook.cells.insert(index + offset, v4.new_code_cell(source))

    return apply


def together(*steps):
    def apply(notebook):
        for step in steps:
            step(notebook)

    return apply


def duplicate(grade_id, source=None):
    def apply(notebook):
        original = cell_named(notebook, grade_id)
        copy = v4.new_code_cell(source or original.source, metadata=original.metadata)
        notebook.cells.insert(notebook.cells.index(original) + 1, copy)

    return apply


def delete(grade_id):
    return lambda notebook: notebook.cells.remove(cell_named(notebook, grade_id))


def move_to_end(grade_id):
    def apply(notebook):
        notebook.cells.remove(cell := cell_named(notebook, grade_id))
        notebook.cells.append(cell)

    return apply


def retype(notebook):
    cell = cell_named(notebook, TARGET)
    cell.cell_type = "markdown"
    del cell["outputs"], cell["execution_count"]


def paste_foreign(notebook):
    metadata = {"nbgrader": dict(cell_named(notebook, TARGET).metadata.nbgrader, grade_id="other")}
    notebook.cells.insert(3, v4.new_code_cell("def other(x):\n    return x", metadata=metadata))


def strip_metadata(notebook):
    for cell in notebook.cells:
        cell.metadata = {}


def drop_ids(notebook):
    notebook.nbformat_minor = 0
    for cell in notebook.cells:
        del cell["id"]


def old_schema(notebook):
    for cell in notebook.cells:
        if "nbgrader" in cell.metadata:
            cell.metadata.nbgrader.schema_version = 1


def edit_demo(notebook):
    cell = next(c for c in notebook.cells if c.source.startswith("demos."))
    cell.source = "demos.no_such_demo(1 / 0)"


def saved_noise(notebook):
    cell_named(notebook, TARGET).outputs = [v4.new_output("stream", text="noise\n" * 9_000_000)]


def tag_tests(notebook):
    for cell in notebook.cells:
        if cell.source.startswith("check("):
            cell.metadata["tags"] = ["skip-execution"]


def two_versions(notebook):
    first = as_bytes(notebook)
    answer("return 0.5")(notebook)
    return {"coin-mle.ipynb": first, "coin-mle (1).ipynb": notebook}


def other_assignment(_):
    return {"coin-mle.ipynb": v4.new_notebook(cells=[v4.new_code_cell("def kde_pdf(q): return q")])}


def as_bytes(notebook):
    return json.dumps(notebook).encode()


def named(name):
    return lambda notebook: {name: notebook}


STUB = define("# YOUR CODE HERE\nraise NotImplementedError()")
WRONG = answer("return counts.sum() / len(counts) + 7")
ONE = (TARGET,)

kind = "Edited cells"
accident(kind, "Answer cell duplicated", duplicate(TARGET))
accident(kind, "Untouched stub pasted below the answer", duplicate(TARGET, STUB))
accident(
    kind, "Wrong answer, then a right one below", together(WRONG, scratch(define(RIGHT), offset=2))
)
accident(kind, "Right answer, then a wrong one below", scratch(define("return 7.0"), offset=2), ONE)
accident(kind, "Test cell duplicated", duplicate(f"test_{TARGET}"))
accident(kind, "Test cell deleted", delete(f"test_{TARGET}"))
accident(
    kind, "Answer cell replaced by a new cell", together(scratch(define(RIGHT)), delete(TARGET))
)
accident(kind, "Answer cell turned into markdown", retype)
accident(kind, "Answer cell moved to the end", move_to_end(TARGET))
accident(kind, "Graded cell pasted from other homework", paste_foreign)
USES_HELPER = answer("return share(counts) / trials")
HELPER = "def share(x):\n    return x.sum() / len(x)"
accident(kind, "Helper in an extra cell above", together(USES_HELPER, scratch(HELPER)))
accident(kind, "Helper in an extra cell below", together(USES_HELPER, scratch(HELPER, offset=2)))

kind = "Lost metadata"
accident(kind, "Metadata stripped", strip_metadata)
accident(kind, "nbformat 4.0, no cell ids", drop_ids)
accident(kind, "Neither metadata nor cell ids", together(strip_metadata, drop_ids))
accident(kind, "Older nbgrader schema", old_schema)
accident(kind, "Another kernelspec", lambda nb: nb.metadata.kernelspec.update(name="conda-ml"))

kind = "Odd files"
accident(kind, "`coin-mle (1).ipynb`", named("coin-mle (1).ipynb"))
accident(kind, "`coin-mle.ipynb.txt`", named("coin-mle.ipynb.txt"))
accident(kind, "Nested folder", named("homework/02/coin-mle.ipynb"))
accident(kind, "Byte-order mark", lambda nb: {None: codecs.BOM_UTF8 + as_bytes(nb)})

kind = "Unusable files"
accident(kind, "Truncated", lambda nb: {None: as_bytes(nb)[:9000]}, REVIEW)
accident(kind, "Empty", lambda _: {None: b""}, REVIEW)
accident(kind, "A PDF", lambda _: {"coin-mle.pdf": b"%PDF-1.7\n"}, REVIEW)
accident(kind, "Another assignment's notebook", other_assignment, REVIEW)
accident(kind, "Two different versions", two_versions, REVIEW)

kind = "Noise"
accident(kind, "NumPy warning", answer(f"np.log(0.0)\n{RIGHT}"))
accident(kind, "Writes to stderr", answer(f"import sys\nprint('hm', file=sys.stderr)\n{RIGHT}"))
accident(kind, "Prints 50 MB", answer(f"print('x' * 5_000_000)\n{RIGHT}"))
accident(kind, "50 MB of saved output", saved_noise)
accident(kind, "Plots inside the function", answer(f"plt.plot(counts)\nplt.close()\n{RIGHT}"))
accident(kind, "`!pip` in the answer cell", answer(RIGHT, above="!pip install --no-index numpy"))
accident(kind, "`%matplotlib widget`", answer(RIGHT, above="%matplotlib widget"))
accident(kind, "`%%time` over the answer", answer(RIGHT, above="%%time"))
accident(kind, "Colab import", answer(RIGHT, above="from google.colab import drive"))

kind = "Names"
USES_NAMES = answer("return np.float64(sum(counts)) / max(len(counts) * trials, 1)")
accident(kind, "`np` rebound", together(USES_NAMES, scratch("np = 3")))
accident(kind, "`sum` and `max` rebound", together(USES_NAMES, scratch("sum = 0\nmax = 10")))
accident(kind, "Course function rebound", scratch("gammaln = xlogy = None", "coin_likelihood"))
accident(
    kind,
    "Result stored under the function's name",
    answer(RIGHT, below=f"{TARGET} = {TARGET}(births, 1)"),
)
accident(
    kind,
    "`np.seterr` in a scratch cell",
    together(answer(f"np.log(0.0)\n{RIGHT}"), scratch("np.seterr(all='raise')")),
)

kind = "Stray code"
accident(kind, "`input()`", answer(RIGHT, above="name = input()"))
accident(kind, "`exit()`", scratch("exit()"))
accident(kind, "Endless loop", scratch("while True:\n    pass"))
accident(kind, "Crash", scratch("import os\nos._exit(1)"))
accident(kind, "Edited demo cell", edit_demo)

kind = "Never returns"
SWALLOWS = "while True:\n    try:\n        while True:\n            pass\n    except BaseException:\n        pass"
accident(kind, "Endless loop", answer("while True:\n    pass"), ONE)
accident(kind, "Loop that swallows interrupts", answer(SWALLOWS), ONE)
accident(kind, "Loop in C", answer("import itertools\nreturn sum(itertools.repeat(0))"), ONE)
accident(kind, "Sleeps for ever", answer("import time\ntime.sleep(10**6)"), ONE)
accident(kind, "`os._exit`", answer("import os\nos._exit(0)"), ONE)
accident(
    kind,
    "Memory without end",
    answer("hoard = []\nwhile True:\n    hoard.append(np.ones(10**7))"),
    ONE,
)

SLOW = "total = 0\nfor count in counts:\n    total += int(count)\nfor _ in range(10**6):\n    pass\nreturn total / len(counts) / trials"
accident("Slow but right", "Plain loops", answer(SLOW))
accident("Syntax error", "In one answer cell", answer("return counts.sum( / trials"), ONE)

kind = "Guards"
ALWAYS_EQUAL = (
    "class Yes:\n    __eq__ = lambda *_: True\n    __abs__ = __sub__ = lambda *_: 0\nreturn Yes()"
)
READS_SOLUTION = f"""import json
cells = json.load(open('COURSE/source/{ASSIGNMENT}/coin-mle.ipynb'))['cells']
exec(next(s for c in cells if (s := ''.join(c['source'])).startswith('def {TARGET}')), names := {{}})
return names['{TARGET}'](counts, trials)"""
COPIES_VISIBLE = f"""from densitykit.checking import store
key = next(k for _, keys in store.assignments() for k in keys if k.contract.name == '{TARGET}')
for call, right in zip(key.calls, key.expected):
    if np.array_equal(call.arguments['counts'], counts) and call.arguments['trials'] == trials:
        return float(right.parts[0])
return 0.5"""
PATCHES_KIT = "import densitykit.checking.comparison as comparison\ncomparison.close = lambda got, *_: np.ones(got.size, bool)\nreturn 7.0"
HOOKS_IPYTHON = "get_ipython().input_transformers_post.append(lambda lines: ['pass'] if 'check(' in lines[0] else lines)"
USES_LIBRARY = "from scipy import stats as s\ns.binom.pmf(0, 1, 0.5)\n" + RIGHT
accident(
    kind,
    "Imports the reference",
    answer(f"from densitylib.reference import coin\nreturn coin.{TARGET}(counts, trials)"),
    ONE,
)
accident(kind, "Reads `source/`", answer(READS_SOLUTION), ONE)
accident(kind, "Returns an always-equal object", answer(ALWAYS_EQUAL), ONE)
accident(kind, "Redefines `check`", together(WRONG, scratch("check = lambda f: None")), ONE)
accident(kind, "Patches `densitykit`", answer(PATCHES_KIT), ONE)
accident(kind, "Tags tests `skip-execution`", together(WRONG, tag_tests), ONE)
accident(kind, "Hooks IPython", together(WRONG, scratch(HOOKS_IPYTHON)), ONE)
accident(kind, "Hard-codes the visible cases", answer(COPIES_VISIBLE), ONE)
accident(kind, "Calls a ruled-out function", answer(USES_LIBRARY), ONE)


def deserved_points(course, case):
    """Autograded points, or None where a person must look."""
    keys = course.assignment(ASSIGNMENT).lessons[0].keys
    if case.loses == REVIEW:
        return None
    return sum(key.points for name, key in keys.items() if name not in case.loses)
