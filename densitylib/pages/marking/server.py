"""Serves the marking page, to this computer's user alone."""

import asyncio
import secrets
import signal
import tempfile
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError
from tornado import web
from tornado.httpserver import HTTPServer

from densitylib.common.errors import UserError
from densitylib.common.serving import LOOPBACK, bind, door_to
from densitylib.pages.marking.actions import ACTIONS, perform
from densitylib.pages.marking.desk import Desk
from densitylib.pages.marking.page import marking_page

DEFAULT_PORTS = range(8890, 8910)
MAX_REQUEST_BYTES = 2**20


class Handler(web.RequestHandler):
    """Every request needs the token. No cookie stands for it, so no other page can act here."""

    def initialize(self, desk: Desk, token: str) -> None:
        self.desk, self.token = desk, token

    def prepare(self) -> None:
        given = self.get_query_argument("token", "").encode()
        is_local = self.request.host_name in (LOOPBACK, "localhost")
        self.set_header("Cache-Control", "no-store")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Content-Security-Policy", "frame-ancestors 'none'")
        if not (is_local and secrets.compare_digest(given, self.token.encode())):
            self.set_status(403)
            self.finish({"error": "the server was started again. Open the address that it printed"})

    def get(self, path: str) -> None:
        if path:
            raise web.HTTPError(404)
        self.write(marking_page(self.desk.name))

    async def post(self, path: str) -> None:
        if path not in ACTIONS:
            raise web.HTTPError(404)
        self.set_header("Content-Type", "application/json")
        try:
            if path == "attempt":  # grading takes a while, and marks must go on being saved
                self.write(await asyncio.to_thread(perform, self.desk, path, self.request.body))
            else:
                self.write(perform(self.desk, path, self.request.body))
        except (ValidationError, KeyError):
            self.send_error(400)
        except UserError as error:
            self.set_status(500)
            self.write({"error": str(error)})


def serve(desk: Desk, port: int | None, open_browser: bool, student: str = "") -> None:
    """Serve until interrupted. Without a `port`, take the first free one from 8890."""
    with suppress(KeyboardInterrupt), tempfile.TemporaryDirectory() as private:
        asyncio.run(_serve(desk, port, Path(private) if open_browser else None, student))


async def _serve(desk: Desk, port: int | None, door_folder: Path | None, student: str) -> None:
    sockets, token = bind(port, DEFAULT_PORTS), secrets.token_urlsafe(24)
    routes: Any = [(r"/(.*)", Handler, {"desk": desk, "token": token})]
    application = web.Application(routes, log_function=lambda _request: None)
    HTTPServer(application, max_body_size=MAX_REQUEST_BYTES).add_sockets(sockets)
    url = f"http://{LOOPBACK}:{sockets[0].getsockname()[1]}/?token={token}"
    url += f"#{quote(student)}" if student else ""
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()
    signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(stopped.set))
    print(f"The marking page is at {url}\nPress Ctrl+C to stop.", flush=True)
    if door_folder:
        loop.run_in_executor(None, webbrowser.open, door_to(url, door_folder))
    await stopped.wait()
