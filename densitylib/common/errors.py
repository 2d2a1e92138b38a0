"""The one error that the command line prints without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager


class UserError(Exception):
    """Things that the user can put right. Each argument is one line, which says how."""

    def __str__(self) -> str:
        if len(self.args) == 1:
            return str(self.args[0])
        return "\n- ".join([f"There are {len(self.args)} problems:", *self.args])


class Problems(list[str]):
    """Gathers errors, so that the user hears of them all at once."""

    @contextmanager
    def noting(self, place: str = "") -> Iterator[None]:
        """Note a `UserError` raised in the block, with `place` before it, and carry on."""
        try:
            yield
        except UserError as error:
            self.extend(f"{place}: {line}" if place else line for line in error.args)

    def raise_any(self) -> None:
        if self:
            raise UserError(*dict.fromkeys(self))
