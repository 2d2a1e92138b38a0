"""Serves the lecture page with Voilà, to this computer's user alone.

Voilà passes only widget messages to the kernel, never code. On its own it has no password and
answers to any host name, so a token and a check of the host are added here.
"""

import asyncio
import logging
import secrets
import socket
import tempfile
import time
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
import tornado.ioloop
from jupyter_client.kernelspec import KernelSpecManager
from tornado.httpserver import HTTPServer
from tornado.web import HTTPError
from traitlets.config import Config
from voila.app import Voila

from densitylib.common.serving import LOOPBACK, bind, door_to

DEFAULT_PORTS = range(8866, 8886)
PAGE_CODE = "from densitylib.lecture.page import LecturePage\nLecturePage({course!r}, {memory!r})"

# Voilà's template links a font on the internet, which stalls the page on a bad lecture-hall
# network. The same font is in its own bundle, so the browser is told to fetch nothing outside.
CONTENT_POLICY = (
    "default-src 'self' 'unsafe-inline' 'unsafe-eval' blob: data:; frame-ancestors 'none'"
)
# Far above the limit on a CSV file, so that a large one is refused in words, not by a hang-up.
LARGEST_MESSAGE = 2**28
LOADING_SECONDS = 60
ABANDONED_SECONDS = 4


class ThisPython(KernelSpecManager):
    """Ignores installed kernels, since only this interpreter is sure to have densitylib."""

    def _kernel_dirs_default(self) -> list[str]:
        return []


class LectureServer(Voila):
    sockets: list[socket.socket]
    folder: Path

    def listen(self) -> None:
        HTTPServer(self.app).add_sockets(self.sockets)
        url = f"http://{LOOPBACK}:{self.port}/?token={self.token}"
        print(f"The demos are at {url}\nPress Ctrl+C to stop.", flush=True)
        self.ioloop = tornado.ioloop.IOLoop.current()
        if self.open_browser:
            self.ioloop.run_in_executor(None, webbrowser.open, door_to(url, self.folder))
        self._ends: dict[str, float] = {}
        tornado.ioloop.PeriodicCallback(self._end_abandoned_kernels, 1000).start()
        try:
            self.ioloop.start()
        except KeyboardInterrupt:
            pass
        finally:
            self.stop()

    async def _end_abandoned_kernels(self) -> None:
        """Each loading of the page starts a kernel, and a browser need not say that it has left."""
        now = time.monotonic()
        for kernel in self.kernel_manager.list_kernels():
            ends = self._ends.setdefault(kernel["id"], now + LOADING_SECONDS)
            if kernel["connections"]:
                self._ends[kernel["id"]] = now + ABANDONED_SECONDS
            elif now > ends:
                with suppress(HTTPError):  # the page has ended it meanwhile
                    await self.kernel_manager.shutdown_kernel(kernel["id"], now=True)

    def _handle_signal_stop(self, sig: int, frame: Any) -> None:
        # Voilà's own handler does not wake the loop, and a background job ignores SIGINT.
        asyncio.get_event_loop().call_soon_threadsafe(self.ioloop.stop)


def run_server(port: int | None, open_browser: bool, course: Path | None) -> None:
    sockets = bind(port, DEFAULT_PORTS)
    asyncio.set_event_loop(asyncio.new_event_loop())
    with tempfile.TemporaryDirectory(prefix="densitylib-demos-") as folder:
        code = PAGE_CODE.format(course=course and str(course), memory=str(Path(folder, "memory")))
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
        notebook.metadata.title = "Density estimation"
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
        path = Path(folder, "demos.ipynb")
        nbformat.write(notebook, path)
        server = LectureServer(
            config=_config(),
            config_file_paths=[],
            connection_dir_root=folder,
            log_level=logging.ERROR,
            notebook_path=str(path),
            open_browser=open_browser,
            port=sockets[0].getsockname()[1],
            token=secrets.token_urlsafe(24),
            tornado_settings={
                "allow_remote_access": False,
                "headers": {"Content-Security-Policy": CONTENT_POLICY},
                "websocket_max_message_size": LARGEST_MESSAGE,
                "ws_ping_interval": 0,
                "log_function": lambda _request: None,
            },
        )
        server.sockets, server.folder = sockets, Path(folder)
        server.initialize([])
        server.start()


def _config() -> Config:
    config = Config()
    config.VoilaConfiguration.kernel_spec_manager_class = ThisPython
    config.VoilaConfiguration.allow_template_override = "NO"
    config.VoilaConfiguration.allow_theme_override = "NO"
    config.VoilaConfiguration.file_allowlist = []
    # Extensions built for JupyterLab, nbgrader's among them, fail to load in Voilà.
    config.VoilaConfiguration.extension_allowlist = [
        "@jupyter-widgets/jupyterlab-manager",
        "@voila-dashboards/widgets-manager8",
    ]
    config.KernelManager.transport_encryption = "auto"
    return config
