"""The execution test of one build of lit/idioms."""

import argparse
import sys
import tomllib
from fnmatch import fnmatch
from pathlib import Path

from idiom_builds import BUILDS, INPUTS
from scenarios import EAGER, build_folder, compare


def exemptions(build: str) -> dict[str, str]:
    """Why each of the build's exempt kernels need not take a fast path."""
    groups = tomllib.loads((INPUTS.parent / "exemptions.toml").read_text())["exempt"]
    return {
        kernel: group["reason"]
        for group in groups
        for builds, kernels in group["kernels"].items()
        if fnmatch(build, builds)
        for kernel in kernels
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", choices=BUILDS)
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    arguments = parser.parse_args()
    build = BUILDS[arguments.build]

    def program(options: str | None) -> Path:
        folder = build_folder(arguments.output, options)
        # One build runs the newest CPU's versions, and the other those for the baseline.
        build.compile(folder, f"{options};versions=none" if options == EAGER else options)
        return build.link(folder)

    sys.exit(compare(program, "k_", [f"ok/{kernel}" for kernel in exemptions(build.name)]))


if __name__ == "__main__":
    main()
