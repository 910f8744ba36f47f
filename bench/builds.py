"""Measures the compiler on the benchmark's C kernels: what versions cost, and what planning threads gain."""

import argparse
import resource
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import markdown_table
import tools

KERNELS = Path(__file__).parent / "kernels"
SOURCES = sorted(source for suite in ["classic", "other"] for source in (KERNELS / suite).glob("*.c"))
SOURCES.remove(KERNELS / "classic/blas.c")
# The kernels are static, and nothing here calls them.
FLAGS = ["-O3", "-Dstatic=__attribute__((used)) static"]
# This leaves the loops as the pass meets them in a whole pipeline.
BEFORE_THE_PASS = ["-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-emit-llvm"]
BUILDS = {
    "without the plugin": None,
    "`versions=none`": "versions=none",
    "`versions=v3`": "versions=v3",
    "default": "",
}


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def costs(output: Path) -> Iterator[list[str]]:
    for name, options in BUILDS.items():
        objects, before = [output / f"{source.stem}.o" for source in SOURCES], cpu_seconds()
        for source, target in zip(SOURCES, objects, strict=True):
            tools.build("clang", [*FLAGS, "-c", source, "-o", target], options)
        seconds = cpu_seconds() - before
        totals = subprocess.check_output(["size", "--totals", *objects], text=True).splitlines()[-1]
        yield [name, f"{int(totals.split()[0]) / 1024:.0f} KiB", f"{seconds:.1f} s"]


def link(output: Path, march: str) -> Path:
    parts = [output / f"{source.stem}.bc" for source in SOURCES]
    for source, part in zip(SOURCES, parts, strict=True):
        tools.build("clang", [*FLAGS, *BEFORE_THE_PASS, f"-march={march}", "-c", source, "-o", part])
    module = output / "module.bc"
    subprocess.run(["llvm-link-22", *parts, "-o", module], check=True)
    return module


def planning(output: Path, march: str, runs: int) -> list[str]:
    """The least wall time of a whole run of opt, on one thread and on two."""
    module, least = link(output, march), {1: float("inf"), 2: float("inf")}
    for _ in range(runs):
        for jobs in least:
            start = time.perf_counter()
            tools.build("opt", ["-passes=polyguard", "-disable-output", module], f"jobs={jobs}")
            least[jobs] = min(least[jobs], time.perf_counter() - start)
    results = [output / f"jobs-{jobs}.bc" for jobs in least]
    for jobs, result in zip(least, results, strict=True):
        tools.build("opt", ["-passes=polyguard", module, "-o", result], f"jobs={jobs}")
    if results[0].read_bytes() != results[1].read_bytes():
        sys.exit(f"{results[0]} and {results[1]} differ")
    return [march, f"{least[1]:.2f} s", f"{least[2]:.2f} s", f"{least[1] / least[2]:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    parser.add_argument("--runs", default=10, type=int, help="how often to time opt")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    rows = (planning(arguments.output, march, arguments.runs) for march in ["x86-64", "x86-64-v4"])
    markdown_table.show(["Target", "`jobs=1`", "`jobs=2`", "Gain"], rows)
    print()
    markdown_table.show(["Build for baseline x86-64", "Code", "CPU time"], costs(arguments.output))


if __name__ == "__main__":
    main()
