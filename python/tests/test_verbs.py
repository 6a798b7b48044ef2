"""The verbs' options, results and errors."""

import json
import math
import pickle
import subprocess
import sys
from collections.abc import Callable
from datetime import date
from typing import Any

import numpy as np
import pytest
import scipy.optimize

import downslope

DECAY = "y ~ a*exp(-k*x) + c"


def test_fit_agrees_with_scipy(decay: dict[str, Any]) -> None:
    def model(x: Any, a: float, k: float, c: float) -> Any:
        return a * np.exp(-k * x) + c

    values, covariance = scipy.optimize.curve_fit(model, decay["x"], decay["y"])
    fit = downslope.fit(DECAY, decay, start={"k": 1})
    assert list(fit.params.values()) == pytest.approx(values)
    assert fit.covariance == pytest.approx(covariance, rel=1e-4)
    assert fit.predict(decay) == pytest.approx(model(decay["x"], *values))
    assert (fit.status, fit.rows, fit.dof) == ("converged", 60, 57)


def test_bounds_and_fixed_values(decay: dict[str, Any]) -> None:
    fit = downslope.fit(DECAY, decay, bounds={"k": (None, 0.5), "a": [0, np.inf]}, fix={"c": 1})
    assert (fit.params["k"], fit.params["c"], fit.fixed) == (0.5, 1, ["c"])
    assert math.isnan(fit.stderr["c"])


def test_sigma_may_also_be_a_parameter(decay: dict[str, Any]) -> None:
    fit = downslope.fit("y ~ a*exp(-x/sigma) + c", decay, sigma=np.full(60, 0.5))
    assert fit.rss == pytest.approx(4 * downslope.fit(DECAY, decay).rss)


def test_gradient_descent_takes_the_textbook_s_steps() -> None:
    run = downslope.minimize(
        "x^2", start={"x": 1}, method="gd", rate=0.25, iterations=3, trace=True
    )
    assert [step["point"]["x"] for step in run.trace or []] == [1, 0.5, 0.25, 0.125]


def test_optima_over_data() -> None:
    assert downslope.maximize("-sum((y - m)^2)", {"y": [1, 2, 6]}).point == pytest.approx({"m": 3})
    best = downslope.maximize("x*sin(x)", bounds={"x": (0, 10)}, global_=True, seconds=5)
    assert best.status == "proved" and best.point["x"] == pytest.approx(7.978665712)


def test_diff() -> None:
    result = downslope.diff("x^2*y", at={"x": 3, "y": 2}, hessian=True, steps=True)
    assert (result.value, result.gradient) == (18, {"x": 12, "y": 9})
    assert result.hessian == {"x": {"x": 4, "y": 6}, "y": {"x": 6, "y": 0}}
    assert result.steps and result.backward
    assert downslope.diff("t1^3 + y", wrt="t1", order=2).derivatives == {"t1": "6t1"}
    assert downslope.diff("x^2", at={"x": 1}, method="forward", h=0.5).gradient == {"x": 2.5}
    table = downslope.diff("x^2", table=("x", 0, 2, 1)).table or {}
    assert [row["slope"] for row in table["rows"]] == [0, 2, 4]


def test_objective_keeps_its_own_data() -> None:
    x = np.array([1.0, 2.0])
    loss = downslope.objective("sum((y - a*x - b)^2)", {"x": x, "y": [3, 6]}, ["b", "a"])
    x[:] = 0
    for point in [0, 1], np.array([0.0, 1.0]), np.array([0.0, 9.0, 1.0])[::2]:
        value, gradient = loss.value_and_gradient(point)
        assert (value, loss(point), gradient.tolist()) == (20, 20, [-12, -20])
    with pytest.raises(downslope.InputError, match="needs 2 values"):
        loss([1])


DATED = {"t": [date(2024, 1, day) for day in (3, 4, 6, 9)], "y": [1, 2, 4, 7.5], "g": [1, 1, 2, 2]}
JOBS: list[Callable[[], Any]] = [
    lambda: downslope.fit("y ~ a + b*t", DATED, fix={"a": 1}, trace=True),
    lambda: downslope.fit("y ~ a + b*t", DATED, by="g"),
    lambda: downslope.maximize("-(x - 1)^2", trace=True),
    lambda: downslope.minimize("x^2", bounds={"x": (-1, 2)}, global_=True),
    lambda: downslope.extrema("x^3 - abs(x)", bounds={"x": (-2, 2)}),
    lambda: downslope.diff("x*sin(y)", at={"x": 1, "y": 2}, steps=True, hessian=True),
]


@pytest.mark.parametrize("job", JOBS)
def test_results_pickle_and_print(job: Callable[[], Any]) -> None:
    result = job()
    copy = pickle.loads(pickle.dumps(result))
    assert str(copy) == str(result) == repr(result)
    assert json.dumps(copy.to_dict()) == json.dumps(result.to_dict())
    for name in (name for name in dir(result) if not name.startswith("_")):
        assert getattr(type(result), name).__doc__
        assert callable(getattr(copy, name)) or repr(getattr(copy, name)) == repr(
            getattr(result, name)
        )


def test_a_pickled_fit_predicts_dates() -> None:
    fit = pickle.loads(pickle.dumps(downslope.fit("y ~ a + b*t", DATED)))
    expected = fit.params["a"] + 10 * fit.params["b"]
    assert fit.predict({"t": [date(2024, 1, 13)]}) == pytest.approx([expected])


def test_a_notebook_shows_labels_as_text_and_long_reports_in_part() -> None:
    labels = [f"<b>{k}" for k in range(500)]
    fits: Any = downslope.fit("y ~ a*x", {"x": [1] * 500, "y": [2] * 500}, by=labels)
    page = fits._repr_html_()
    assert "&lt;b&gt;499" in page and "<b>" not in page
    assert len(page.splitlines()) < 100 < len(str(fits).splitlines())


def test_errors_have_the_command_s_message() -> None:
    command = [sys.executable, "-m", "downslope", "diff", "a*epx(x)"]
    with pytest.raises(ValueError) as caught:
        downslope.diff("a*epx(x)")
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (2, f"error: {caught.value}\n")


def test_no_answer_carries_its_report_through_a_pickle() -> None:
    with pytest.raises(RuntimeError) as caught:
        downslope.minimize("x")
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, downslope.NoAnswerError)
    assert (error.report.status, str(error)) == ("unbounded", str(error.report))


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"start": [1]}, TypeError, "start must be a dict by name"),
        ({"start": {"x": "one"}}, TypeError, r"start\['x'\] must be a number"),
        ({"bounds": {"x": 1}}, TypeError, r"must be \(low, high\)"),
        ({"iterations": -1}, TypeError, "iterations must be a whole number"),
        ({"maxiter": 5}, TypeError, "no option 'maxiter'"),
        ({"method": "bfgs"}, downslope.InputError, "choose from"),
        ({"start": {"x": math.nan}}, downslope.InputError, "x"),
        ({"seconds": 1}, downslope.InputError, "global_"),
    ],
)
def test_bad_options(options: dict[str, Any], kind: type[Exception], message: str) -> None:
    with pytest.raises(kind, match=message):
        downslope.minimize("x^2", **options)
