"""scikit-learn's linear estimators, each with the objective that its solver minimises."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn import linear_model, svm
from sklearn.base import is_classifier
from sklearn.model_selection import ShuffleSplit, StratifiedShuffleSplit
from sklearn.utils.fixes import parse_version

from svmsym import sklearn as ours
from svmsym.auditing import inputs
from svmsym.auditing.fit import Fit, Reading, Stopping, not_its_data
from svmsym.auditing.linear_fits import Coefficients, one_class
from svmsym.errors import DataError
from svmsym.ground.arrays import as_numbers
from svmsym.ground.memory import dense
from svmsym.ground.types import Array, Points
from svmsym.model.linear_problems import FREE, Objective
from svmsym.sklearn._fitting import linear_class_weights


def read_linear_model(model: Any, X: Any, y: Any, sample_weight: Any) -> Reading:
    base = next(base for base in LINEAR_MODELS if isinstance(model, base))
    X = inputs.points(X)
    if X.shape[1] != (width := np.shape(model.coef_)[-1]):
        raise not_its_data(f"X has {X.shape[1]} features, and the model has {width}")
    reading = LINEAR_MODELS[base](model, X, y, inputs.weights(sample_weight, X.shape[0]))
    name = type(model).__name__
    assumed: tuple[str, ...] = ()
    if type(model).fit is not base.fit:
        assumed = (
            f"that {name}, which has a fit of its own, minimises what {base.__name__} does.",
        )
    return replace(reading, title=", ".join(filter(None, (name, reading.title))), assumed=assumed)


def _refused(model: Any, reason: str) -> DataError:
    return DataError(f"this {type(model).__name__} cannot be audited: {reason}")


def _coefficients(model: Any, X: Points, objective: Objective, **parameters: Any) -> Coefficients:
    theta = np.atleast_2d(dense(as_numbers(model.coef_, "the model's coef_")))
    offsets = np.broadcast_to(as_numbers(model.intercept_, "the model's intercept_"), len(theta))
    if not model.fit_intercept:
        objective = replace(objective, constant=0.0)
        if offsets.any():
            raise _refused(model, "it has an intercept_ but not fit_intercept. Fit it again")
    if objective.by_class and len(theta) == 1:  # only the difference is kept, and they add up to 0
        theta, offsets = np.vstack([-theta, theta]) / 2, np.append(-offsets, offsets) / 2
    return Coefficients(X, theta, offsets, objective, {n: float(v) for n, v in parameters.items()})


def _classified(
    model: Any, held: Coefficients, y: Any, weights: Array, by_class: Array | None = None
) -> list[Fit]:
    y = inputs.column(y, "y", len(weights), labels=True)
    labels = inputs.among(model.classes_, y)
    inputs.require_weight_in_each(labels, weights)
    if by_class is None:
        by_class = linear_class_weights(model.class_weight, model.classes_, y, weights)
    return held.classification(labels, weights, by_class)


def _stopping(model: Any) -> Stopping:
    if isinstance(model, ours.LinearSVC | ours.LinearSVR):
        return Stopping("scale the features, or lower C, and fit again.")
    reached = bool(model.max_iter is not None and np.max(model.n_iter_) >= model.max_iter)
    reached &= getattr(model, "multi_class", "") != "crammer_singer"  # which ignores max_iter
    cure = "raise max_iter" if reached else "lower tol and raise max_iter"
    return Stopping(f"{cure}, and fit again.", out_of_iterations=reached)


def _share_of_l1(penalty: str, l1_ratio: float | None) -> float:
    return float({"l2": 0, "l1": 1}.get(penalty, l1_ratio or 0))


def _linear_svc(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    joint = model.multi_class == "crammer_singer"  # it ignores loss and penalty
    loss = "crammer_singer" if joint else model.loss
    if loss not in ("crammer_singer", "hinge", "squared_hinge") or model.penalty not in (
        "l1",
        "l2",
    ):
        raise _refused(model, f"it has penalty={model.penalty!r} and loss={model.loss!r}")
    l1 = float(model.penalty == "l1" and not joint)
    objective = Objective(loss, float(model.C), 1 - l1, l1, float(model.intercept_scaling))
    fits = _classified(model, _coefficients(model, X, objective, C=model.C), y, weights)
    return Reading("l1 penalty" if l1 else loss, X, fits, _stopping(model))


def _linear_svr(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    C, constant, epsilon = map(float, (model.C, model.intercept_scaling, model.epsilon))
    objective = Objective(model.loss, C, constant=constant, epsilon=epsilon)
    held = _coefficients(model, X, objective, C=C, epsilon=epsilon)
    fit = held.regression(inputs.column(y, "y", len(weights)), weights)
    return Reading(model.loss, X, [fit], _stopping(model))


def _logistic(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    """C·Σ s·loss + (1 − ρ)·½‖θ‖² + ρ‖θ‖₁. Only liblinear penalises the offset."""
    penalty, liblinear = getattr(model, "penalty", "deprecated"), model.solver == "liblinear"
    joint = len(model.classes_) > 2 and not liblinear
    scheme = getattr(model, "multi_class", None)  # before scikit-learn 1.8
    if scheme == ("ovr" if joint else "multinomial"):
        raise _refused(model, f"it has multi_class={scheme!r}, which scikit-learn has removed")
    loss, C = "multinomial" if joint else "log_loss", np.inf if penalty is None else float(model.C)
    l1 = _share_of_l1(penalty, model.l1_ratio)
    objective = Objective(
        loss, C, 1 - l1, l1, float(model.intercept_scaling) if liblinear else FREE
    )
    objective = objective if np.inf > C else Objective(loss, l2=0.0)
    held = _coefficients(model, X, objective, C=C, l1_ratio=l1)
    return Reading(model.solver, X, _classified(model, held, y, weights), _stopping(model))


def _targets(model: Any, y: Any, count: int) -> list[Array]:
    wanted = len(np.atleast_2d(dense(model.coef_)))
    if wanted == 1:
        return [inputs.column(y, "y", count)]
    table = np.empty(()) if y is None else dense(as_numbers(y, "y"))
    if table.shape != (count, wanted):
        raise not_its_data(f"y must have {count} rows of {wanted} targets, not shape {table.shape}")
    return list(table.T)


def _ridge(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    """Σ s·error² + α‖θ‖², with an α for each target."""
    targets, fits = _targets(model, y, len(weights)), []
    for n, alpha in enumerate(np.broadcast_to(np.ravel(model.alpha), len(targets))):
        objective = Objective(
            "squared_error", 2.0, 2.0 * float(alpha), positive=bool(model.positive)
        )
        held = _coefficients(model, X, objective, alpha=alpha)
        fits.append(held.regression(targets[n], weights, n))
    if model.solver_ in ("cholesky", "svd"):
        direct = Stopping("centre and scale the features, and fit again in float64.")
        return Reading(model.solver_, X, fits, replace(direct, excess=_in_float64(model, 0.0)))
    stopping = Stopping("lower tol and raise max_iter, and fit again.")
    return Reading(model.solver_, X, fits, stopping if model.n_iter_ is None else _stopping(model))


def _elastic_net(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    """Σ s·error²/(2Σs) + α(1 − ρ)·½‖θ‖² + αρ‖θ‖₁."""
    alpha, share, mean = float(model.alpha), float(model.l1_ratio), 1 / float(weights.sum())
    penalties = alpha * (1 - share), alpha * share
    objective = Objective("squared_error", mean, *penalties, positive=bool(model.positive))
    held = _coefficients(model, X, objective, alpha=alpha, l1_ratio=share)
    fits = [held.regression(t, weights, n) for n, t in enumerate(_targets(model, y, len(weights)))]
    excess = _in_float64(model, float(np.max(np.abs(model.dual_gap_)))) if alpha * share else None
    return Reading("", X, fits, replace(_stopping(model), excess=excess))


def _in_float64(model: Any, excess: float) -> float | None:
    """In float32 a solver's account of itself is rounding."""
    return excess if model.coef_.dtype == np.float64 else None


