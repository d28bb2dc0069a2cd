"""Every corollary that a document would print, held against one real optimum."""

from svmsym.checks.interpreter import evaluate
from svmsym.problem import tree as t
from svmsym.symbolic import corollaries, totals
from svmsym.symbolic.consequences import Claim, analyses
from svmsym.symbolic.offsets import recoveries
from tests.render.optima import holds, where


def broken_corollaries(record, values):
    return [name for name, held in _verdicts(record, values) if not held]


def _verdicts(record, values):
    def count(options, letters):
        return sum(any(holds(o, values, at) for o in options) for at in where((), letters, values))

    def always(claim, letters, premises=(), given=()):
        return all(holds(claim, values, at) for at in where(premises, letters, values, given))

    found = analyses(record)
    for a in found:
        positive = [Claim(a.bound, ">", t.ZERO)] if a.bound_may_be_zero else []
        sparse = corollaries.sparsity(record, a)
        for case in sparse.cases if sparse else corollaries.in_dual_terms(record, a) or ():
            for claim in case.conclusions:
                yield "case", always(claim, a.letters, (*positive, *case.premises), a.where)
    for first, second, provided in corollaries.exclusions(found, record.scope):
        yield (
            "exclusion",
            always(Claim(t.Mul((first, second)), "==", t.ZERO), first.indices, provided),
        )
    costly = [v.name for v in record.problem.variables if v.letters]
    for low in corollaries.lowest(record, [n for n in costly if not _may_be_free(found, n)]):
        yield "lowest", always(Claim(t.Ref(low.name, low.letters), "==", low.value), low.letters)
    sums, recovered = totals.totals(record, found), recoveries(record, found)
    yield from (("total", holds(total.claim, values, {})) for total in sums)
    for own in totals.shares(sums, record.scope):
        letters = own.total.families[0].letters
        limit = float(evaluate(own.share, values, {})) * len(where((), letters, values))
        if where(own.few, (), values):
            yield "few", count(own.beyond, letters) <= limit + 1e-9
        if own.many is not None and where(own.many, (), values):
            yield "many", count(own.active, letters) >= limit - 1e-9
    if recovered and (totals.forcing(sums, recovered) or totals.contradictory(record, recovered)):
        yield "index", any(where(r.premises, r.letters, values) for r in recovered)


def _may_be_free(found, name):
    """A slack of weight 0 can be taken as low, but need not be."""
    return any(a.slack and a.slack.name == name and a.bound_may_be_zero for a in found)
