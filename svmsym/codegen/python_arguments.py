"""The generated functions' arguments: their signature, and the lines that check them."""

from __future__ import annotations

from svmsym.codegen.python_text import Names, listed
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem


def shape_of(declared: Declaration) -> list[str]:
    return [letter.size for letter in declared.letters] + [declared.size] * declared.is_vector


def _sizes_shown(declarations: list[Declaration]) -> set[str]:
    return {size for d in declarations for size in (*shape_of(d), d.size) if size}


class Arguments:
    """X and y come first, then what else has no default, and then the rest."""

    def __init__(self, problem: Problem, names: Names) -> None:
        self.problem, self.names, self.reader = problem, names, names.own("read")
        written = (*problem.expressions, problem.decision or t.ZERO)
        used = {name.removeprefix(t.NEW) for node in written for name in t.names_in(node)}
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
        shown = _sizes_shown([d for d in self.used if d.default is None])
        self.open_sizes = [size for size in self.sizes if size not in shown and not size.isdigit()]

    def signature(self, keywords: list[str]) -> list[str]:
        found: list[str] = []
        for declared in self.givens:
            name = self.names(declared.name)
            if declared.default is not None:
                found.append(f"{name}={float(declared.default)!r}")
            elif declared not in self.used:
                found.append(f"{name}=None")
            else:
                found += ["*"] * (any("=" in item for item in found) and "*" not in found) + [name]
        keywords = [f"{name}=None" for name in (*map(self.names, self.open_sizes), *keywords)]
        return found + ["*"] * (bool(keywords) and "*" not in found) + keywords

    def reading(self, mentioned: set[str]) -> list[str]:
        """Check every argument, and name the sizes among `mentioned`."""
        if not self.used and not self.sizes:
            return []
        known = [size for size in self.sizes if size.isdigit() or size in self.open_sizes]
        entries = [f'"{size}": {self.names(size)}' for size in known]
        lines = listed(f"{self.reader} = _Reader({{", entries, "})")
        labelled = [d for d in self.used if d.kind == "index"]
        for size in dict.fromkeys(d.size for d in labelled):
            members = [self.names(d.name) for d in labelled if d.size == size]
            opening = f'{self.reader}.sizes["{size}"] = {self.reader}.learn('
            lines += listed(opening, [f'"{size}"', *members], ")")
        for declared in sorted(self.used, key=lambda d: d.default is not None):
            lines += self.read(declared, self.names(declared.name))
        return lines + self.named_sizes(mentioned)

    def named_sizes(self, mentioned: set[str]) -> list[str]:
        return [
            f'{self.names(size)} = {self.reader}.size("{size}")'
            for size in self.sizes
            if self.names(size) in mentioned
        ]

    def read(self, declared: Declaration, argument: str) -> list[str]:
        items = [f'"{argument}"', argument, *(f'"{size}"' for size in shape_of(declared))]
        method = {"sign": "signs", "index": "positions"}.get(declared.kind, "numbers")
        if declared.kind == "index":
            items.insert(2, f'"{declared.size}"')
        if declared.kind in ("positive", "nonnegative"):
            items.append(f'kind="{declared.kind}"')
        return listed(f"{self.names(declared.name)} = {self.reader}.{method}(", items, ")")
