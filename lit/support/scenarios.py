"""Reads the scenarios that a test program prints, and compares builds with and without the plugin.

The program prints one line for each scenario (harness.h). lit/README.md says what each name promises.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

DEFAULT = "trace"
EAGER = "trace;no-threshold;small-tiles"
DECISION = re.compile(
    r"polyguard: (?P<function>.+) nest \d+: (?:fast(?: \((?P<cpu>.+)\))?|fallback \((?P<kind>\w+)\))"
)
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


def execute(program: Path, *arguments: str, emulator: Sequence[str] = ()) -> str:
    # With both streams in one pipe, each scenario's line follows the decisions made during it.
    result = subprocess.run(
        [*emulator, program, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=TIMEOUT_SECONDS,
    )
    if result.returncode:
        last_lines = result.stdout.splitlines()[-5:]
        sys.exit("\n".join([*last_lines, f"{program} ended with status {result.returncode}"]))
    return result.stdout


def parse(output: str, kernels: str) -> list[Scenario]:
    """Counts the guards of functions whose symbol contains `kernels`. Messages join their scenario's line."""
    scenarios = []
    paths: set[str] = set()
    messages: list[str] = []
    for line in output.splitlines():
        if decision := DECISION.fullmatch(line):
            if kernels in decision["function"]:
                paths.add(decision["kind"] or "fast")
        elif " mem=" in line:
            scenarios.append(Scenario(" ".join([line, *messages]), paths))
            paths, messages = set(), []
        else:
            messages.append(line)
    return scenarios + [Scenario(line, paths) for line in messages if line]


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


def plugin_errors(
    scenarios: list[Scenario], expected: list[Scenario], options: str, any_path: list[str]
) -> Iterator[str]:
    if len(scenarios) != len(expected):
        yield f"{len(scenarios)} lines of output, not {len(expected)}"
    for scenario, plain in zip(scenarios, expected, strict=False):
        if scenario.line != plain.line:
            yield f"wrong result\n  plain:     {plain.line}\n  polyguard: {scenario.line}"
        elif any(fnmatch(scenario.name, pattern) for pattern in any_path):
            continue
        elif wanted := unmet_expectation(scenario, options):
            yield f"wrong path: {scenario.name} wants {wanted}, took {sorted(scenario.paths) or 'no guard'}"


def versions_run(output: str) -> set[str]:
    """The CPUs whose versions of the fast paths ran. The function's own target is `own`."""
    return {match["cpu"] or "own" for match in DECISION.finditer(output) if not match["kind"]}


def compare(
    build: Callable[[str | None], Path],
    kernels: str,
    any_path: list[str],
    runs: Sequence[tuple[list[str], str | None]] = (([], None),),
) -> str | None:
    """What is wrong, if anything. `build` takes the plugin's options, or None for no plugin.

    Each of `runs` is an emulator's command, if any, and the only version that may run there, if that matters.
    """
    expected = parse(execute(build(None), emulator=runs[0][0]), kernels)
    errors = list(test_errors(expected, any_path))
    for options in DEFAULT, EAGER:
        program = build(options)
        for emulator, version in runs:
            output = execute(program, emulator=emulator)
            found = list(plugin_errors(parse(output, kernels), expected, options, any_path))
            if version and versions_run(output) != {version}:
                found.append(f"wrong versions: wants {version}, ran {sorted(versions_run(output))}")
            errors += [f"[{' '.join([options, *emulator])}] {error}" for error in found]
    return "\n".join(errors) or None


def build_folder(output: Path, options: str | None) -> Path:
    folder = output / ("plain" if options is None else options.replace(";", "+") or "default")
    folder.mkdir(parents=True, exist_ok=True)
    return folder
