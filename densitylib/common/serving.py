"""What lecture mode and the marking page share: a port on this computer, and a private way in."""

import socket
from collections.abc import Iterable
from html import escape
from pathlib import Path

from tornado.netutil import bind_sockets

from densitylib.common.errors import UserError

LOOPBACK = "127.0.0.1"


def bind(port: int | None, defaults: Iterable[int]) -> list[socket.socket]:
    """Listen on `port`, or without one on the first of `defaults` that is free."""
    if port is not None and not 0 <= port <= 65535:
        raise UserError(f"There is no port {port}. Give --port a number from 1024 to 65535.")
    for candidate in defaults if port is None else [port]:
        try:
            return bind_sockets(candidate, LOOPBACK)
        except OSError as error:
            reason = error.strerror
    raise UserError(f"Cannot use port {candidate} ({reason}). Choose another with --port.")


def door_to(url: str, private_folder: Path) -> str:
    """An address to open a browser on. Other users can read its command line, but not this file."""
    door = private_folder / "open.html"
    door.write_text(f'<meta http-equiv="refresh" content="0; url={escape(url)}">')
    return door.as_uri()
