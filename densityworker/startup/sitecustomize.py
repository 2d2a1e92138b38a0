"""Python imports this as it starts, if a confined student's code starts another Python."""

import sys

if sys.platform == "linux":
    from densityworker import pools

    pools.avoid_shared_memory()
