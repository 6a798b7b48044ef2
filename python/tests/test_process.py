"""Threads, signals, forks and the installed command."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pytest

import downslope

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork or SIGINT")
COMMAND = Path(sysconfig.get_path("scripts"), "downslope")


def python(script: str) -> str:
    return subprocess.check_output([sys.executable, "-c", script], text=True, timeout=60).strip()


@posix
def test_another_thread_runs_and_can_interrupt() -> None:
    # The timer needs the GIL to send its signal.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        downslope.minimize("x^2", start={"x": 1}, method="gd", rate=1e-13, iterations=10**10)
    report = vars(caught.value)["report"]
    assert report.status == "interrupted" and report.point["x"] < 1


def test_threads_share_models_and_losses(decay: dict[str, Any]) -> None:
    loss = downslope.objective("sum((y - a*x)^2)", decay)

    def work(k: int) -> tuple[float, float]:
        return downslope.fit("y ~ a*exp(-k*x) + c", decay, fix={"c": k / 200}).rss, loss([k])

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(200))) == list(map(work, range(200)))


@posix
def test_a_forked_child_has_threads_of_its_own() -> None:
    script = """
import multiprocessing, numpy, downslope
x = numpy.linspace(0, 5, 600_000)
def rate(k):
    return downslope.fit("y ~ a*exp(-k*x)", {"x": x, "y": numpy.exp(-k*x)}, start={"a": 1, "k": 1})
rate(1.5)
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(*(round(fit.params["k"], 6) for fit in pool.map(rate, [2, 3])))
"""
    assert python(script) == "2.0 3.0"


def test_no_frame_library_is_imported() -> None:
    script = """
import sys, downslope
downslope.fit("y ~ a*x", {"x": [1, 2], "y": [2, 4], "g": ["a", "b"]}, by="g").groups
print({"pandas", "polars"} & set(sys.modules))
"""
    assert python(script) == "set()"


def test_the_command_s_exit_codes() -> None:
    def run(*arguments: str) -> subprocess.CompletedProcess[str]:
        table = "x,y\n1,2\n2,4\n"
        return subprocess.run(
            [COMMAND, *arguments], input=table, capture_output=True, text=True, check=False
        )

    assert json.loads(run("fit", "y ~ a*x", "-", "--json").stdout)["params"] == {"a": 2}
    assert [run("minimize", text).returncode for text in ("x^2", "x", "x^", "--help")] == [
        0,
        1,
        2,
        0,
    ]


@posix
def test_ctrl_c_gives_the_command_s_best_point() -> None:
    endless = ["--method", "gd", "--rate", "1e-13", "--iterations", "10000000000", "--json"]
    process = subprocess.Popen([COMMAND, "minimize", "x^2", *endless], stdout=subprocess.PIPE)
    time.sleep(2)
    process.send_signal(signal.SIGINT)
    assert json.loads(process.communicate(timeout=30)[0])["status"] == "interrupted"
    assert process.returncode == 1
