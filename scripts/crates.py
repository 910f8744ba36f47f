"""Runs the tests of published crates with the plugin and no thresholds, and counts the rewritten nests.

Only a failure can be a difference, so a crate is built without the plugin only to explain one.
"""

import argparse
import json
import os
import re
import resource
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import markdown_table
from tools import TOOLS


@dataclass(frozen=True)
class Crate:
    name: str
    version: str
    # Cargo's flags for features and test targets.
    selection: str
    # The other development dependencies serve benchmarks and examples, and take minutes to build.
    test_dependencies: str = ""

    def __str__(self) -> str:
        return f"{self.name}-{self.version}"


NUMERIC = [
    Crate("rulinalg", "0.4.2", "--lib"),
    Crate("transpose", "0.2.3", "--test test_transpose"),
    Crate("matrixmultiply", "0.3.10", "--lib --test sgemm", "itertools"),
    Crate("image", "0.25.6", "--lib --no-default-features", "crc32fast glob num-complex quickcheck"),
    Crate(
        "ndarray", "0.16.1", "--lib --test numeric --features approx", "approx defmac itertools quickcheck"
    ),
    Crate("nalgebra", "0.33.3", "--lib"),
]
# A parser, for the cost of the pass where it has nothing to do.
IDLE = Crate("semver", "1.0.28", "--lib")

# Dependencies never meet the plugin, so they are built for the least compile time.
PROFILE = ["--release", "--config", 'profile.release.package."*".opt-level=0']
# With more than one unit, rustc drops the plugin's remarks.
RUSTC_FLAGS = ["-Copt-level=3", "-Ccodegen-units=1", "--cap-lints=allow"]


def fetch(crate: Crate, output: Path) -> Path:
    """A copy of the crate's source that is a workspace of its own."""
    folder = output / str(crate)
    if not folder.exists():
        client = output / "fetch/Cargo.toml"
        client.parent.mkdir(parents=True, exist_ok=True)
        client.write_text(
            '[package]\nname = "fetch"\nedition = "2024"\n[lib]\npath = "none.rs"\n[workspace]\n'
            f'[dependencies]\n{crate.name} = {{ version = "={crate.version}", default-features = false }}\n'
        )
        metadata = subprocess.check_output(
            ["cargo", "metadata", "-q", "--format-version=1"], cwd=client.parent
        )
        (package,) = (each for each in json.loads(metadata)["packages"] if each["name"] == crate.name)
        shutil.copytree(Path(package["manifest_path"]).parent, folder)
        shutil.copy(folder / "Cargo.toml", folder / "Cargo.toml.published")

    def is_needed(table: str) -> bool:
        if dependency := re.match(r"\[.*dev-dependencies\.([\w-]+)\]", table):
            return dependency[1] in crate.test_dependencies.split()
        return not table.startswith("[profile")

    tables = re.split(r"^(?=\[)", (folder / "Cargo.toml.published").read_text(), flags=re.MULTILINE)
    (folder / "Cargo.toml").write_text("".join(filter(is_needed, tables)) + "\n[workspace]\n")
    return folder


def cargo(folder: Path, arguments: list[str], options: str | None, *rustc_flags: str) -> tuple[bool, str]:
    """Rebuilds the crate alone, with the plugin and these options or without it for None."""
    environment = dict(os.environ)
    flags = [*RUSTC_FLAGS, *rustc_flags]
    if options is not None:
        flags += [flag.format(os.environ["POLYGUARD_PLUGIN"]) for flag in TOOLS["rustc"].plugin_flags]
    # Set for every build alike, because some build scripts rerun when it changes.
    environment |= TOOLS["rustc"].plugin_environment | {
        "POLYGUARD_OPTIONS": options or "",
        "CARGO_TARGET_DIR": str(folder.parent / "target"),
        "RUSTC_WORKSPACE_WRAPPER": str(Path(__file__).resolve().with_name("rustc-wrapper.sh")),
        "EXTRA_RUSTC_FLAGS": "\n".join(flags),
    }
    # Cargo sees neither the wrapper's flags nor a new plugin.
    (folder / "src/lib.rs").touch()
    command = ["cargo", *arguments, *PROFILE]
    result = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return result.returncode == 0, result.stdout


