"""Checking a worker's replies against their declared types. A student's code can forge them."""

from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from densityworker.channel import REPLIES
from densityworker.messages import Reply, Report

STRICT = ConfigDict(strict=True, revalidate_instances="always", arbitrary_types_allowed=True)


def checked(message: object) -> Reply:
    """Return the message if it is a well-formed reply, and raise ValueError if not."""
    if type(message) not in REPLIES or (isinstance(message, Report) and message.stopped):
        raise ValueError("no worker that runs only our code would send this")
    reply: Reply = _adapter(type(message)).validate_python([message])[0]  # type: ignore[arg-type]
    return reply


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind], config=STRICT)  # a bare dataclass cannot be given a config
