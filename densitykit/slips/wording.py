"""What is said of a slip. A claim has been tested, and the rest are questions that a tutor asks."""

from densitykit.checking.records import Place, Slip

WIDTH = 84  # of the code that is quoted
CLAIMS = {
    "one": "One small change at the underlined place would pass all the visible cases.",
    "any": "One small change at any of the underlined places would pass all the visible cases.",
    "all": "A small change at each underlined place would pass all the visible cases.",
    "sure": "",
}
KINDS = {
    "grouping": "Read this as Python groups it. Which operation comes first, and what does "
    "each one act on?",
    "operator": "Is this the operation that you mean here?",
    "caret": "In Python, `^` is not a power. It works on the bits of whole numbers.",
    "sign": "Follow the signs through this part of your formula.",
    "power": "Look at the powers here. Is anything squared, or rooted, that should not be, "
    "or the other way round?",
    "logarithm": "Is this a plain value or a logarithm at this point, and which does the rest "
    "of your code expect?",
    "comparison": "Look at this test. Which way does it go, and what happens at the boundary?",
    "order": "Are these in the order that you mean?",
    "quantity": "Say in words what this holds. Is that the quantity that belongs here?",
    "number": "Where does this number come from? Check it against the task.",
    "function": "What exactly does this compute? Compare that with what you need here.",
    "spelling": "Is this name spelt as it was defined, and has it been defined by now?",
    "uncalled": "This is a function, and you need what it gives. What does it take to call it?",
    "extra": "Does all of this belong here, or has some of it been done already?",
    "missing": "Set this beside the formula, piece by piece. Is anything missing?",
    "axis": "Think about the axes. Over which one does this run, and what shape comes out?",
    "shape": "Print the shapes of the arrays here. Do their rows and columns line up as you mean?",
    "index": "Which entries does this take? Check the first one and the last.",
    "option": "Read this function's documentation: what does it do with these arguments, "
    "and by default?",
    "integers": "Does this hold whole numbers or fractions, and which should it hold?",
    "accumulation": "Follow this variable through two rounds of the loop. What becomes of "
    "its earlier value?",
    "placement": "When is this line run, and how often? Look at its place and its indentation.",
    "result": "What becomes of the result of this line?",
    "first round": "Every path through this loop reaches a `return`, so it never gets to a "
    "second round.",
    "alias": "Is this a new array, or another name for one that the caller still needs?",
}


def paragraphs(hint: str, slip: Slip | None) -> list[str]:
    """What follows an observation, in plain text: the marked code if any, and then the hint."""
    quoted, hint = (underlined(slip), f"{hint} {sentences(slip)}".strip()) if slip else ("", hint)
    return [text for text in (quoted, hint and f"Hint: {hint}") if text]


def sentences(slip: Slip) -> str:
    claim = [CLAIMS[slip.claim]] if slip.places else []
    return " ".join(filter(None, [*claim, *(KINDS[kind] for kind in slip.kinds), *slip.remarks]))


def by_line(slip: Slip) -> list[list[Place]]:
    """The places, with those on one line together. The likeliest line comes first."""
    lines: dict[tuple[object, ...], list[Place]] = {}
    for place in slip.places:
        lines.setdefault((place.function, place.line, place.text), []).append(place)
    return list(lines.values())


def underlined(slip: Slip) -> str:
    """Quote each line with its places marked below it. Every line of code is indented."""
    quotations = []
    for places in by_line(slip):
        first, text = places[0], places[0].text.replace("\t", " ")
        marks = "".join(
            "^" if any(place.start <= at < place.stop for place in places) else " "
            for at in range(len(text))
        )
        indent = len(text) - len(text.lstrip())
        start = max(indent, min(first.start - 24, len(text) - WIDTH))
        before, after = "… " if start > indent else "", " …" if text[start + WIDTH :] else ""
        function = f", in {first.function}" if first.function else ""
        quotations.append(
            f"Line {first.line}{function}:\n    {before}{text[start : start + WIDTH]}{after}\n"
            f"    {' ' * len(before)}{marks[start : start + WIDTH].rstrip()}"
        )
    return "\n".join(quotations)
