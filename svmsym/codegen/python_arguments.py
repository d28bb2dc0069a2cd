"""The generated functions' arguments: their signature, and the lines that check them."""

from __future__ import annotations

from svmsym.codegen.python_arrays import floating
from svmsym.codegen.python_text import Names, listed
from svmsym.numeric.indices import FIRST_INDEX
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem


def _sizes_shown(declarations: list[Declaration]) -> set[str]:
    return {size for d in declarations for size in (*d.shape, d.size) if size}


class Arguments:
    """X and y come first, then what else has no default, and then the rest."""

    def __init__(self, problem: Problem, names: Names) -> None:
        self.problem, self.names, self.reader = problem, names, names.own("read")
        used = {name.removeprefix(t.NEW) for name in problem.used}
        shown = _sizes_shown([d for d in problem.givens if d.name in used and d.default is None])
        used |= {d.name for d in problem.givens if _sizes_shown([d]) - shown}
        self.givens = sorted(
            problem.givens,
            key=lambda d: (
                d.name not in ("x", "X"),
                d.name != "y",
                d.default is not None or d.name not in used,
            ),
        )
        self.used = [d for d in self.givens if d.name in used]
        self.sizes = [name for name, d in problem.declarations.items() if d.role == "size"]
        self.labelled = [d for d in self.used if d.kind == "index"]
        self.first = FIRST_INDEX if self.labelled and FIRST_INDEX not in names.taken else ""
        shown = {size for d in self.used if d.default is None for size in d.shape}
        self.open_sizes = [size for size in self.sizes if size not in shown and not size.isdigit()]

    def signature(self, keywords: list[str]) -> list[str]:
        found: list[str] = []
        for declared in self.givens:
            name = self.names(declared.name)
            if declared.default is not None:
                found.append(f"{name}={floating(declared.default)}")
            elif declared not in self.used:
                found.append(f"{name}=None")
            else:
                found += ["*"] * (any("=" in item for item in found) and "*" not in found) + [name]
        options = filter(None, (*map(self.names, self.open_sizes), self.first, *keywords))
        keywords = [f"{name}=None" for name in options]
        return found + ["*"] * (bool(keywords) and "*" not in found) + keywords

    def reading(self, mentioned: set[str]) -> list[str]:
        """Check every argument, and name the sizes among `mentioned`."""
        if not self.used and not self.sizes:
            return []
        known = [size for size in self.sizes if size.isdigit() or size in self.open_sizes]
        entries = [f'"{size}": {self.names(size)}' for size in known]
        lines = listed(f"{self.reader} = _Reader({{", entries, "})")
        for size in dict.fromkeys(d.size for d in self.labelled):
            lines += self._learning(size)
        for declared in sorted(self.used, key=lambda d: d.default is not None):
            lines += self.read(declared, self.names(declared.name))
        return lines + self.named_sizes(mentioned)

    def _learning(self, size: str) -> list[str]:
        """Any array's shape may fix the size of a set that index data points into."""
        sized = [(d, d.shape.index(size)) for d in self.used if size in d.shape]
        call = f'{self.reader}.measure("{size}", '
        lines = [f"{call}{self.names(d.name)}, axis={axis})" for d, axis in sized]
        items = [f'"{size}"', *(self.names(d.name) for d in self.labelled if d.size == size)]
        items += [f"first={self.first}"] * bool(self.first)
        lines += listed(f"{self.reader}.learn(", items, ")")
        rows = any(d.name in ("x", "X", "y") and not axis for d, axis in sized)
        return lines + [f'{self.reader}.warn_if_renumbered("{size}")'] * rows

    def named_sizes(self, mentioned: set[str]) -> list[str]:
        return [
            f'{self.names(size)} = {self.reader}.size("{size}")'
            for size in self.sizes
            if self.names(size) in mentioned
        ]

    def read(self, declared: Declaration, argument: str) -> list[str]:
        items = [f'"{argument}"', argument, *(f'"{size}"' for size in declared.shape)]
        method = {"sign": "signs", "index": "positions"}.get(declared.kind, "numbers")
        if declared.kind == "index":
            items.insert(2, f'"{declared.size}"')
        if declared.kind in ("positive", "nonnegative"):
            items.append(f'kind="{declared.kind}"')
        return listed(f"{self.names(declared.name)} = {self.reader}.{method}(", items, ")")
