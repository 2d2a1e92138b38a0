"""Pictures that Colab pastes into a cell's text, as `data:` addresses of several megabytes."""

import re

from densitylib.common.files import digest

PREFIX = "pasted-"
KINDS = ("image/png", "image/jpeg", "image/gif", "image/webp")
ADDRESS = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=\s]*")
_SHOWN = re.compile(
    r"(?:!\[(?P<alt>[^\]\n]{0,300})\]\(|(?P<tag><img\b[^>]{0,300}?\bsrc=[\"']))"
    rf"data:(?P<kind>{'|'.join(KINDS)});base64,(?P<data>[A-Za-z0-9+/=\s]++)"
    r"(?(tag)[\"'][^>]{0,300}>|(?:\"[^\"\n]{0,300}\")?\))"
)


def detached(text: str) -> tuple[str, dict[str, dict[str, str]]]:
    """The text with its pictures as Jupyter's attachments, and those attachments."""
    attachments = {}

    def detach(found: re.Match[str]) -> str:
        name = f"{PREFIX}{digest(found['data'])[:12]}"
        attachments[name] = {found["kind"]: found["data"]}
        return f"![{found['alt'] or ''}](attachment:{name})"

    return _SHOWN.sub(detach, text), attachments
