"""Random problems in the whole notation agree with their CVXPY twins, in optimum and in verdict."""

import svmsym
from tests.support import twins


def test_random_problems_agree_with_their_twins():
    tally = twins.compare(0, 30)
    assert all(verdict.startswith(("agreed", "the twin")) for verdict in tally), tally
    assert tally["agreed: optimal"] >= 15 and tally["agreed: infeasible"]


def test_a_solver_of_another_problem_is_called_wrong(monkeypatch):
    solve = svmsym.solve
    monkeypatch.setattr(svmsym, "solve", lambda p, **data: solve(p, **data | {"rho": 0.05}))
    assert twins.outcome(2)[0] == "wrong"


def test_a_square_whose_weight_and_slope_hold_for_one_vector_only():
    assert twins.outcome(2920)[0] == "agreed: optimal"