def passed_tests(log: str) -> list[str]:
    return re.findall(r"^test (.+) \.\.\. ok$", log, re.MULTILINE)


def rewritten_nests(log: str) -> tuple[int, int]:
    """How many were rescheduled, and how many only lost checks."""
    verbs = re.findall(r"polyguard \(success\): (\w+)", log)
    return verbs.count("rescheduled"), verbs.count("removed")


def internal_errors(log: str) -> list[str]:
    return [line for line in log.splitlines() if "polyguard" in line and "internal error" in line]


def test(crate: Crate, output: Path, faults: list[str]) -> list[str]:
    """Returns the crate's row of the table, and adds to `faults`."""
    folder, arguments = fetch(crate, output), ["test", "--no-fail-fast", *crate.selection.split()]
    succeeded, log = cargo(folder, arguments, "no-threshold")
    (folder / "polyguard.log").write_text(log)
    passed, lost = passed_tests(log), []
    if not succeeded:
        plain = folder / "plain.log"
        heading = f"{crate!r} {subprocess.check_output(['rustc', '--version'], text=True)}"
        # A log without tests is of a failed build, which the next run should try again.
        if not (plain.exists() and plain.read_text().startswith(heading) and passed_tests(plain.read_text())):
            plain.write_text(heading + cargo(folder, arguments, None)[1])
        lost = sorted(set(passed_tests(plain.read_text())) - set(passed))
    if not passed:
        faults.append(f"{crate}: no test passed; see the logs in {folder}")
    elif lost:
        faults.append(f"{crate}: these pass only without the plugin: {', '.join(lost)}")
    errors = internal_errors(log)
    faults += [f"{crate}: {line}" for line in errors]
    return [str(crate), *map(str, [len(passed), len(lost), *rewritten_nests(log), len(errors)])]


def overhead(crate: Crate, output: Path, faults: list[str]) -> list[str]:
    """The pass's own time, under its default options, against the CPU time of the rest of the build."""

    def cpu_seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    folder = fetch(crate, output)
    arguments = ["build", *(word for word in crate.selection.split() if word == "--no-default-features")]
    # The first build also compiles the dependencies, and the timers slow it down.
    succeeded, log = cargo(folder, arguments, "", "-Ztime-llvm-passes")
    # The last two columns are CPU time and wall time.
    timers = re.findall(r"([\d.]+) \( *[\d.]+%\) +[\d.]+ \( *[\d.]+%\) +polyguard$", log, re.MULTILINE)
    if not (succeeded and timers):
        sys.exit(f"{log}{crate} did not build, or the pass did not run")
    faults += [f"{crate}: {line}" for line in internal_errors(log)]
    start = cpu_seconds()
    cargo(folder, arguments, None)
    plain, own = cpu_seconds() - start, sum(map(float, timers))
    return [str(crate), str(sum(rewritten_nests(log))), f"{plain:.2f}", f"{own:.3f}", f"{own / plain:.1%}"]


def main() -> None:
    crates = {crate.name: crate for crate in [*NUMERIC, IDLE]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(crates)}")
    parser.add_argument("--overhead", action="store_true", help="only measure the growth in build time")
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    arguments = parser.parse_args()
    if not crates.keys() >= set(arguments.names):
        parser.error(f"choose from {', '.join(crates)}")
    chosen, output = [crates[name] for name in arguments.names], arguments.output.resolve()

    faults: list[str] = []
    if not arguments.overhead:
        header = ["Crate", "Tests passed", "Tests lost", "Rescheduled", "Only lost checks", "Internal errors"]
        markdown_table.show(header, (test(crate, output, faults) for crate in chosen or NUMERIC))
        print()
    if arguments.overhead or not chosen:
        header = ["Crate", "Nests rewritten", "Plain build, CPU s", "The pass, CPU s", "Growth"]
        markdown_table.show(header, (overhead(crate, output, faults) for crate in chosen or [IDLE]))
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
