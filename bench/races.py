"""Times downslope beside its peers, after checking every answer.

    pip install . -r bench/requirements.txt     # and: apt-get install g++ libceres-dev
    python bench/races.py [CONTEST ...] [--cases FILE] [--alone]

A ratio is the time of the fastest peer with a right answer over downslope's. Run nothing else
meanwhile. The exit code is 1 if downslope gives a wrong answer.
"""

import argparse
import importlib
import statistics
import sys
import time
from pathlib import Path

from contests import Call, Race

CONTESTS = ["descent", "lbfgs", "classics", "wide", "symbolic", "network", "lab"]


def median_seconds(call: Call) -> float:
    time.sleep(0.1)  # lets the last entrant's threads stop spinning
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.2:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return statistics.median(times)


def run(race: Race, alone: bool) -> bool:
    """Prints the race's line, and says whether downslope was right."""
    calls = {"downslope": race.ours} | {
        name: build() for name, build in race.peers.items() if not alone
    }
    faults = {name: race.fault(call()) for name, call in calls.items()}
    seconds = {name: median_seconds(call) for name, call in calls.items()}
    cells = [
        f"{name} {seconds[name] * 1e3:.3g} ms" + (f" ({fault})" if fault else "")
        for name, fault in faults.items()
    ]
    ours = seconds.pop("downslope")
    # If no peer is right, the fastest of them is still worth beating.
    rivals = [seconds[name] for name in seconds if not faults[name]] or list(seconds.values())
    if rivals and not faults["downslope"]:
        cells.append(f"{min(rivals) / ours:.2f}x")
    print(f"{race.name:34}", " | ".join(cells), flush=True)
    return not faults["downslope"]


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("contests", nargs="*", metavar="CONTEST", help=", ".join(CONTESTS))
    parser.add_argument("--cases", type=Path, help="the problems for classics, as JSON")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    arguments = parser.parse_args()
    chosen = arguments.contests or [
        name for name in CONTESTS if name != "classics" or arguments.cases
    ]
    if not set(chosen) <= set(CONTESTS) or "classics" in chosen and not arguments.cases:
        parser.error(f"choose from {', '.join(CONTESTS)}; classics needs --cases")
    right = True
    for name in chosen:
        contest = importlib.import_module(f"contests.{name}")
        for race in contest.races(arguments.cases) if name == "classics" else contest.races():
            right &= run(race, arguments.alone)
    return int(not right)


if __name__ == "__main__":
    sys.exit(main())
