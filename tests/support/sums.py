"""Writing out finite sums. SymPy's own `doit` recurses without end on some Kronecker deltas."""

import sympy


def unrolled(expression):
    def terms(total):
        body = total.function
        for letter, first, last in total.limits:
            body = sympy.Add(*(body.subs(letter, value) for value in range(first, last + 1)))
        return body

    return expression.replace(lambda part: isinstance(part, sympy.Sum), terms).doit()
