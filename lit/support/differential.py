"""Builds a program with and without the plugin, compares their output, and checks which paths ran.

The program prints one line for each scenario (harness.h). lit/README.md says what each name promises.
Flags that are not listed here go to clang; rustc gets -march as its target CPU, and each -D as a cfg.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from tools import TOOLS, run_plain, run_with_plugin

DEFAULT = "trace"
EAGER = "trace;no-threshold;small-tiles"
DECISION = re.compile(r"polyguard: (?P<function>.+) nest \d+: (?:fast|fallback \((?P<kind>\w+)\))")
# Only stops a program that a miscompilation has sent into an endless loop.
TIMEOUT_SECONDS = 300


@dataclass
class Scenario:
    line: str
    # What the kernels' guards decided: "fast", or the kind of each fallback.
    paths: set[str]

    @property
    def name(self) -> str:
        return self.line.split()[0]

    @property
    def category(self) -> str:
        return self.name.split("/")[0]


@dataclass
class Program:
    sources: list[Path]
    flags: list[str]
    kernels: str
    output: Path

    def build(self, options: str | None) -> Path:
        """Builds with the plugin and these options, or without it for None."""
        folder = self.output / (options or "plain").replace(";", "+")
        folder.mkdir(parents=True, exist_ok=True)

        def run(tool: str, *arguments: str | Path) -> None:
            host, words = TOOLS[tool], list(map(str, arguments))
            if run_plain(host, words) if options is None else run_with_plugin(host, words, options):
                sys.exit(f"{tool} failed with options {options}")

        inputs = []
        for source in self.sources:
            if source.suffix == ".rs":
                inputs.append(folder / f"lib{source.stem}.a")
                run("rustc", "--crate-type=staticlib", *self.rustc_flags(), source, "-o", inputs[-1])
            else:
                inputs.append(source)
        driver = "clangxx" if any(source.suffix == ".cpp" for source in self.sources) else "clang"
        common = ["-O3", "-pthread", "-Wl,--strip-debug", f"-I{Path(__file__).parent}"]
        run(driver, *common, *self.flags, *inputs, "-lm", "-o", folder / "program")
        return folder / "program"

    def rustc_flags(self) -> Iterator[str]:
        yield "-Copt-level=3"
        for flag in self.flags:
            for clang, rustc in [("-march=", "-Ctarget-cpu="), ("-D", "--cfg=")]:
                if flag.startswith(clang):
                    yield rustc + flag.removeprefix(clang)

    def run(self, options: str | None) -> list[Scenario]:
        # With both streams in one pipe, each scenario's line follows the decisions made during it.
        program = self.build(options)
        result = subprocess.run(
            [program], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=TIMEOUT_SECONDS
        )
        if result.returncode:
            sys.exit(f"{result.stdout}{program} ended with status {result.returncode}")
        scenarios = []
        paths: set[str] = set()
        for line in result.stdout.splitlines():
            if not (decision := DECISION.fullmatch(line)):
                scenarios.append(Scenario(line, paths))
                paths = set()
            elif self.kernels in decision["function"]:
                paths.add(decision["kind"] or "fast")
        return scenarios

    def any_path_patterns(self) -> list[str]:
        texts = (source.read_text() for source in self.sources)
        return [word for text in texts for line in re.findall("ANY-PATH:(.*)", text) for word in line.split()]


def test_errors(scenarios: list[Scenario], any_path: list[str]) -> Iterator[str]:
    """Finds mistakes in the test itself, from its run without the plugin."""
    if not scenarios:
        yield "the program ran no scenario"
    for scenario in scenarios:
        if scenario.category not in ("ok", "small", "empty", "trap", "fail"):
            yield f"unknown category: {scenario.line}"
        elif ("oob#" in scenario.line) != (scenario.category == "fail"):
            yield f"a check must fail in fail/ scenarios and in no others: {scenario.line}"
    for pattern in any_path:
        if not any(fnmatch(scenario.name, pattern) for scenario in scenarios):
            yield f"ANY-PATH names no scenario: {pattern}"


def unmet_expectation(scenario: Scenario, options: str) -> str | None:
    """The path that the scenario's name promises, if it took another."""
    paths, category = scenario.paths, scenario.category
    if kind := scenario.name.partition(":")[2]:
        # Small tiles may fit on the stack, and then there is no allocation to fail.
        excused = kind == "scratch" and options == EAGER
        return None if excused or kind in paths else f"fallback ({kind})"
    if category == "ok" or (category == "small" and options == EAGER):
        return None if paths == {"fast"} else "the fast path"
    if category == "small":
        return None if paths and paths <= {"fast", "work"} else "the fast path or fallback (work)"
    if category == "empty":
        return None if paths <= {"work"} else "no guard or fallback (work)"
    return None


def plugin_errors(program: Program, options: str, expected: list[Scenario]) -> Iterator[str]:
    scenarios, any_path = program.run(options), program.any_path_patterns()
    if len(scenarios) != len(expected):
        yield f"{len(scenarios)} lines of output, not {len(expected)}"
    for scenario, plain in zip(scenarios, expected, strict=False):
        if scenario.line != plain.line:
            yield f"wrong result\n  plain:     {plain.line}\n  polyguard: {scenario.line}"
        elif any(fnmatch(scenario.name, pattern) for pattern in any_path):
            continue
        elif wanted := unmet_expectation(scenario, options):
            yield f"wrong path: {scenario.name} wants {wanted}, took {sorted(scenario.paths) or 'no guard'}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("sources", nargs="+", type=Path, help="C, C++, Rust or IR; a Rust file comes last")
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    parser.add_argument("--kernels", default="kernel", help="only guards in symbols with this text count")
    arguments, flags = parser.parse_known_args()
    program = Program(arguments.sources, flags, arguments.kernels, arguments.output)

    expected = program.run(None)
    errors = list(test_errors(expected, program.any_path_patterns()))
    for options in DEFAULT, EAGER:
        errors += [f"[{options}] {error}" for error in plugin_errors(program, options, expected)]
    sys.exit("\n".join(errors) or None)


if __name__ == "__main__":
    main()
