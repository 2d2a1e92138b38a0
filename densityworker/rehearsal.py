"""Doing once, in the fork server, what would otherwise be slow in every worker the first time."""

import asyncio

import numpy as np

from densitykit import load
from densitykit.checking import trial
from densitykit.checking.records import Call, Contract
from densityworker.shell import Shell


def rehearse(shell: Shell) -> None:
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
    trial.run(lambda x, rng: np.percentile(rng.choice(x, 4), [50]), call, Contract("rehearsal"))
