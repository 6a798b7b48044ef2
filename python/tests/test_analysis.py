"""The lab analyses, against SciPy, statsmodels and lmfit."""

import pickle

import lmfit
import numpy as np
import pandas as pd
import pytest
import scipy.optimize
import scipy.stats
import statsmodels.api as sm
from numpy.testing import assert_allclose

import downslope

X = np.linspace(0.5, 10, 30)
DESIGN = sm.add_constant(X)


def values(named):
    return np.array(list(named.values()))


def decay(x, a, t, c):
    return a * np.exp(-x / t) + c


def test_indexed_parameters_agree_with_curve_fit():
    rng = np.random.default_rng(0)
    state, conc = rng.choice(["off", "on", "half way"], 60), rng.uniform(0.1, 5, 60)
    levels = list(dict.fromkeys(state))
    index = np.array([levels.index(label) for label in state])
    rate = (10 + 4 * index) * conc / (0.8 + conc) + rng.normal(0, 0.3, 60)
    frame = pd.DataFrame({"state": state, "conc": conc, "rate": rate})
    fit = downslope.fit("rate ~ Vm[state]*conc/(K + conc)", frame)

    def model(x, *p):
        return np.array(p)[index] * x / (p[3] + x)

    best, covariance = scipy.optimize.curve_fit(model, conc, rate, [9, 9, 9, 1], ftol=1e-14)
    assert list(fit.params) == [*(f"Vm[{label}]" for label in levels), "K"]
    assert_allclose(values(fit.params), best, rtol=1e-6)
    assert_allclose(fit.covariance, covariance, rtol=1e-4)
    assert_allclose(fit.predict(frame), model(conc, *best), rtol=1e-6)


@pytest.mark.parametrize("noise", ["poisson", "binomial", "relative"])
def test_likelihoods_agree_with_generalised_linear_models(noise):
    rng, trials = np.random.default_rng(1), np.arange(5, 35)
    if noise == "poisson":
        y, formula = rng.poisson(np.exp(3 - 0.5 * X)), "y ~ exp(a + b*x)"
        model = sm.GLM(y, DESIGN, sm.families.Poisson())
        assert (y == 0).any()
    elif noise == "binomial":
        y, formula = rng.binomial(trials, 1 / (1 + np.exp(4 - X))), "y/n ~ sigmoid(a + b*x)"
        model = sm.GLM(np.column_stack([y, trials - y]), DESIGN, sm.families.Binomial())
    else:
        y, formula = rng.gamma(25, np.exp(3 - 0.5 * X) / 25), "y ~ exp(a + b*x)"
        model = sm.GLM(y, DESIGN, sm.families.Gamma(sm.families.links.Log()))
    theirs = model.fit(tol=1e-14, use_t=noise == "relative")
    ours = downslope.fit(formula, {"x": X, "y": y, "n": trials}, noise=noise)
    assert_allclose(values(ours.params), theirs.params, rtol=1e-7)
    assert_allclose(values(ours.stderr), theirs.bse, rtol=1e-5)
    assert_allclose(values(ours.intervals), theirs.conf_int(), rtol=1e-5)
    assert_allclose(ours.rss, theirs.deviance, rtol=1e-9)
    bands = ours.bands({"x": X})
    assert_allclose(bands["stderr"], theirs.get_prediction().se_mean, rtol=1e-5)


def test_a_poisson_profile_is_a_likelihood_ratio():
    counts = np.random.default_rng(2).poisson(decay(X, 30, 2, 0.5))
    fit = downslope.fit("y ~ a*exp(-x/t) + c", {"x": X, "y": counts}, noise="poisson", profile=True)

    def lowest(t):
        def minus_log(p):
            return -scipy.stats.poisson.logpmf(counts, decay(X, p[0], t, p[1])).sum()

        tight = {"xatol": 1e-9, "fatol": 1e-12}
        return scipy.optimize.minimize(
            minus_log, [30, 0.5], method="Nelder-Mead", options=tight
        ).fun

    rises = [2 * (lowest(end) - lowest(fit.params["t"])) for end in fit.intervals["t"]]
    assert_allclose(rises, scipy.stats.chi2.ppf(0.95, 1), rtol=1e-4)


def test_a_robust_fit_agrees_with_rlm_at_its_own_scale():
    y = 1 + 2 * X + np.random.default_rng(3).normal(0, 0.2, 30)
    y[[4, 17, 29]] += [5, -8, 40]
    ours = downslope.fit("y ~ a + b*x", {"x": X, "y": y}, noise="robust")
    misses = ours.residuals()["residual"]

    def excess(scale):
        return (1 - (1 - np.minimum((misses / scale / 1.547645) ** 2, 1)) ** 3).sum() - 28 / 2

    scale = scipy.optimize.brentq(excess, 0.01, 10)
    model = sm.RLM(y, DESIGN, sm.robust.norms.TukeyBiweight(4.685))
    theirs = model.fit(start_params=[1, 2], start_scale=scale, update_scale=False, tol=1e-14)
    assert_allclose(values(ours.params), theirs.params, rtol=1e-6)
    assert ours.outliers == [4, 17, 29]
    # Our errors leave out the rows with no weight, and weigh the design; these only do the first.
    kept = sm.RLM(np.delete(y, ours.outliers), np.delete(DESIGN, ours.outliers, axis=0), model.M)
    kept = kept.fit(start_params=[1, 2], start_scale=scale, update_scale=False)
    assert_allclose(values(ours.stderr), kept.bse, rtol=0.05)


