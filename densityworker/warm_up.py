"""Doing once, in the fork server, what would otherwise be slow in every worker the first time."""

import asyncio
import warnings

import numpy as np

from densitykit import load
from densitykit.checking import Array, trial
from densitykit.checking.records import Call, Contract, Key, Outcome
from densitykit.slips.search import locate
from densityworker.shell import Shell


def warm_up(shell: Shell) -> None:
    import matplotlib.pyplot as plt

    values = np.linspace(0, 1, 9)
    plt.hist(values)
    plt.plot(values, label="values")
    plt.legend()
    plt.close("all")
    load("galaxies")
    shell.find_line_magic("time")
    asyncio.new_event_loop().close()
    call = Call({"values": values, "rng": None}, seed=0, repeats=20)
    trial.run(lambda x, rng: np.percentile(rng.choice(x, 4), [50]), call, Contract("warm_up"))
    _search_for_a_slip(values)


def _search_for_a_slip(values: Array) -> None:
    call, contract = Call({"x": values}), Contract(_slipped.__name__)
    key = Key(contract, (call,), (Outcome((_slipped(values) - 1,)),))
    # The search's guards would stay in the server, and no edit of this function needs them.
    with warnings.catch_warnings(action="ignore"):
        locate(_slipped, key, [trial.run(_slipped, call, contract)])


def _slipped(x: Array) -> Array:
    gaps = x[:, None] - x
    return 1 + np.mean(np.exp(gaps), axis=1) / np.std(x)
