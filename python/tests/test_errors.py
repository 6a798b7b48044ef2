"""`minimize(errors=True)` against Minuit and statsmodels."""

import pickle

import iminuit
import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm

import downslope


def test_a_weibull_likelihood_agrees_with_minuit() -> None:
    t = 30 * np.random.default_rng(1).weibull(1.7, 500)
    found = downslope.minimize(
        "-sum(log(k/s) + (k - 1)*log(t/s) - (t/s)^k)", {"t": t}, start={"k": 1, "s": 9}, errors=True
    )

    def loss(k: float, s: float) -> float:
        return float(-scipy.stats.weibull_min.logpdf(t, k, scale=s).sum())

    minuit = iminuit.Minuit(loss, k=1.5, s=25)
    minuit.errordef, minuit.tol, minuit.strategy = 0.5, 1e-6, 2
    minuit.migrad().hesse()
    assert found.point == pytest.approx(minuit.values.to_dict(), rel=1e-5)
    assert found.stderr == pytest.approx(minuit.errors.to_dict(), rel=1e-3)
    assert found.correlation and minuit.covariance is not None
    assert found.correlation["k"]["s"] == pytest.approx(minuit.covariance.correlation()[0, 1], 1e-2)
    assert pickle.loads(pickle.dumps(found)).stderr == found.stderr


def test_a_logistic_regression_agrees_with_statsmodels() -> None:
    random = np.random.default_rng(2)
    x = random.normal(50, 10, 400)
    y = (random.random(400) < 1 / (1 + np.exp(5 - 0.1 * x))).astype(float)
    wanted = sm.Logit(y, sm.add_constant(x)).fit(disp=False, tol=1e-13)
    found = downslope.maximize(
        "z = a + b*x; sum(y*z - softplus(z))", {"x": x, "y": y}, errors=True, level=0.99
    )
    assert found.stderr and found.intervals and found.unidentifiable == []
    assert list(found.stderr.values()) == pytest.approx(wanted.bse, rel=1e-8)
    assert np.array(list(found.intervals.values())) == pytest.approx(wanted.conf_int(0.01), 1e-8)
    assert {"stderr", "intervals", "correlation", "unidentifiable"} <= found.to_dict().keys()


def test_errors_come_only_when_asked_for() -> None:
    assert downslope.minimize("x^2").stderr is None
    assert "stderr" not in downslope.minimize("x^2").to_dict()
    with pytest.raises(downslope.InputError, match="level needs errors=True"):
        downslope.minimize("x^2", level=0.9)
