"""A solution as a file: its figures alone, or with its numbers, checks and derivation."""

from __future__ import annotations

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from svmsym.api.solution import Solution
from svmsym.checks.checker import check_record
from svmsym.errors import DataError
from svmsym.files.atomic import write_atomically
from svmsym.ground.options import Spelling
from svmsym.kernels import Linear
from svmsym.plot.boundaries import draw_boundary
from svmsym.plot.canvas import has_matplotlib, new_figure, shortened
from svmsym.plot.multipliers import draw_slackness
from svmsym.plot.scene import Scene
from svmsym.render import maths as m
from svmsym.render.document import (
    Block,
    Code,
    Document,
    Figure,
    Heading,
    Inline,
    Paragraph,
    Text,
    say,
    table,
)
from svmsym.render.maths import Math, raw
from svmsym.render.saving import save, suffix_of
from svmsym.render.sections import derivation_document
from svmsym.render.typesetting import in_brackets, rounded
from svmsym.report import Report
from svmsym.symbolic.engine import derived
from svmsym.symbolic.kernel_form import kernel_obstacle, sample_set

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure as Drawing

_MOST_ENTRIES, _MOST_ROWS, _MOST_COLUMNS = 24, 25, 4


def save_plot(
    solution: Solution | Axes | Drawing,
    path: str | os.PathLike[str],
    feature_names: Sequence[str] | None = None,
    **style: Unpack[Spelling],
) -> None:
    """Write a solution's picture, or any that has been drawn, whole or not at all.

    The file is .png, .svg, .pdf, or .pgf for LaTeX to \\input. A solution's shows complementary
    slackness, beside the boundary where that can be drawn.
    """
    kind = suffix_of(path, ".pgf", ".png", ".svg", ".pdf")[1:]
    figure: Any = getattr(solution, "figure", solution)
    if not hasattr(figure, "savefig"):
        figure = _panels(Scene(figure, style), feature_names)
    elif style or feature_names is not None:
        raise DataError(
            "this picture is drawn already: give its style to the function that drew it"
        )
    from svmsym.plot.figure import encoded

    write_atomically(path, encoded(figure, kind, dpi=150))


def _panels(found: Scene, feature_names: Sequence[str] | None) -> Drawing:
    both = not found.obstacle and found.scalar_constraints
    figure = new_figure(panels=2 if both else 1)
    if both:
        left, right = figure.subplots(1, 2, gridspec_kw={"wspace": 0.08})
        draw_boundary(found, left, feature_names)
        draw_slackness(found, right).set_title("Complementary slackness", fontsize="medium")
    elif found.obstacle:
        draw_slackness(found, figure.add_subplot())
    else:
        draw_boundary(found, figure.add_subplot(), feature_names)
    return figure


def write_report(
    solution: Solution,
    path: str | os.PathLike[str],
    feature_names: Sequence[str] | None = None,
    *,
    notes: Sequence[str] = (),
    lines: Sequence[int] | None = None,
    **style: Unpack[Spelling],
) -> None:
    """Write .md, .tex or .pdf. The first two get their figures beside them, as NAME-….png.

    `notes` are sentences to add under the verdict, such as how the features were scaled.
    `lines` gives each row's line in its file, to show in place of the row's number.
    """
    suffix_of(path, ".md", ".tex", ".pdf")
    if not os.path.isdir(folder := Path(path).parent):
        raise DataError(f"cannot write {path}: the folder {folder} does not exist")
    found = Scene(solution, style)
    blocks = (
        *_result(found, notes),
        *_figures(found, plain_stem(Path(path).stem), feature_names),
        *_values(found, lines),
        *_checks(found, lines),
        *_derivation(found, style),
    )
    save(Document(solution.problem.title, blocks), path)


def plain_stem(stem: str) -> str:
    """A name that LaTeX can include. Names that had to change stay distinct."""
    plain = re.sub(r"[^A-Za-z0-9_-]+", "-", stem)
    mark = "" if plain == stem else f"-{zlib.crc32(os.fsencode(stem)):08x}"
    return f"{plain}{mark}".lstrip("-")


def _result(found: Scene, notes: Sequence[str]) -> Iterator[Block]:
    solution, report = found.solution, found.solution.verify()
    yield Heading("The result")
    if report.ok:
        yield say("Verified: every optimality condition holds to its tolerance.")
    else:
        failed = ", ".join(row.name for row in report.failures)
        yield say("NOT verified. These checks failed: {failed}.", failed=failed)
    yield from (Paragraph((note,)) for note in notes)
    yield from (Paragraph(found.worded(note)) for note in solution.notes)
    rows: list[tuple[Inline, Inline | Text]] = [
        ("Objective", rounded(solution.objective, 10)),
        ("Relative duality gap", rounded(solution.gap, 2)),
    ]
    if solution.margin is not None:
        rows.append(("Margin of the data", rounded(solution.margin)))
    if samples := sample_set(found.problem):
        rows.append(("Support vectors", f"{len(solution.support)} of {found.data.sizes[samples]}"))
    if not isinstance(solution.kernel, Linear):
        rows.append(("Kernel", Code(repr(solution.kernel)[:200])))
    if solution.classes is not None and found.kind == "two classes":
        rows.append(("Positive class", str(solution.classes.tolist()[1])[:80]))
    sizes = (item for item in found.data.sizes.items() if not item[0].isdigit())
    rows += [(found.c.bare([name]), str(size)) for name, size in sizes]
    rows += [(found.c.bare([name]), _entries(x)) for name, x in solution.parameters.items()]
    yield table(("Quantity", "Value"), [*rows, ("Method", solution.method)])


