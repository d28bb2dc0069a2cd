"""A derivation as a standalone Python module, which needs only NumPy and cvxopt."""

from __future__ import annotations

from svmsym.codegen import python_helpers as helpers
from svmsym.codegen import python_solvers as solvers
from svmsym.codegen.python_arguments import Arguments
from svmsym.codegen.python_arrays import ArrayPrinter
from svmsym.codegen.python_convex import ConvexSource
from svmsym.codegen.python_program import (
    Grams,
    ProgramSource,
    assignments,
    without_vectors,
    written,
)
from svmsym.codegen.python_text import (
    INDENT,
    Names,
    identifiers,
    indented,
    listed,
    prose,
    statement,
)
from svmsym.numeric.parts import with_rows
from svmsym.numeric.psd import hidden_points
from svmsym.problem import tree as t
from svmsym.problem.model import Declaration
from svmsym.problem.positions import cuts
from svmsym.problem.unparse import unparse, unparse_constraint
from svmsym.symbolic.engine import Derived
from svmsym.symbolic.kernel_form import kernel_obstacle, main_space
from svmsym.symbolic.structure import on_samples

_ROW = t.Letter("$row", "new rows")


def generate(derived: Derived) -> str:
    """The source of a module with `solve`, and `decision_function` where the problem has one."""
    return _Module(derived).source()


