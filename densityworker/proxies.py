"""Substituting the solution for an earlier exercise that the student got wrong.

This process must never hold a solution. So a proxy takes the function's name and sends each call's
arguments to the judge, which has another worker run the solution and sends back the result.
"""

import inspect
import os
import threading
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import numpy as np

from densityworker.channel import MAX_MESSAGE_BYTES, Channel, encode
from densityworker.messages import SolutionCall, SolutionResult


class Proxies:
    """Keeps a `Proxy` under each of these names, so that an alias of the function is one too."""

    def __init__(self, channel: Channel, namespace: dict[str, Any]) -> None:
        self.names: Collection[str] = ()
        self.substituted: set[str] = set()  # the other names run the student's own function
        self._channel, self._namespace = channel, namespace
        self._pid = os.getpid()
        self._home = os.environ["HOME"]
        self._asking = threading.Lock()

    def install(self) -> None:
        for name in self.names:
            own = self._namespace.get(name)
            if (own is None or callable(own)) and not isinstance(own, Proxy):
                self._namespace[name] = proxy = Proxy(self, name, own)
                # Written in a module of the student's, it is called from there by its own name.
                module = getattr(own, "__globals__", {})
                if str(module.get("__file__")).startswith(self._home):
                    module.update({alias: proxy for alias in module if module[alias] is own})

    def ask(self, name: str, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """Ask the judge for the solution's result. Returns None if there is to be none."""
        if name not in self.substituted or os.getpid() != self._pid:
            return None
        question = encode(SolutionCall(name))  # which the judge refuses
        with suppress(TypeError, ValueError):
            named = {keyword: _as_data(value) for keyword, value in keywords.items()}
            whole = encode(SolutionCall(name, list(map(_as_data, arguments)), named))
            question = whole if len(whole) < MAX_MESSAGE_BYTES else question
        with self._asking:
            self._channel.send_encoded(question)
            reply: SolutionResult = self._channel.receive()
        if reply.is_last:
            self.substituted.clear()
        return tuple(map(_as_result, reply.value)) if reply.is_tuple else _as_result(reply.value)


class Proxy:
    """Takes a function's place. It asks the judge first, and else calls the student's own."""

    def __init__(self, proxies: Proxies, name: str, own: Callable[..., Any] | None) -> None:
        self._proxies, self._own = proxies, own
        self.__name__ = self.__qualname__ = name
        self.__module__ = "__main__"
        if own:
            self.__wrapped__ = own

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        if keywords and self._own:
            with suppress(TypeError, ValueError):  # the student may have renamed the parameters
                bound = inspect.signature(self._own).bind(*arguments, **keywords)
                arguments, keywords = bound.args, bound.kwargs
        if (value := self._proxies.ask(self.__name__, arguments, keywords)) is not None:
            return value
        if self._own is None:
            raise NameError(f"name {self.__name__!r} is not defined", name=self.__name__)
        return self._own(*arguments, **keywords)

    def __getattr__(self, attribute: str) -> Any:
        return getattr(self._own, attribute)

    def __reduce__(self) -> str:
        return self.__name__  # a pool finds it by name, as it would a function


def answer(function: Callable[..., Any], arguments: list[Any]) -> SolutionResult:
    """Call a solution. Only a worker that holds the solutions is asked to."""
    with np.errstate(all="ignore"):
        value = function(*map(_as_argument, arguments))
    return SolutionResult(value, isinstance(value, tuple))


def _as_data(value: Any) -> Any:
    if isinstance(value, np.random.Generator):
        return {"seed": int(value.integers(2**63))}
    return value if isinstance(value, int | float | np.generic) else np.asarray(value)


def _as_argument(value: Any) -> Any:
    return np.random.default_rng(value["seed"]) if isinstance(value, dict) else value


def _as_result(value: Any) -> Any:
    return np.float64(value) if isinstance(value, float) else value
