"""Builds a program with and without the plugin, compares their output, and checks which paths ran.

Flags that are not listed here go to clang; rustc gets -march as its target CPU, and each -D as a cfg.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import tools
from scenarios import build_folder, compare

AARCH64_FLAGS = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"]
AARCH64_EMULATOR = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]


@dataclass
class Program:
    sources: list[Path]
    flags: list[str]
    output: Path
    llvm: int
    # Options of the plugin, besides those of each build.
    options: str

    def build(self, options: str | None) -> Path:
        """Builds with the plugin and these options, or without it for None."""
        folder = build_folder(self.output, options)

        def run(tool: str, *arguments: str | Path) -> None:
            tools.build(tool, arguments, options and f"{options};{self.options}")

        common = ["-O3", "-pthread", f"-I{Path(__file__).parent}", *self.flags]
        inputs = []
        for source in self.sources:
            if source.suffix == ".rs":
                inputs.append(folder / f"lib{source.stem}.a")
                run("rustc", "--crate-type=staticlib", *self.rustc_flags(), source, "-o", inputs[-1])
            elif self.llvm == 18:
                # clang 19 stands in for the front and the back end, and optimises nothing.
                common += ["-Xclang", "-disable-llvm-passes", "-Qunused-arguments"]
                plain, optimised = folder / f"{source.stem}.ll", folder / f"{source.stem}.bc"
                tools.build("clang_19", [*common, "-S", "-emit-llvm", source, "-o", plain])
                run("opt_18", "-passes=default<O3>", plain, "-o", optimised)
                inputs.append(optimised)
            else:
                inputs.append(source)
        driver = "clangxx" if any(source.suffix == ".cpp" for source in self.sources) else "clang"
        link: list[str | Path] = ["-Wl,--strip-debug", "-lm", "-o", folder / "program"]
        run(driver if self.llvm == 22 else "clang_19", *common, *inputs, *link)
        return folder / "program"

    def rustc_flags(self) -> Iterator[str]:
        yield "-Copt-level=3"
        for flag in self.flags:
            for clang, rustc in [("-march=", "-Ctarget-cpu="), ("-D", "--cfg=")]:
                if flag.startswith(clang):
                    yield rustc + flag.removeprefix(clang)

    def any_path_patterns(self) -> list[str]:
        texts = (source.read_text() for source in self.sources)
        return [word for text in texts for line in re.findall("ANY-PATH:(.*)", text) for word in line.split()]


def emulation(text: str) -> tuple[list[str], str | None]:
    cpu, version = text.split(":")
    return [] if cpu == "host" else ["qemu-x86_64", "-cpu", f"{cpu},check=off"], version


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("sources", nargs="+", type=Path, help="C, C++, Rust or IR; a Rust file comes last")
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    parser.add_argument("--kernels", default="kernel", help="only guards in symbols with this text count")
    parser.add_argument("--llvm", default=22, type=int, choices=[18, 19, 22], help="the host's version")
    parser.add_argument("--options", default="", help="more options for the plugin")
    parser.add_argument("--aarch64", action="store_true", help="build for AArch64, and run under qemu-user")
    parser.add_argument(
        "--on",
        action="append",
        default=[],
        metavar="CPU:VERSION",
        help="run on this CPU of qemu-user, or on `host`, where that version alone must run",
    )
    arguments, flags = parser.parse_known_args()
    runs = [emulation(text) for text in arguments.on] or [([], None)]
    if arguments.aarch64:
        if "versions=" in arguments.options:
            # Without versions to choose from, this repeats another run of the same test.
            return
        flags = [flag for flag in flags if not flag.startswith("-march=")] + AARCH64_FLAGS
        runs = [(AARCH64_EMULATOR, None)]
    program = Program(arguments.sources, flags, arguments.output, arguments.llvm, arguments.options)
    sys.exit(compare(program.build, arguments.kernels, program.any_path_patterns(), runs))


if __name__ == "__main__":
    main()
