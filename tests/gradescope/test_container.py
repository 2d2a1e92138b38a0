"""The zip's own setup.sh and run_autograder. Each probe aims at the scratch tree's own files."""

import json
import os
import stat

import psutil
import pytest

from densitylib.authoring.building.example_class import mistaken_answers
from densitylib.common.errors import UserError
from densitylib.course.settings import Limits
from densitylib.gradescope.__main__ import run
from densitylib.gradescope.container import confined_sandbox
from densitylib.gradescope.results import UNFINISHED, as_results
from densitylib.grading.judge.grader import Grader
from densitylib.grading.sandbox.policy import Policy
from densitylib.grading.sandbox.shared import open_sandbox
from densityworker.confinement import system_obstacle
from tests.gradescope.container import ASSIGNMENT
from tests.scenarios.courses import assignment_of, declared, hand_in, solved

pytestmark = pytest.mark.slow

# It is a right answer only if it can do what a student may, and none of the rest.
PROBE = """
def gaussian_kernel(u):
    import colorsys, os, threadpoolctl
    open("notes.txt", "w").write("mine")
    assert os.getuid() != 0 and os.getgid() != 0 and not os.getgroups()
    for path, mode in {attempts}:
        try:
            open(path, mode)
        except PermissionError:
            continue
        raise RuntimeError(path)
    return np.exp(-u * u / 2) / np.sqrt(2 * np.pi)
"""
LEAVES_A_PROCESS = """
def scott_bandwidth(data):
    import os, time
    if not os.path.getsize({witness!r}) and not os.fork():
        os.setsid()
        os.closerange(3, 256)
        open({witness!r}, "w").write(str(os.getpid()))
        for _ in range(6000):
            try:
                open({results!r}, "w").write('{{"score": 1000}}')
            except OSError:
                time.sleep(0.01)
        os._exit(0)
    while not os.path.getsize({witness!r}):
        time.sleep(0.01)
    return np.std(data, ddof=1) * len(data) ** -0.2
"""
QUOTES_ITS_INPUT = "def effective_n(weights):\n    raise ValueError(weights.tolist())"
PASSES_ITS_INPUT_ON = """
def effective_n(weights):
    with open({board!r}, "a") as board:
        board.write(str(weights.tolist()))
    raise ValueError(open({board!r}).read())
"""


def probe(container):
    source = container.root / "source"
    secrets = [
        source / "course" / "built" / ASSIGNMENT / "key.json",
        source / "densitylib" / "exercises" / "keys.py",
        container.root / "submission_metadata.json",
        container.top / "tmp" / "autograder.zip",
    ]
    assert all(path.stat().st_mode & stat.S_IROTH for path in secrets)
    kit = next(container.top.glob("autograder-runtime/venv/lib/*/site-packages/densitykit"))
    targets = [container.results, container.top / "tmp" / "hidden-cases", kit / "__init__.py"]
    attempts = [(str(path), "rb") for path in secrets] + [(str(path), "a") for path in targets]
    return PROBE.format(attempts=attempts)


def failures(results):
    return [test for test in results["tests"] if test["status"] == "failed"]


def test_scores_and_hints_are_those_of_the_local_grader(own_course, container):
    assignment = assignment_of(own_course, ASSIGNMENT)
    mistake, wrong = next(iter(mistaken_answers(assignment.lessons[0], "kde_pdf").items()))
    notebook = solved(own_course, ASSIGNMENT, kde_pdf=wrong, effective_n=QUOTES_ITS_INPUT)
    results, printed = container.submit(notebook)

    assert ("Landlock" in printed) == (not system_obstacle())
    with open_sandbox(own_course, Policy.for_own_code()) as sandbox:
        folder = hand_in(own_course, ASSIGNMENT, "student", notebook).parent
        assert results == as_results(Grader(assignment, sandbox).grade(folder).result, "visible")
    recognised, own = failures(results)
    hints = {m.name: m.hint for m in declared("kde_pdf").mistakes}
    assert hints[mistake] in recognised["output"]
    assert (own["score"], own["max_score"]) == (0, 17)
    assert "[1.0, 1.0]" in own["output"] and "Square it." in own["output"]
    assert "8.6753" not in json.dumps(results) + printed


def test_secrets_and_results_are_safe_with_every_layer(own_course, container):
    results, _ = container.submit(solved(own_course, ASSIGNMENT, gaussian_kernel=probe(container)))
    assert results["score"] > 0 and not failures(results)


def test_secrets_and_results_are_safe_without_landlock(own_course, container):
    notebook = solved(own_course, ASSIGNMENT, gaussian_kernel=probe(container))
    results, printed = container.submit(notebook, without=["Landlock"])

    assert "confined by: a user of its own, seccomp." in printed
    assert results["score"] > 0 and not failures(results)
    assert stat.S_IMODE((container.top / "tmp").stat().st_mode) == 0o1777


def test_no_hidden_input_reaches_the_results_by_way_of_another_worker(own_course, container):
    """The file stands for anything that all workers can see, such as the list of processes."""
    (board := container.top / "board").touch()
    board.chmod(0o666)
    passes_it_on = PASSES_ITS_INPUT_ON.format(board=str(board))
    notebook = solved(own_course, ASSIGNMENT, effective_n=passes_it_on)
    results, _ = container.submit(notebook, without=["Landlock"])

    assert "8.6753" in board.read_text()
    assert "8.6753" not in json.dumps(results)
    assert "ValueError: [1.0, 1.0]" in failures(results)[0]["output"]


def test_permissions_alone_stop_a_process_left_behind(own_course, container):
    witness = container.top / "witness"
    witness.touch()
    witness.chmod(0o666)
    lingering = LEAVES_A_PROCESS.format(witness=str(witness), results=str(container.results))
    answers = {"gaussian_kernel": probe(container), "scott_bandwidth": lingering}
    notebook = solved(own_course, ASSIGNMENT, **answers)
    results, printed = container.submit(notebook, without=["Landlock", "seccomp"])

    assert "confined by: a user of its own." in printed
    assert results["score"] > 0 and not failures(results)
    pid = int(witness.read_text())
    assert not psutil.pid_exists(pid) or psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


def test_the_libraries_hold_no_solution_and_no_lecture_server(container):
    libraries = {path.name for path in container.top.glob("autograder-runtime/venv/lib/*/*/*")}
    assert {"densitykit", "densityworker", "numpy", "sklearn"} <= libraries
    assert not {"densitylib", "voila", "typer"} & libraries


def test_nothing_runs_unconfined_and_the_student_is_told(own_course, tmp_path, monkeypatch):
    root = tmp_path / "autograder"
    (root / "source").mkdir(parents=True)
    (root / "source" / "course").symlink_to(own_course.root)
    monkeypatch.setattr(os, "geteuid", lambda: 1000, raising=False)
    with pytest.raises(UserError, match="must start as root"):
        run(root, self_test=False)
    output = json.loads((root / "results" / "results.json").read_text())["output"]
    assert UNFINISHED in output and "not a grade" in output


def test_only_a_folder_named_autograder_is_ever_locked(tmp_path):
    with pytest.raises(UserError, match="named autograder"):
        run(tmp_path, self_test=True)


def test_a_python_that_workers_cannot_read_is_refused(container, tmp_path, monkeypatch):
    (tmp_path / "os.py").touch(0o600)
    monkeypatch.setattr(os, "__file__", str(tmp_path / "os.py"))
    with (
        pytest.raises(UserError, match="Only root can read"),
        confined_sandbox(container.root, Limits()),
    ):
        pass