def test_profiles_and_derived_errors_agree_with_lmfit():
    y = decay(X, 3, 4, 1) + np.random.default_rng(4).normal(0, 0.15, 30)
    model = lmfit.Model(decay)
    params = model.make_params(a=3, t=4, c=1)
    params.add("area", expr="a*t")
    theirs = model.fit(y, params, x=X)
    ours = downslope.fit(
        "y ~ a*exp(-x/t) + c", {"x": X, "y": y}, derive="area = a*t", profile=True, level=0.9
    )
    for name, (low, _, high) in theirs.conf_interval(sigmas=[0.9]).items():
        assert_allclose(ours.intervals[name], [low[1], high[1]], rtol=1e-3)
    assert_allclose(ours.derived["area"]["stderr"], theirs.params["area"].stderr, rtol=1e-4)


@pytest.mark.parametrize("unit", [1, 25])
def test_weighted_bands_and_tests_agree_with_statsmodels(unit):
    weights = unit / X
    y = 1 + 2 * X + np.random.default_rng(5).normal(0, 0.3, 30) * np.sqrt(X)
    data, new = (
        {"x": X, "y": y, "w": weights},
        {"x": X + 2, "w": unit / (X + 2)},
    )
    line, bent = (sm.WLS(y, np.vander(X, size, increasing=True), weights).fit() for size in (2, 3))
    found = downslope.compare(
        ["y ~ a + b*x", "y ~ a + b*x + c*x^2"], data, weights="w", nested=True
    )
    fit, larger = found.models[0]["fit"], found.models[1]

    theirs = line.get_prediction(sm.add_constant(new["x"]), weights=new["w"]).summary_frame(0.01)
    assert_allclose(pd.DataFrame(fit.bands(new, level=0.99)).iloc[:, 1:], theirs, rtol=1e-8)
    test = larger["test"]
    assert_allclose([test["statistic"], test["p_value"]], bent.compare_f_test(line)[:2], rtol=1e-8)
    assert_allclose(larger["delta_bic"], bent.bic - line.bic, rtol=1e-8)
    aicc = [
        sm.tools.eval_measures.aicc(each.llf, 30, size) for each, size in [(line, 3), (bent, 4)]
    ]
    assert_allclose(larger["delta_aicc"], aicc[1] - aicc[0], rtol=1e-8)
    assert "<svg" in found.plot()._repr_svg_() and "<svg" in fit.plot()._repr_svg_()
    assert pickle.loads(pickle.dumps(found)).best == found.best == 0


def test_a_fit_is_saved_exported_and_inverted(tmp_path):
    data = {"x": X, "y": decay(X, 3, 4, 1) + np.random.default_rng(6).normal(0, 0.02, 30)}
    fit = downslope.fit("y ~ a*exp(-x/t) + c", data, weights=1 / X, bootstrap=200)
    fit.save(tmp_path / "fit.json")
    fit.export(tmp_path / "rows.csv")
    loaded = downslope.load(tmp_path / "fit.json")
    assert loaded.to_dict() == fit.to_dict()
    assert_allclose(pd.read_csv(tmp_path / "rows.csv")["fitted"], loaded.predict(data))
    inverse = loaded.invert({"y": [2, 5]})
    assert_allclose(loaded.predict({"x": inverse["x"]}), [2, 5])
    assert "outside the data" in inverse.notes[0]
    with pytest.raises(downslope.InputError, match="has no data"):
        loaded.residuals()
    with pytest.raises(downslope.InputError, match="folder does not exist"):
        fit.save(tmp_path / "missing" / "fit.json")


def test_groups_carry_their_analysis():
    y = np.concatenate([2 * X, 3 * X]) + np.random.default_rng(7).normal(0, 0.1, 60)
    y[33] += 9
    data = {"x": np.tile(X, 2), "y": y, "g": np.repeat([7, 9], 30)}
    fits = downslope.fit(
        "y ~ a + b*x", data, by="g", noise="robust", derive=["half = b/2"], profile=True
    )
    frame = fits.to_frame()
    assert fits.outliers == [[], [33]] and list(frame["g"]) == [7, 9]
    assert_allclose(fits.derived["half"]["interval"], fits.intervals["b"] / 2, rtol=1e-6)
    assert_allclose(frame[["b_low", "b_high"]], fits.intervals["b"])
