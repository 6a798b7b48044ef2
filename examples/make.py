"""Writes the simulated tables that docs/cases.md and docs/analysis.md use. It needs NumPy."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np


def write(name: str, header: str, rows: Iterable[Iterable[object]]) -> None:
    lines = [header, *(",".join(map(str, row)) for row in rows)]
    (Path(__file__).parent / name).write_text("\n".join(lines) + "\n")


def enzyme(rng: np.random.Generator) -> None:
    rows = [
        (conc, round(top * conc / (0.4 + conc) + rng.normal(0, 4), 1), state)
        for state, top in [("treated", 180), ("untreated", 130)]
        for conc in [0.05, 0.1, 0.2, 0.5, 1, 2] * 2
    ]
    write("enzyme.csv", "conc,rate,state", rows)


def compounds(rng: np.random.Generator) -> None:
    rows = [
        (name, dose, round(5 + 95 / (1 + (half / dose) ** 1.2) + rng.normal(0, 3), 1))
        for name, half in [("alpha", 3), ("beta", 25), ("gamma", 400)]
        for dose in [0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000, 3000] * 2
    ]
    write("compounds.csv", "compound,dose,effect", rows)


def spectrum(rng: np.random.Generator) -> None:
    nm = np.arange(400, 601, 2)
    peaks = 0.9 * np.exp(-(((nm - 478) / 14) ** 2) / 2) + 0.5 * np.exp(
        -(((nm - 519) / 19) ** 2) / 2
    )
    signal = peaks + 0.06 + rng.normal(0, 0.015, nm.size)
    write("spectrum.csv", "nm,signal", zip(nm, signal.round(3), strict=True))


def photons(rng: np.random.Generator) -> None:
    ns = np.arange(0, 40, 0.5)
    write("photons.csv", "ns,counts", zip(ns, rng.poisson(60 * np.exp(-ns / 4) + 0.4), strict=True))


def calibration(rng: np.random.Generator) -> None:
    conc = np.repeat([0, 2, 5, 10, 15, 20, 30, 40], 3)
    absorbance = 0.02 + 0.025 * conc + rng.normal(0, 0.006, conc.size)
    absorbance[[10, 22]] += [0.11, -0.19]
    write("calibration.csv", "conc,absorbance", zip(conc, absorbance.round(3), strict=True))


if __name__ == "__main__":
    for seed, table in enumerate([enzyme, compounds, spectrum, photons, calibration]):
        table(np.random.default_rng(seed))
