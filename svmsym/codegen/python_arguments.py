"""The generated functions' arguments: their signature, and the lines that check them."""

from __future__ import annotations

from fractions import Fraction

from svmsym.codegen.python_arrays import floating
from svmsym.codegen.python_text import Names, indented, listed
from svmsym.numeric.domains import doubtful
from svmsym.numeric.indices import FIRST_INDEX
from svmsym.numeric.psd import hidden_points
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration, Problem
from svmsym.problem.positions import cuts, least_sizes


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
        for declared in sorted(self.used, key=lambda d: (d.default is not None, any(d.trimmed))):
            lines += self.read(declared, self.names(declared.name))
        for points in hidden_points(self.problem):
            name, matrix = self.names(points.name), self.names(points.gram)
            if {name, self.names(points.size)} & mentioned:
                lines += listed(f"{name} = _points(", [f'"{matrix}"', matrix], ")")
                lines += [f"{self.names(points.size)} = {name}.shape[-1]"] * (
                    self.names(points.size) in mentioned
                )
            else:
                lines += listed("_points(", [f'"{matrix}"', matrix], ")")
        for size, (count, user) in self._least_sizes().items():
            lines += _refusal(
                f'{self.reader}.size("{size}") < {count}', f"{user} needs {size} >= {count}"
            )
        return lines + self.named_sizes(mentioned)

    def _least_sizes(self) -> dict[str, tuple[int, str]]:
        """Those that fixed positions need. A part may be empty, unless the size has bounds."""
        refs = (node for node, where in doubtful(self.problem) if not where)
        fixed = {ref.name for ref in refs if isinstance(ref, t.Ref)}
        return {
            size: (count, user)
            for size, (count, user) in least_sizes(self.problem).items()
            if count > 1 and (user in fixed or self.problem.declarations[size].bounds)
        }

    def _learning(self, size: str) -> list[str]:
        """Any array's shape may fix the size of a set that index data points into."""
        sized = [(d, d.shape.index(size)) for d in self.used if size in d.shape]
        call = f'{self.reader}.measure("{size}", '
        lines = [
            f"{call}{self.names(d.name)}, axis={axis}{f', cut={cut}' * bool(cut)})"
            for d, axis in sized
            for cut in [sum(cuts(d)[axis])]
        ]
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
        name, value = self.names(declared.name), argument
        if any(map(any, declared.trimmed)):
            axes = (
                f'("{size}", {cut})'
                for size, cut in zip(declared.shape, cuts(declared), strict=True)
            )
            value = f"{self.reader}.padded({argument}, [{', '.join(axes)}])"
        items = [f'"{argument}"', value, *(f'"{size}"' for size in declared.shape)]
        method = {"sign": "signs", "index": "positions"}.get(declared.kind, "numbers")
        if declared.kind == "index":
            items.insert(2, f'"{declared.size}"')
        if declared.kind in ("positive", "nonnegative"):
            items.append(f'kind="{declared.kind}"')
        lines = listed(f"{name} = {self.reader}.{method}(", items, ")")
        if bounds := declared.bounds:
            above, below = ">" + "=" * (not bounds.open_below), "<" + "=" * (not bounds.open_above)
            for relation, end in ((above, bounds.low), (below, bounds.high)):
                if isinstance(end, Fraction):
                    test = f"{relation} {floating(end)}"
                    lines += _refusal(f"not ({name} {test}).all()", f"{argument} must be {test}")
        return lines


def _refusal(test: str, message: str) -> list[str]:
    return [f"if {test}:", *indented(listed("raise ValueError(", [f'"{message}"'], ")", depth=2))]
