"""Expression trees written back in the problem notation."""

from __future__ import annotations

from fractions import Fraction

from svmsym.problem import tree as t
from svmsym.problem.formulas import spelt
from svmsym.problem.primal import Constraint


def unparse(node: t.Node | t.Letter) -> str:
    match node if isinstance(node, t.Letter) else spelt(node):
        case t.Letter(name, _):
            return name
        case t.Number(value):
            return decimal(value) or str(value)
        case t.Ref(name, indices):
            name = name.removeprefix(t.NEW)
            return f"{name}[{', '.join(map(unparse, indices))}]" if indices else name
        case t.Offset(base, by):
            return f"{unparse(base)}{by:+}"
        case t.Fixed(size, by):
            return f"{size}{by:+}" if size and by else size or str(by)
        case t.Comparison(left, relation, right):
            return f"{unparse(left)} {relation} {unparse(right)}"
        case t.When(where, body):
            return f"({unparse(body)}{_conditions(where)})"
        case t.Add((first, *rest)):
            signed = (
                f" - {_bracketed(term.operand, t.Add, t.Neg)}"
                if isinstance(term, t.Neg)
                else f" + {unparse(term)}"
                for term in rest
            )
            return unparse(first) + "".join(signed)
        case t.Neg(operand):
            return "-" + _bracketed(operand, t.Add, t.Neg)
        case t.Mul(factors):
            return " * ".join(_bracketed(factor, t.Add, t.Neg) for factor in factors)
        case t.Div(above, below):
            return f"{_bracketed(above, t.Add)} / {_bracketed(below, t.Add, t.Neg, t.Mul, t.Div)}"
        case t.Power(base, exponent) | t.Call(t.Atom(exponent=int(exponent)), (base,)):
            if t.exponent_of(base) is not None or (isinstance(base, t.Norm) and exponent % 2 == 0):
                return f"({unparse(base)})^{exponent}"
            return f"{_bracketed(base, t.Add, t.Neg, t.Mul, t.Div, t.SquaredNorm)}^{exponent}"
        case t.SquaredNorm(operand):
            return f"norm({unparse(operand)})^2"
        case t.Sum(letter, body):
            where, term = t.guarded(body)
            return f"sum({letter.name}, {unparse(term)}{_conditions(where)})"
        case t.Norm(operand):
            return f"norm({unparse(operand)})"
        case t.Reduction(atom, letters, body, where):
            listed = ", ".join([*map(unparse, letters), unparse(body)])
            return f"{atom.name}({listed}{_conditions(where)})"
        case t.Call(atom, arguments):
            return f"{atom.name}({', '.join(map(unparse, arguments))})"
        case t.Dot(left, right) | t.Delta(left, right):
            return f"{type(node).__name__.lower()}({unparse(left)}, {unparse(right)})"
    raise t.unknown(node)


def unparse_constraint(constraint: Constraint) -> str:
    label = unparse(t.Ref(constraint.name, constraint.letters))
    sides = f"{unparse(constraint.left)} {constraint.relation} {unparse(constraint.right)}"
    return f"{label}: {sides}{_conditions(constraint.where)}"


def _conditions(where: t.Where) -> str:
    return f" for {' and '.join(map(unparse, where))}" if where else ""


def decimal(value: Fraction) -> str | None:
    """The number's exact decimal digits, if they end."""
    places = value.denominator.bit_length()
    scaled, remainder = divmod(abs(value.numerator) * 10**places, value.denominator)
    if remainder:
        return None
    digits = str(scaled).rjust(places + 1, "0")
    return "-" * (value < 0) + f"{digits[:-places]}.{digits[-places:]}".rstrip("0").rstrip(".")


def _bracketed(node: t.Node, *loose: type) -> str:
    text = unparse(node)
    compound_number = isinstance(node, t.Number) and ("/" in text or "-" in text)
    shape = spelt(node)
    compound_atom = shape is not node and isinstance(shape, t.Mul | t.Div)
    return f"({text})" if isinstance(node, loose) or compound_number or compound_atom else text
