#!/usr/bin/env python3
"""Print the time and memory that each command takes, from the command line, C and Python.

Each model has a calibration.npy beside it. A cell gives wall seconds, CPU seconds with those of
child processes, and the peak MB of the largest process, from the run with the least CPU time.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

BENCH = Path(__file__).resolve().parent
INTERFACES = ["command line", "C", "Python"]
MANY = 8

# In a process of its own, since a child's peak memory starts from that of its parent.
TAKE_SAMPLES = """
import sys, numpy
source, count, path = sys.argv[1:]
numpy.save(path, numpy.load(source).take(range(int(count)), axis=0, mode="wrap"))
"""


class Case(NamedTuple):
    command: str
    path: Path
    options: dict[str, object]


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.wall:.2f} / {self.cpu:.2f} / {self.megabytes:.0f}"


def cost_of(words: list[object]) -> Cost:
    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        child = subprocess.Popen(list(map(str, words)), stdout=subprocess.DEVNULL, stderr=errors)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{shlex.join(map(str, words))}\n{errors.read()}")
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def cases_of(model: Path, scratch: Path, settings: dict[str, object]) -> dict[str, Case]:
    calibration, folder = model.with_name("calibration.npy"), scratch / "out"
    data = {count: scratch / f"x{count}.npy" for count in (1, MANY)}
    for count, path in data.items():
        cost_of([sys.executable, "-c", TAKE_SAMPLES, calibration, count, path])
    settings = {"target": "cortex-m55", "calibrate": calibration, "output": folder, **settings}
    cases = {"compile": Case("compile", model, settings), "inspect": Case("inspect", model, {})}
    for place in ("host", "qemu"):
        for count, path in data.items():
            options: dict[str, object] = {"on": place, "input": path, "output": scratch / "y.npy"}
            cases[f"run on {place}, {count}"] = Case("run", folder, options)
    for count, path in data.items():
        cases[f"verify, {count}"] = Case("verify", folder, {"data": path})
    return {**cases, "profile": Case("profile", folder, {})}


def launchers(build: Path, scratch: Path) -> dict[str, list[object]]:
    caller = scratch / "call_library"
    link = [f"-L{build}", f"-Wl,-rpath,{build}", "-lwick"]
    cost_of(["cc", BENCH / "call_library.c", "-I", BENCH.parent / "include", "-o", caller, *link])
    os.environ["PYTHONPATH"] = str(BENCH.parent / "python")
    os.environ["WICK_LIBRARY"] = str(build / "libwick.so")
    return {
        "command line": [build / "wick"],
        "C": [caller],
        "Python": [sys.executable, BENCH / "call_package.py"],
    }


def words_of(case: Case, interface: str) -> list[object]:
    words: list[object] = [case.command, case.path]
    for name, value in case.options.items():
        words += [f"--{name}" if interface == "command line" else name, value]
    return words


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, nargs="+")
    parser.add_argument("--build", type=Path, default=BENCH.parent / "build")
    parser.add_argument("--through", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument("--only", nargs="+", default=[""], help="after compile, such as 'run on h'")
    parser.add_argument("--set", nargs="+", default=[], help="options of compile, such as ram=64K")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    settings = dict(setting.split("=", 1) for setting in arguments.set)

    print("| model | command, samples |", *(f"{way} |" for way in arguments.through))
    print("|---|---|" + "--:|" * len(arguments.through))
    with tempfile.TemporaryDirectory() as scratch:
        starts = launchers(arguments.build.resolve(), Path(scratch))
        for model in arguments.models:
            for name, case in cases_of(model, Path(scratch), settings).items():
                if not name.startswith(("compile", *arguments.only)):
                    continue
                lines = [starts[way] + words_of(case, way) for way in arguments.through]
                costs = [min(map(cost_of, [line] * arguments.repeats)) for line in lines]
                print(f"| {model.parent.name} | {name} |", *(f"{c} |" for c in costs), flush=True)


if __name__ == "__main__":
    main()
