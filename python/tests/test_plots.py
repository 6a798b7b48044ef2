"""Every result can be drawn."""

from pathlib import Path

import pandas as pd
import pytest

import downslope

DATA = {"t": [0.0, 1.0, 2.0, 3.0], "y": [8.0, 4.1, 1.9, 1.0]}


def test_every_result_has_a_figure() -> None:
    frame = pd.DataFrame(DATA)
    figures = {
        "tangent, slope 2": downslope.diff("x^2", at={"x": 1}).plot(),
        "minimum (1)": downslope.extrema("x^2").plot(x_range=(-1, 1)),
        "Global minimum": downslope.minimize("x^2", bounds={"x": (-1, 2)}, global_=True).plot(),
        "newton: converged": downslope.minimize("sum((y - a*t)^2)", frame).plot(),
        "residual / σ": downslope.fit("y ~ a*exp(-k*t)", frame, sigma=[0.1] * 4).plot(log_y=True),
        "2 groups": downslope.fit("y ~ a*t", frame, by=["A", "A", "B", "B"]).plot(),
    }
    for text, figure in figures.items():
        assert text in figure._repr_svg_() and text in str(figure)


def test_a_race_starts_where_the_run_did() -> None:
    start = {"x": 3.0}
    result = downslope.minimize("x^2", start=start, method="gd", rate=0.25, iterations=1)
    start["x"] = 100.0
    assert "gd 2.25,  sign 7.56" in str(result.plot(methods=["gd", "sign"]))


def test_a_failure_can_be_drawn() -> None:
    with pytest.raises(downslope.NoAnswerError) as raised:
        downslope.minimize("x^2", method="gd", rate=1.1)
    assert "gd: diverged" in str(raised.value.report.plot())


def test_files(tmp_path: Path) -> None:
    fit = downslope.fit("y ~ a*exp(-k*t)", DATA, start={"a": 1, "k": 0})
    fit.plot(tmp_path / "fit.html").save(tmp_path / "fit.png")
    assert (tmp_path / "fit.html").read_text("utf-8").count("data-pause=") == fit.iterations + 1
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(downslope.InputError, match=r"\.svg"):
        fit.plot(tmp_path / "fit.jpg")
