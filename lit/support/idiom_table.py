"""Prints a Markdown table of what the pass makes of each kernel of lit/idioms, under its default options."""

import argparse
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import markdown_table
import tools
from checks import Module
from idiom_builds import INPUTS, Build, select
from idioms import exemptions
from scenarios import DEFAULT, build_folder, execute, parse

REMARK = re.compile(
    r"(?P<place>[\w.<>]+:\d+):\d+.*?"
    r"(?P<verb>rescheduled|removed|kept|left) [^`\n]*`(?P<function>\w+)`(?P<rest>[^[\n]*)"
)

IDLE = re.compile("no check to remove|cost next to nothing")


@dataclass
class Row:
    kernel: str
    build: str
    is_checked: bool
    remarks: list[re.Match[str]]
    paths: set[str]
    # How often the ordinary input executed an affine check in an innermost loop.
    checks_left: int

    @property
    def is_freed(self) -> bool:
        return "fast" in self.paths and not self.checks_left

    def cells(self) -> list[str]:
        verbs = {remark["verb"] for remark in self.remarks}
        rewrite = (
            "rescheduled" if "rescheduled" in verbs else "checks removed" if "removed" in verbs else "none"
        )
        path = "yes" if "fast" in self.paths else "no"
        if fallbacks := ", ".join(sorted(self.paths - {"fast"})):
            path = f"{'partly' if 'fast' in self.paths else 'no'} ({fallbacks})"
        left = (f"{self.checks_left:,}" if self.checks_left else "none") if self.is_checked else ""
        return [
            f"`{self.kernel}`",
            self.build,
            "yes" if self.is_checked else "no",
            rewrite,
            path,
            left,
            self.why(),
        ]

    def why(self) -> str:
        """The reasons given for doing less than rescheduling, without loops that need nothing."""
        reasons = [(remark["place"], remark["rest"].partition(": ")[2].strip()) for remark in self.remarks]
        texts = list(dict.fromkeys(f"{place}: {reason}" for place, reason in reasons if reason))
        return "<br>".join([text for text in texts if not IDLE.search(text)] or texts[:1])


def survey(build: Build, output: Path) -> Iterator[Row]:
    plain, folder = (build_folder(output / build.name, options) for options in (None, DEFAULT))
    build.compile(plain, None, ir=True)
    # flang ends each symbol with an underscore.
    has_checks = {
        name.rstrip("_"): value for name, value in Module(plain / "kernels.ll").has_checks().items()
    }
    remarks = list(REMARK.finditer(build.compile(folder, DEFAULT, ir=True)))

    (folder / "counting.ll").write_text(Module(folder / "kernels.ll").instrumented())
    build.replace_code(folder, folder / "counting.ll")
    tools.build("clang", ["-c", "-fPIC", INPUTS / "count.c", "-o", folder / "count.o"])
    program = build.link(folder, folder / "count.o")

    for kernel in sorted(name for name in has_checks if name.startswith("k_")):
        printed = execute(program, kernel)
        own = [remark for remark in remarks if remark["function"].rstrip("_") == kernel]
        paths, count = parse(printed, "k_")[0].paths, int(printed.rpartition("checks=")[2])
        if paths == {"fast"} and kernel in exemptions(build.name):
            print(f"{kernel} in {build.name} no longer needs its exemption", file=sys.stderr)
        yield Row(kernel, build.name, has_checks[kernel], own, paths, count)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", help="default: all")
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    with ThreadPoolExecutor(arguments.jobs) as pool:
        surveys = pool.map(lambda build: list(survey(build, arguments.output)), select(arguments.builds))
        rows = [row for each in surveys for row in each]

    header = ["Kernel", "Build", "Checks in loops", "Rewrite", "Fast path ran", "Affine checks run", "Remark"]
    markdown_table.show(header, (row.cells() for row in rows))
    if checked := [row for row in rows if row.is_checked]:
        freed = sum(row.is_freed for row in checked)
        print(
            f"\n{freed} of {len(checked)} checked builds ({freed / len(checked):.1%}) take a fast path"
            " on ordinary input, and run no affine check in an innermost loop."
        )


if __name__ == "__main__":
    main()