def _entries(value: Any) -> Math | Text:
    if not np.ndim(value):
        return rounded(float(value), 9)
    flat = np.ravel(value)
    shown = [rounded(entry) for entry in flat[:_MOST_ENTRIES]]
    if len(flat) <= 3:
        return in_brackets(shown)
    # As text between formulas, so that a table's cell can wrap.
    rest = f", and {len(flat) - len(shown):,} more" if len(flat) > len(shown) else ""
    return ("(", *[part for entry in shown for part in (", ", entry)][1:], f"{rest})")


def _figures(found: Scene, stem: str, feature_names: Sequence[str] | None) -> Iterator[Block]:
    """One above the other, since side by side they would be too small on a page."""
    if not has_matplotlib():
        yield say("There is no figure, because matplotlib is not installed.")
        return
    if not found.obstacle:
        drawn: Any = draw_boundary(found, None, feature_names).figure
        caption = "The decision function, with the support vectors ringed."
        yield Figure(f"{stem}-boundary.png", (caption,), drawn.encoded("png", dpi=150))
    if found.scalar_constraints:
        drawn = draw_slackness(found, None).figure
        caption = "Complementary slackness: a multiplier is 0 wherever its constraint is not tight."
        yield Figure(f"{stem}-slackness.png", (caption,), drawn.encoded("png", dpi=150))


def _values(found: Scene, lines: Sequence[int] | None) -> Iterator[Block]:
    solution, samples = found.solution, sample_set(found.problem)
    rows, columns = [], []
    for name in solution:
        declared, value = found.scope[name], solution[name]
        sizes = [letter.size for letter in declared.letters]
        if sizes == [samples] and not declared.is_vector:
            columns.append(name)
        elif samples in sizes:
            continue
        elif np.ndim(value) == 2:
            kept = enumerate(value[:_MOST_ROWS], 1)
            rows += [(found.c.math.entry(name, [raw(str(k))]), _entries(row)) for k, row in kept]
            if len(value) > _MOST_ROWS:
                rows.append((m.words("more"), (f"{len(value) - _MOST_ROWS} further rows",)))
        else:
            rows.append((found.c.bare([name]), _entries(value)))
    yield Heading("The solution")
    if rows:
        yield table(("Unknown", "Value"), rows)
    yield from _support_vectors(found, columns, lines)


def _support_vectors(
    found: Scene, names: list[str], lines: Sequence[int] | None
) -> Iterator[Block]:
    solution, support = found.solution, found.solution.support
    if not len(support):
        return
    # The multipliers of mere sign constraints say least.
    main = {demand.constraint.name for demand in found.demands}
    names = [n for n in names if not main or n in main or found.scope[n].role == "variable"]
    names = sorted(names, key=lambda name: name not in main)[:_MOST_COLUMNS]
    shown = support[:_MOST_ROWS]
    columns: list[tuple[Inline, Sequence[Inline]]] = [
        ("Line" if lines else "Row", [str(lines[row] if lines else row) for row in shown])
    ]
    if found.kind in ("two classes", "classes"):
        assert solution.classes is not None
        labels = solution.classes[found.groups(0)[0][shown]].tolist()
        columns.append(("Class", [shortened(label, 24) for label in labels]))
    for name in names:
        header = found.of_sample(name)
        columns.append((header, [rounded(value, 5) for value in solution[name][shown]]))
    which = (
        "The" if len(shown) == len(support) else f"The first {len(shown)} of the {len(support):,}"
    )
    counted = "by their lines in the file" if lines else "with the rows counted from 0"
    yield say("{which} support vectors, {counted}:", which=which, counted=counted)
    headers, cells = zip(*columns, strict=True)
    yield table(headers, list(zip(*cells, strict=True)))


def _checks(found: Scene, lines: Sequence[int] | None) -> Iterator[Block]:
    yield Heading("The checks")
    yield say("Each condition was recomputed, in floating point, from the problem as written.")
    yield from _verdicts(found, found.solution.verify(), lines)
    steps = check_record(found.record)
    if steps.ok:
        yield say(
            "The derivation below passed all {count} of its checks. They are exact, but on small "
            "random instances, so they are not proofs for every size.",
            count=str(sum(bool(row.ok) for row in steps)),
        )
    else:
        yield say("The derivation below FAILED its checks:")
        yield from _verdicts(found, steps)


def _verdicts(found: Scene, report: Report, lines: Sequence[int] | None = None) -> Iterator[Block]:
    """A row for each condition, and then the remarks on them."""
    rows: list[list[Inline | Text]] = [
        [
            found.worded(row.name),
            "n/a" if row.ok is None else "ok" if row.ok else "FAILED",
            *(
                "" if value is None else rounded(value, 2)
                for value in (row.residual, row.tolerance)
            ),
            "" if row.worst is None else str(lines[row.worst] if lines else row.worst),
        ]
        for row in report
    ]
    worst = "Worst line" if lines else "Worst row"
    header = ("Condition", "Result", "Residual", "Tolerance", worst)
    used = [column for column in range(len(header)) if any(row[column] for row in rows)]
    yield table([header[k] for k in used], [[row[k] for k in used] for row in rows])
    yield from (
        Paragraph(found.worded(f"On {row.name}: {row.note}.")) for row in report if row.note
    )


def _derivation(found: Scene, style: Spelling) -> tuple[Block, ...]:
    kernel = found.solution.kernel
    used = not isinstance(kernel, Linear) and not kernel_obstacle(found.record)
    return derivation_document(
        derived(found.solution.problem, found.data.values), kernel=used and kernel, **style
    ).blocks
