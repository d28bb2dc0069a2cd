"""The exercise that a lecturer holds."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from svmsym.api.solution import Solution
from svmsym.errors import DataError, NoSuchValue
from svmsym.exercises import conclusions, dual, pictures, question
from svmsym.exercises.answers import MARGIN, OBJECTIVE, askable, own_name, read_answer, visible
from svmsym.exercises.margin import margin_of
from svmsym.exercises.marking import Marker
from svmsym.exercises.numerals import CUT
from svmsym.exercises.optima import Optima
from svmsym.exercises.posing import Posed, pose
from svmsym.exercises.sheet import Sheet
from svmsym.exercises.system import System
from svmsym.exercises.working import Working
from svmsym.ground.options import Selection, Spelling, Style
from svmsym.ground.rationals import exact_value
from svmsym.plot.lettering import letters_of
from svmsym.plot.scene import Scene
from svmsym.problem import Problem, ProblemLike, find_problem
from svmsym.render.document import Block, Document, Heading, picked, say
from svmsym.render.printable import Printable
from svmsym.render.text import block_text
from svmsym.report import Report
from svmsym.symbolic.engine import derived

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Printing(Selection, total=False):
    """`Selection`, and these.

    answer   False for the question alone.
    figures  False to leave them out. `save` writes their files, and `text` has none.
    """

    answer: bool
    figures: bool


def exercise(
    problem: ProblemLike,
    X: Any = None,
    y: Any = None,
    *,
    kernel: Any = None,
    feature_names: Sequence[str] | None = None,
    **data: Any,
) -> Exercise:
    """Work a small data set in exact fractions. A decimal such as 0.1 stands for 1/10.

    Data and parameters are given as to `solve`. The options of `Spelling`, such as `rename`, set
    the letters in which it is printed and marked. A DataError says why an optimum is not exact.
    """
    found = find_problem(problem)
    own = {declared.name for declared in found.givens}
    style = {name: data.pop(name) for name in Printing.__annotations__.keys() & data.keys() - own}
    return Exercise(pose(found, X, y, kernel, data), feature_names, style)


class Exercise(Printable):
    """A question with its worked answer. Get one from `svmsym.exercise`.

    Every printer takes `answer=False`, for the question alone.
    """

    _options = Printing

    def __init__(self, posed: Posed, names: Sequence[str] | None, style: Mapping[str, Any]) -> None:
        self._posed, self._feature_names, self._style = posed, names, dict(style)
        self._system = System(posed.record, posed.certificate)
        self._optima = Optima(self._system)
        self._letters = self._sheet({}).c.notation

    @property
    def problem(self) -> Problem:
        return self._posed.record.problem

    def keys(self) -> list[str]:
        """The variables and multipliers, in the exercise's letters. `dict(e)` is a right answer."""
        return [self._letters[name] for name in askable(self._system)]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __getitem__(self, name: str) -> Any:
        """A Fraction, or nested lists of them. "margin" is a SymPy number, or None where θ = 0."""
        system, key = self._system, self._optima.key
        try:
            own = own_name(system, self._letters, name)
        except DataError as error:
            raise NoSuchValue(str(error)) from None
        if own == MARGIN and (margin := margin_of(system)):
            return margin.at(key)
        if own == OBJECTIVE:
            return self._posed.certificate.objective
        return np.asarray(np.array(list(map(exact_value, key)))[visible(system, own)]).tolist()

    def mark(
        self, answer: Mapping[str, Any], *, places: int | None = None, **style: Unpack[Spelling]
    ) -> Report:
        """Whether some optimum has these values, and if not, the first condition that they break.

        `answer` may hold any of the variables and multipliers, with None for a blank entry, and
        "margin" and "objective". Numbers count as exact, but with `places` a decimal may be the
        right value rounded to that many places.
        """
        sheet, optima = self._sheet(style), self._optima
        given = read_answer(self._system, sheet.c.notation, answer, places, optima.key)
        return Marker(optima, sheet, given).report()

    def plot(
        self, *, answer: bool = True, ax: Axes | None = None, **style: Unpack[Spelling]
    ) -> Axes:
        """The document's figure, to change or to save in another format."""
        scene = Scene(self._drawable, self._spelling(style))
        return pictures.drawn(scene, ax, self._feature_names, answer=answer)

    @cached_property
    def _drawable(self) -> Solution:
        return pictures.at_the_key(self._posed.solution, self._optima)

    def _spelling(self, style: Mapping[str, Any]) -> dict[str, Any]:
        return {k: v for k, v in self._style.items() if k in Spelling.__annotations__} | dict(style)

    def _sheet(self, style: Mapping[str, Any]) -> Sheet:
        letters = letters_of(self._posed.record, self._spelling(style))
        return Sheet(self._system, self._posed.data.chosen_kernels, letters)

    def text(self, **style: Unpack[Style]) -> str:
        return super().text(**{"figures": False} | style)  # type: ignore[arg-type]

    def _document(self, **style: Any) -> Document:
        style = self._style | style
        title, sections = style.pop("title", None), style.pop("sections", None)
        answer, figures = (_switch(name, style.pop(name, True)) for name in ("answer", "figures"))
        sheet = self._sheet(style)
        working = Working(sheet, self._optima, self._posed.data)

        def figure(*, answer: bool) -> Iterator[Block]:
            if figures:
                yield from pictures.figure(
                    self._drawable, self._feature_names, style, answer=answer
                )

        parts: dict[str, Callable[[], Iterable[Block]]] = {
            "question": lambda: (*question.question(sheet, self._posed.data), *figure(answer=False))
        }
        if answer:
            parts |= {
                "gram": lambda: _headed("The Gram matrix", question.grams(sheet)),
                "dual": lambda: dual.section(sheet),
                "multipliers": working.multipliers,
                "variables": working.variables,
                "decision": lambda: conclusions.decision(working),
                "margin": lambda: conclusions.margin(working),
                "kkt": lambda: conclusions.kkt(working),
                "figure": lambda: _headed("The figure", figure(answer=True)),
            }
        chosen = list(parts) if sections is None else picked(sections, parts)
        blocks = [block for name in chosen for block in parts[name]()]
        if any(re.search(rf"[0-9]{CUT}", block_text(block)) for block in blocks):
            blocks.append(say("A number that ends in dots is too long to print in full."))
        return Document(
            f"Exercise: {self.problem.title}" if title is None else title, tuple(blocks)
        )

    def __repr__(self) -> str:
        return f"<Exercise: {self.problem.title}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """The certificate is checked again on loading."""
        return _checked_again, (*self._posed[1:], self._feature_names, self._style)


def _checked_again(solution: Solution, certificate: Any, *rest: Any) -> Exercise:
    if not certificate.check().ok:
        raise DataError("this exercise is damaged: its optimum fails its check")
    record = derived(solution.problem, solution._data.values).record
    return Exercise(Posed(record, solution, certificate), *rest)


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise DataError(f"{name} is {value!r}; give True or False")
    return bool(value)


def _headed(title: str, blocks: Iterable[Block]) -> list[Block]:
    found = list(blocks)
    return [Heading(title), *found] if found else []
