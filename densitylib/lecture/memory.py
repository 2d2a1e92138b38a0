"""What a lecture keeps when its page is loaded again: the class's data, and the place."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from densitylib.common.files import digest, write_whole


class Memory:
    """Each page has a kernel of its own, so this lives in the server's private folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._kept: dict[str, Any] = {}
        with suppress(OSError, ValueError):
            self._kept = json.loads((folder / "place.json").read_bytes())

    def recall(self, key: str, default: Any = None) -> Any:
        return self._kept.get(key, default)

    def keep(self, **values: Any) -> None:
        self._kept |= values
        write_whole(self._folder / "place.json", json.dumps(self._kept).encode())

    def keep_file(self, name: str, content: bytes) -> None:
        write_whole(self._folder / "files" / digest(name) / "content", content)
        write_whole(self._folder / "files" / digest(name) / "name", name.encode())

    def files(self) -> dict[str, bytes]:
        return {
            path.read_text("utf-8"): path.with_name("content").read_bytes()
            for path in sorted(self._folder.glob("files/*/name"))
        }
