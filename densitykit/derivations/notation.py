"""What the symbols of one derivation mean: as declared, by custom, or by the student's own word."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from densitykit.derivations.tokens import GREEK
from densitykit.derivations.tree import LETTERS, Effort, Node, number
from densitykit.derivations.worlds import Worlds

CONSTANTS = {"π": math.pi, "e": math.e}
TEX = {letter: f"\\{name} " for name, letter in GREEK.items()} | {"l": r"\ell ", "ο": "o"}


@dataclass
class Notation:
    worlds: Worlds
    effort: Effort = field(default_factory=Effort)
    # Each with the letter of its index, if it has one. The name of such a one ends in "_".
    abbreviations: dict[str, tuple[Node, str]] = field(default_factory=dict)
    used: set[str] = field(default_factory=set)

    def __contains__(self, name: object) -> bool:
        return name in self.abbreviations or name in self.worlds.symbols

    @cached_property
    def has_likelihood(self) -> bool:
        """Whether there is an ℓ, and L is no other function than its exponential."""
        log, plain = (self.worlds.symbols.get(name) for name in "lL")
        if not (log and plain):
            return "l" in self
        return bool((plain.values > 0).all() and np.allclose(np.log(plain.values), log.values))

    @property
    def declared(self) -> str:
        """The task's data and parameters, as a student can type them."""
        symbols = self.worlds.symbols.items()
        return ", ".join(n + s.index * n.endswith("_") for n, s in symbols if s.gradient is None)

    def key(self, name: str, sub: str) -> str:
        """The name under which a symbol is kept."""
        return f"{name}_" if sub in self.worlds.sizes else f"{name}_{sub}" if sub else name

    def define(self, name: str, sub: str, meaning: Node) -> None:
        self.abbreviations[self.key(name, sub)] = meaning, sub if sub in self.worlds.sizes else ""

    def meaning(self, name: str, sub: str, summed: str = "") -> Node | None:
        """What a name with this subscript stands for. `summed` is the index if it has none."""
        if (whole := f"{name}_{sub}" if sub else name) in self:
            return self._node(whole, "")
        if f"{name}_" in self and (not sub or sub in set(LETTERS)):
            return self._node(f"{name}_", sub or summed)
        if self.worlds.coordinate and sub[-1:] in set(LETTERS):
            vector = self.meaning(name, sub[:-1])
            names = vector.names("data", "parameter") if vector else ()
            if vector and any(self.worlds.symbols[each].is_vector for each in names):
                return self.entry(vector, sub[-1])
        return number(CONSTANTS[name]) if name in CONSTANTS and not sub else None

    def entry(self, vector: Node, letter: str) -> Node:
        return Node("rename", (vector,), ("", letter, self.worlds.coordinate))

    def _node(self, key: str, letter: str) -> Node:
        self.used.add(key)
        if key in self.abbreviations:
            node, own = self.abbreviations[key]
            return Node("rename", (node,), (own, letter, own)) if letter not in ("", own) else node
        symbol = self.worlds.symbols[key]
        kind = "data" if symbol.gradient is None else "function"
        detail = key, letter or symbol.index, symbol.index
        return Node("parameter" if symbol.is_parameter else kind, (), detail)


def symbol_tex(name: str, sub: str = "", accent: str = "") -> str:
    tex = TEX.get(name, name) if len(name) == 1 else rf"\mathrm{{{_letters(name)}}}"
    tex = rf"\{accent}{{{tex}}}" if accent else tex
    return f"{tex}_{{{_letters(sub)}}}" if sub else tex


def _letters(text: str) -> str:
    return "".join(c for c in text if c.isalnum() or c in "+-=,:")