def _sgd(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    """Σ s·loss/n + α(1 − ρ)·½‖θ‖² + αρ‖θ‖₁, where n counts the rows of weight 0 too."""
    if model.loss == "perceptron":
        raise _refused(
            model, "the perceptron's loss is least at θ = 0, which it is not meant to find"
        )
    classifies = is_classifier(model)
    y = inputs.column(y, "y", len(weights), labels=classifies)
    trained = _sgd_rows(model, y, len(weights))
    alpha = 0.0 if model.penalty is None else float(model.alpha)
    share, epsilon = _share_of_l1(model.penalty, model.l1_ratio), float(model.epsilon)
    mean, weights = 1 / float(trained.sum()), weights * trained
    objective = Objective(model.loss, mean, alpha * (1 - share), alpha * share, epsilon=epsilon)
    shown = {"epsilon": epsilon} if "epsilon" in objective.parameters else {}
    held = _coefficients(model, X, objective, alpha=alpha, l1_ratio=share, **shown)
    if not classifies:
        return Reading(model.loss, X, [held.regression(y, weights)], _sgd_stopping(model))
    inputs.among(model.classes_, y)
    by_counts = linear_class_weights(model.class_weight, model.classes_, y, np.ones(len(y)))
    fits = _classified(model, held, y, weights, by_counts)
    return Reading(model.loss, X, fits, _sgd_stopping(model))


def _sgd_one_class(model: Any, X: Points, y: Any, weights: Array) -> Reading:
    """ν·½‖θ‖² − νρ + Σ s·ξ/n, which is LIBSVM's problem in νn·θ and νn·ρ.

    Before scikit-learn 1.9 the first term was half of that, and so the factor is.
    """
    if not model.fit_intercept:
        raise _refused(model, "with no offset its loss is least at θ = 0")
    total = float(model.nu * _sgd_rows(model, None, len(weights)).sum())
    factor = total if parse_version(sklearn.__version__).release >= (1, 9) else total / 2
    theta = dense(as_numbers(model.coef_, "the model's coef_")).ravel()
    rho = as_numbers(model.offset_, "the model's offset_").item()
    fit = one_class(X, weights, total / float(weights.sum()), factor * theta, factor * rho)
    return Reading("", X, [fit], _sgd_stopping(model))


def _sgd_rows(model: Any, y: Any, count: int) -> Array:
    """1 for each row that it took steps on, and 0 for those that early stopping held out."""
    if model.learning_rate in ("pa1", "pa2"):
        raise _refused(model, "passive-aggressive steps minimise no fixed objective")
    if (steps := round(model.t_ - 1)) % count:
        raise not_its_data(
            f"it took {steps} steps, which is no whole number of passes over {count} rows. After "
            "partial_fit on uneven batches, no one data set is its own"
        )
    trained = np.ones(count)
    if model.early_stopping:
        if not isinstance(model.random_state, int | np.integer):
            raise _refused(
                model,
                "early_stopping held out random rows, and without a whole-number random_state it "
                "is not known which",
            )
        splitter = StratifiedShuffleSplit if is_classifier(model) else ShuffleSplit
        splits = splitter(test_size=model.validation_fraction, random_state=model.random_state)
        try:
            trained[next(splits.split(trained, y))[1]] = 0
        except ValueError as error:
            raise not_its_data(f"its early_stopping cannot split it: {error}") from None
    return trained


def _sgd_stopping(model: Any) -> Stopping:
    cure = (
        "SGD nears the optimum slowly. Set tol=None and raise max_iter, allow a larger tolerance, "
        "or use a solver that is not stochastic."
    )
    return Stopping(cure, out_of_iterations=model.n_iter_ >= model.max_iter)


LINEAR_MODELS: dict[Any, Callable[[Any, Points, Any, Array], Reading]] = {
    svm.LinearSVC: _linear_svc,
    svm.LinearSVR: _linear_svr,
    ours.LinearSVC: _linear_svc,
    ours.LinearSVR: _linear_svr,
    linear_model.LogisticRegression: _logistic,
    linear_model.Ridge: _ridge,
    linear_model.Lasso: _elastic_net,
    linear_model.ElasticNet: _elastic_net,
    linear_model.SGDClassifier: _sgd,
    linear_model.SGDRegressor: _sgd,
    linear_model.SGDOneClassSVM: _sgd_one_class,
}
