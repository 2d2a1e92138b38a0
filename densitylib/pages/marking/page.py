"""The marking page's HTML, with its scripts and its style inside it."""

import base64
import json
import secrets
from importlib.resources import files

from markupsafe import Markup

from densitylib.pages.marking.views import Share
from densitylib.pages.rendering import render


def marking_page(assignment: str, share: Share | None = None) -> str:
    """The page that the server gives, or with a marker's `share` one that works from disk."""
    # A page on disk can load no other file, so each module goes into an import map.
    modules = {
        script.name.removesuffix(".js"): "data:text/javascript;base64,"
        + base64.b64encode(script.read_bytes()).decode()
        for script in files(__package__).joinpath("scripts").iterdir()
    }
    return render(
        "marking.html",
        assignment=assignment,
        import_map=Markup(json.dumps({"imports": modules})),
        nonce=secrets.token_hex(16),  # no other script runs, whatever a student has written
        connects="'none'" if share else "'self'",
        share=Markup(json.dumps(share and share.model_dump(by_alias=True)).replace("<", "\\u003c")),
    )
