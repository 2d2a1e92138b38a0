"""A marker's comment as the student reads it. It is not Markdown: `a*b` and `$5` are as typed."""

import re
from functools import lru_cache

from markupsafe import Markup

from densitylib.pages.markdown import markdown

# Only what nobody types by chance is markup.
MARKUP = re.compile(
    r"(`[^`\n]+`"
    r"|\$\$[^$]+\$\$|\\\(.+?\\\)"
    # Pandoc's rule, which leaves prices alone: no space inside the signs, and no digit after them.
    r"|\$[^$\s](?:[^$\n]*[^$\s])?\$(?!\d)"
    r"|(?<![^\s(])(?:\*\*{0}\*\*|\*{0}\*)(?![^\s.,:;!?)]))".format(
        r"[^\W\d_](?:[^\W_]|[ ,'-])*(?<! )[.!?]?"  # whole words, in italics or in bold
    )
)


def as_typed(text: str) -> str:
    """Markdown that shows this text unchanged. MathJax never pairs two signs across a tag."""
    escaped = re.sub(r"[\\`*_\[\]<>#$|&~]", lambda found: f"&#{ord(found[0])};", text)
    return escaped.replace("&#36;", "<span>&#36;</span>")


def comment_as_markdown(text: str) -> str:
    """It is all on one line, so that nothing starts a list or a heading."""
    parts = MARKUP.split(text.replace("\r", ""))
    return "".join(
        part.replace("\n", " ") if position % 2 else as_typed(part).replace("\n", "<br>")
        for position, part in enumerate(parts)
    )


@lru_cache(maxsize=256)  # markers give one comment to many
def comment(text: str) -> Markup:
    return Markup("<p>{}</p>").format(markdown(comment_as_markdown(text), inline=True))