class _Module:
    def __init__(self, derived: Derived) -> None:
        elimination, record = derived.require_dual(), derived.record
        assert record.dual is not None
        self.record, self.problem, self.dual = record, record.problem, record.qp or record.dual
        self.inputs = [with_rows(d, _ROW) for d in self.problem.inputs]
        self.scope = {
            **record.scope,
            **{d.name: d for d in self.inputs},
            _ROW.size: Declaration(_ROW.size, "size"),
        }
        self.names = names = Names(self.scope)
        self.arguments = Arguments(self.problem, names)

        self.formulas = [*elimination.minimisers(), *elimination.way_back()] if record.qp else []
        space = None if kernel_obstacle(record) else main_space(self.problem)
        scalars = without_vectors(self.formulas, space) if space else None
        self.space = None if scalars is None else space
        self.always = self.formulas if scalars is None else scalars
        self.points = [d for d in self.arguments.used if d.is_vector_of(self.space)]
        self.takes_list = bool(self.points) and all(len(d.letters) > 1 for d in self.points)
        self.mapped = bool(self.space) and not record.qp  # a kernel's points get coordinates

        self.np = "_np" if "np" in self.scope else "np"
        self.grams = Grams(names, self.scope)
        grams = self.grams if record.qp else None
        self.printer = ArrayPrinter(self.scope, self._spelt, self.np, self.space, grams)
        self.program = (
            ProgramSource(elimination, names, self.printer)
            if record.qp
            else ConvexSource(record.lifted.problem, self.scope, names, self.printer)
        )
        hidden = {d.size for d in hidden_points(self.problem)}
        self.unknowns = [d for d in record.lifted.problem.unknowns if d.size not in hidden]
        # A variable called "objective" gives way to the optimum's value.
        self.keys = {d.name: d.name for d in self.unknowns}
        if "objective" in self.keys:
            self.keys["objective"] = names.own("objective_")

    def _spelt(self, name: str) -> str:
        if name == _ROW.size:
            return f"{self.names(self.inputs[0].name)}.shape[0]"
        return self.names(name)

    def source(self) -> str:
        decision, kept = self._decision_function() if self.inputs else ([], [])
        functions = ["\n".join(lines) + "\n" for lines in (self._solve(kept), decision) if lines]
        # What a condition leaves out, or a trial step, may have no value.
        quiet = '@np.errstate(all="ignore")\n'
        functions = [quiet * (".where(" in f or "_Term(" in f) + f for f in functions]
        code = "".join(functions)
        reader = helpers.READER
        reader += helpers.POSITIONS * (".signs(" in code or ".positions(" in code)
        reader += helpers.INDICES * (".learn(" in code)
        reader += helpers.RENUMBERING * (".warn_if_renumbered(" in code)
        reader += helpers.SIGNS * (".signs(" in code)
        reader += helpers.PARTS * (".padded(" in code)
        optional = {
            "_Term(": solvers.CONVEX,
            "_minimise_within(": solvers.WITHIN,
            "_minimise(": solvers.MINIMISE,
            "_rows(": solvers.ROWS,
            "_points(": helpers.POINTS,
            "_features(": helpers.FEATURES,
            "_tagged(": helpers.LISTED,
            "_split(": helpers.SPLIT,
            "_gram(": helpers.GRAM,
            "_squared_norms(": helpers.SQUARED_NORMS,
            "_Solution(": helpers.SOLUTION,
            "_Reader(": reader,
        }
        calls = code + "".join(text for call, text in optional.items() if call in code)
        used = [text for call, text in optional.items() if call[:-1] in identifiers([calls])]
        head = [*self._docstring(), ""]
        if {"l", "I", "O"} & identifiers([code]) & self.scope.keys():
            head += ["# The names are the problem's own.", "# ruff: noqa: E741", ""]
        head += ["import warnings", ""] * (".warn_if_renumbered(" in code)
        head += ["import cvxopt", "import numpy as np"]
        if self.np != "np":
            head += ["", f"{self.np} = np  # the problem has an np of its own"]
        return "\n\n".join(["\n".join(head) + "\n", *functions, *used])

    def _docstring(self) -> list[str]:
        def stated(sense: str, objective: t.Node, constraints: list[str]) -> list[str]:
            lines = prose(f"{sense} {unparse(objective)}", INDENT, 2 * INDENT)
            lines += [INDENT + "subject to"] * bool(constraints)
            return lines + [row for c in constraints for row in prose(c, 2 * INDENT, INDENT)]

        problem, lifted = self.problem, self.record.lifted
        signs = [f"{unparse(v.ref)} >= 0" for v in problem.variables if v.kind == "nonnegative"]
        title, *more = prose(problem.title.strip() or "An optimisation problem")
        lines = ['"""' + title, *more, "", "The primal:", ""]
        own = [*map(unparse_constraint, problem.constraints), *signs]
        lines += stated(problem.sense, problem.objective, own)
        if lifted.problem.constraints[len(problem.constraints) :]:
            lines += ["", "The same, with the variables and multipliers that the dual needs:", ""]
            every = [*map(unparse_constraint, lifted.problem.constraints)]
            lines += stated("minimize", lifted.problem.objective, every)
        handed = (
            "which `solve` hands to cvxopt"
            if self.record.qp
            else "whose multipliers cvxopt finds as it solves the primal"
        )
        lines += ["", f"Its dual, {handed}:", ""]
        lines += stated(self.dual.sense, self.dual.objective, [*map(written, self.dual.conditions)])
        closing = (
            "Generated by svmsym. The matrices are dense, so this suits a few thousand samples "
            "with features of moderate scale. cvxopt is an interior-point method, so multipliers "
            "that are 0 at the optimum come out tiny, and not exactly 0."
        )
        return [*lines, "", *prose(closing), '"""']

    def _solve_docstring(self) -> list[str]:
        lines = ['"""Return a dict of every variable and multiplier by name, and "objective".', ""]
        for declared in self.arguments.givens:
            kind = {
                "sign": "two labels, of which the one that sorts later is +1",
                "index": f"positions, or {declared.size} distinct labels taken in sorted order",
                "vector": "real",
            }.get(declared.kind, declared.kind)
            cut = (f" - {sum(ends)}" * any(ends) for ends in cuts(declared))
            shape = ", ".join(map(str.__add__, declared.shape, cut))
            shape = shape and f"shape ({shape}), "
            lines += prose(f"{self.names(declared.name)}: {shape}{kind}", hanging=INDENT)
        for size in self.arguments.open_sizes:
            lines += prose(f"{self.names(size)}: a size, needed where no array shows it")
        if self.arguments.first:
            lines += [f"{self.arguments.first}: 0 or 1, where positions do not show their start"]
        if self.space:
            lost = ", ".join(d.name for d in self.unknowns if d.is_vector_of(self.space))
            text = f"{self.names.own('kernel')}: gives the matrix of k(a, b) for the rows of two "
            text += "arrays." + f" With one, the result leaves out {lost}." * bool(lost)
            if self.takes_list:
                text += " A list of them, with None for the linear one, runs over the points' last "
                text += "index, which their array then lacks."
            lines += prose(text, hanging=INDENT)
        return [*lines, "", "Raises RuntimeError where cvxopt does not converge.", '"""']

    def _item(self, declared: Declaration) -> str:
        name = self.names(declared.name)
        if any(map(any, declared.trimmed)):
            name += (
                f"[{', '.join(f'{a or None}:{-b or None}' for a, b in declared.trimmed)}]".replace(
                    "None", ""
                )
            )
        return name if declared.shape else f"{self.np}.float64({name})"

    def _solve(self, kept: list[str]) -> list[str]:
        names, program, solution = self.names, self.program, self.names.own("solution")
        kernel = [names.own("kernel")] if self.space else []
        plain = [d for d in self.unknowns if not d.is_vector_of(self.space)]
        items = [f'"{self.keys[d.name]}": {self._item(d)}' for d in plain]
        items.append(f'"objective": {program.value(self.problem.sense)}')
        result = listed(f"{solution} = {{", items, "}")
        if vectors := [d for d in self.unknowns if d.is_vector_of(self.space)]:
            # In coordinates, the formulas are those of a problem with no kernel form.
            self.printer.kernel_space = None
            formulas = [f for f in self.formulas if f.target.is_vector_of(self.space)]
            lines = assignments(formulas, {names(d.name) for d in vectors}, self.printer, depth=2)
            entries = [f'"{self.keys[d.name]}": {self._item(d)}' for d in vectors]
            lines += listed(f"{solution} |= {{", entries, "}", depth=2)
            result += [f"if {kernel[0]} is None:", *indented(lines)]
            self.printer.kernel_space = self.space
        if self.inputs:
            result += [
                f"{solution} = _Solution({solution})",
                f"{solution}.reader = {self.arguments.reader}",
            ]
            if kept:
                result += listed(f"{solution}.kept = {{", [f'"{n}": {n}' for n in kept], "}")
        needed = identifiers(result)
        way_back = assignments(self.always, needed, self.printer)
        body = [*program.blocks(), "", *program.solving(needed)]
        if way_back:
            body += ["", "# The derivation's steps, in reverse.", *way_back]
        body += ["", *result, f"return {solution}"]
        body = [*self.grams.among(body), "", *body]
        before, after = self._under_the_kernel(identifiers(body))
        reading = self.arguments.reading(identifiers(body))
        body = [*self._solve_docstring(), *before, *reading, *after, *body]
        signature = listed("def solve(", self.arguments.signature(kernel), "):", depth=0)
        return [*signature, *indented(body)]

    def _under_the_kernel(self, mentioned: set[str]) -> tuple[list[str], list[str]]:
        """What happens to the points before they are read, and after."""
        before, after, points = [], [], [self.names(d.name) for d in self.points]
        kernel, mapped = self.names.own("kernel"), self.names.own("features")
        if self.takes_list:
            before += [f"{name} = _tagged({kernel}, {name})" for name in points]
            listing = f"{self.names.own('kernels')} = {kernel}"
            before += [listing] * (self.names.own("kernels") in mentioned)
            before += [f"{kernel} = _joined({kernel})"]
        if self.mapped:
            after += listed(f"{mapped} = {kernel} and _features(", [kernel, *points], ")")
            inner = [f"{name} = {mapped}({name})" for name in points]
            inner += [f"{self.names(self.space or '')} = {points[0]}.shape[-1]"]
            after += [f"if {mapped}:", *indented(inner)]
        return before, after

    def _decision_function(self) -> tuple[list[str], list[str]]:
        """Its source, and the local names of `solve` that it needs kept."""
        names, arguments, solution = self.names, self.arguments, self.names.own("solution")
        decision = self.dual.decision if self.space and not self.mapped else self.problem.decision
        assert decision is not None and self.problem.decision is not None
        axes = (_ROW, *t.free_letters(self.problem.decision))
        value = self.printer.table(on_samples(decision, _ROW, training=False), axes)
        result = statement("return ", value.text)
        result = [*self.grams.among(result), *result]
        used, reader = identifiers(result), arguments.reader
        inputs = sorted(self.inputs, key=lambda d: d.name != t.NEW + "x")
        points = [d for d in inputs if d.is_vector_of(self.space)]
        kept = [names.own("kernels")] * bool(points and self.takes_list)
        lines = [
            *(
                f'{name} = _tagged({solution}.kept["{kept[0]}"], {name})'
                for name in (names.argument(d.name) for d in points if kept)
            ),
            f"{reader} = _Reader({solution}.reader.sizes)",
            f"{reader}.labels = {solution}.reader.labels",
            *(line for d in inputs for line in arguments.read(d, names.argument(d.name))),
            *arguments.named_sizes(used),
        ]
        listing, kept = kept, [names.own("kernel")] * (names.own("kernel") in used)
        if self.mapped and points:
            kept.append(mapped := names.own("features"))
            inner = [f"{names(d.name)} = {mapped}({names(d.name)}, new=True)" for d in points]
            result = [f"if {mapped}:", *indented(inner), *result]
        for name, declared in self.scope.items():
            whole = not any(map(any, declared.trimmed)) and not declared.is_vector_of(self.space)
            if names(name) in used and name in self.keys and whole:
                lines += statement(f"{names(name)} = ", f'{solution}["{self.keys[name]}"]')
            elif names(name) in used and declared.role not in ("size", "input"):
                kept.append(names(name))
        for name in kept:
            lines += statement(f"{name} = ", f'{solution}.kept["{name}"]')
        said = prose(f"{unparse(self.problem.decision)}, for each new sample.")
        columns = ["", f"There is a column for each {axes[1].name}."] if len(axes) == 2 else []
        docstring = ['"""' + said[0], *said[1:], *columns, "", "`solve` gives the solution.", '"""']
        parameters = [solution, *(names.argument(d.name) for d in inputs)]
        signature = listed("def decision_function(", parameters, "):", depth=0)
        return [*signature, *indented([*docstring, *lines, *result])], [*listing, *kept]
