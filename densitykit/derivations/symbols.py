"""The parser's second layer: a name, with its subscript, accent, primes and arguments."""

import re
from contextlib import suppress

from densitykit.derivations.arithmetic import ArithmeticParser, Unexpected
from densitykit.derivations.notation import symbol_tex
from densitykit.derivations.tokens import Token, closing, split
from densitykit.derivations.tree import Elsewhere, Node

DENSITIES = ("p", "P", "f", "N", "Pr")  # as in p(x_i; θ)


class SymbolParser(ArithmeticParser):
    def decorated(self) -> tuple[Token, str, str]:
        """A name, its subscript and its accent."""
        token, marks = self.peek(), {"sub": "", "accent": ""}
        self.place += 1
        while self.peek().kind in marks:
            marks[self.peek().kind] = self.peek().text
            self.place += 1
        return token, marks["sub"], marks["accent"]

    def symbol(self) -> Node:
        token, sub, accent = self.decorated()
        accent = accent or self.star(token.text, sub)
        name, tex = token.text, symbol_tex(token.text, sub, accent)
        if name in DENSITIES and (density := self.density(tex)):
            return density
        if sub in ("n", "N") and (accent or name in "lL"):  # x̄_n only recalls the sample's size
            sub = ""
        name = "x" if name == "X" and "X" not in self.notation else name
        node = self.notation.meaning(name, sub, self.summed)
        is_likelihood = name == "L" and not sub and self.notation.has_likelihood
        if is_likelihood and (not node or self.either(False)):
            node = self.notation.meaning("l", "")  # many books write L for its logarithm
        is_summed = self.depth > 1 and len(self.tokens) == 1
        if is_summed and {name, f"{name}_"} <= self.worlds.symbols.keys() and self.either(False):
            node = self.notation.meaning(f"{name}_", "")  # sum(n), for the sum of the n_j
        if self.is_one_entry(name, sub):
            raise Elsewhere
        if not node and name in "CcK":
            return Node("constant", tex=tex)
        if not node:
            advice = f"The task has {self.notation.declared}. Define others as in “let k = …”"
            raise Unexpected(f"This has no meaning here yet. {advice}", token)
        if accent == "bar":
            node = Node("mean", (node,), self.index_of(node, ""))
        node = Node("hat", (node,), tex=tex) if accent == "hat" else node.shown_as(tex)
        return self.called(node) if node.op not in ("data", "parameter", "number") else node

    def star(self, name: str, sub: str) -> str:
        """Pass the star of θ* − 1, which marks an estimate, though Python would multiply."""
        is_attached = self.peek().text == "*" and not self.peek().gap and self.peek(1).text == "-"
        node = self.notation.meaning(name, sub) if is_attached else None
        if not (node and node.has("parameter") and self.either(True)):
            return ""
        self.place += 1
        return "hat"

    def is_one_entry(self, name: str, sub: str) -> bool:
        """Whether this is the likes of x_1 or x^{(d)}, which differs from world to world."""
        symbols = [self.worlds.symbols.get(key) for key in (name, f"{name}_")]
        has_entries = any(s and (s.index or s.is_vector) for s in symbols)
        if not has_entries or f"{name}_{sub}" in self.notation:
            return False
        raised = "".join(token.text for token in self.tokens[self.place : self.place + 5])
        is_raised = any(s and s.is_vector for s in symbols) and re.match(r"\^\{?\([\dd]\)", raised)
        return sub.isdigit() or bool(is_raised)

    def called(self, function: Node) -> Node:
        """A function with any primes and arguments, such as ℓ″(θ̂)."""
        primes = ""
        while self.take("'"):
            primes += "'"
        arguments: list[Node] = []
        tex = function.tex + primes
        is_function = primes or function.op == "function"
        if self.peek().text == "(" and (is_function or self.is_call(function)):
            arguments, shown = self.arguments()
            tex += shown
        if primes:
            variables = [a.without_hats() for a in arguments if len(a.names("parameter")) == 1]
            variable = self.one_of(variables) if variables else self.some_parameter(function)
            for _ in primes:
                function = Node("derivative", (function, variable))
        return Node("at", (function, *arguments), tex=tex) if arguments else function.shown_as(tex)

    def is_call(self, abbreviation: Node) -> bool:
        """Whether the bracket that follows holds arguments, as in S(μ), or is a factor."""
        inside = self.tokens[self.place : closing(self.tokens, self.place)]
        if any(token.text in ("+", "-") for token in inside):
            return False
        return self.either(abbreviation.has("parameter", "function"))

    def arguments(self) -> tuple[list[Node], str]:
        """Those that can be read, and how to show them. The rest name the data, as in p(D | θ)."""
        found = []
        for part in split(self.bracketed(), ",;|"):
            with suppress(Unexpected):
                if not any(token.text in ("1", "I") and token is not part[0] for token in part):
                    found.append(self.whole(part))
        return found, f"({', '.join(argument.tex for argument in found) or '·'})"

    def density(self, tex: str) -> Node | None:
        """The density of one point, or else the likelihood of all."""
        if self.peek().text != "(":
            return None
        inside = self.tokens[self.place + 1 : closing(self.tokens, self.place)]
        first = split(inside, ",;|")[0]
        is_data = first and first[0].text in ("x", "X", "D", "data")
        if not is_data or (first == inside and any(t.kind not in ("name", "sub") for t in first)):
            return None
        letter = next((token.text for token in first if token.kind == "sub"), "")
        one = self.notation.meaning("density", letter, self.summed)
        everything = self.notation.meaning("L", "")
        is_one = one and (letter or not everything or self.either(bool(self.summed)))
        if not (function := one if is_one else everything):
            return None
        arguments, shown = self.arguments()
        return Node("at", (function, *arguments), tex=tex + shown)

    def index_of(self, body: Node, letter: str) -> tuple[str, str]:
        """The letter that a sum runs over, and the declared index that it stands for."""
        free, declared = body.free_letters(), list(self.worlds.sizes)
        if not declared:
            raise self.error("There is nothing to sum over")
        letter = letter or min(free, key=lambda each: each == self.summed, default=declared[0])
        return letter, free.get(letter) or (letter if letter in declared else declared[0])
