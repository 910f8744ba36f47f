"""Times each gemm of lit/idioms with the plugin, beside a flat gemm of the same arithmetic."""

import argparse
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import markdown_table
from idiom_builds import BUILDS, Build, select
from scenarios import build_folder, execute

RUST = [
    *(
        "k_flat_gemm",
        "k_flat_gemm_sum",
        "k_flat_gemm_alloc",
        "k_flat_gemm_zero",
        "k_iter_gemm",
        "k_iter_rowslice",
    ),
    *("k_vv_gemm", "k_mat_gemm", "k_fixed_gemm", "k_fixed_gemm_n", "k_fixed_flat", "k_inlined"),
]
CPP = ["k_gemm", "k_gemm_dtor", "k_vv_gemm"]
C = ["k_flat_gemm", "k_struct_gemm", "k_vla_gemm"]
SPELLINGS = {
    "rust": RUST,
    "rust-overflow": RUST,
    "rust-crates": ["k_nd_gemm", "k_na_gemm"],
    "cpp-at": [*CPP, "k_throw_gemm"],
    "cpp-at-libcxx": [*CPP, "k_throw_gemm"],
    "cpp-hardened": [*CPP, "k_mdspan_gemm"],
    "cpp-assertions": CPP,
    "c-assert": C,
    "c-bounds": C,
    "c-overflow": C,
    "fortran": ["k_gemm", "k_gemm_explicit"],
}
# These ignore the size, so their times are scaled to it.
FIXED_SIZES = {"k_fixed_gemm": 512, "k_fixed_flat": 512}
# The only spelling over `float` is compared with the flat C gemm over `float`.
C_FLOAT = Build("c-float", "c/kernels.c", ("-DFLAT_FLOAT",))


def baseline(build: Build, kernel: str) -> Build:
    """The build whose k_flat_gemm has the same arithmetic: Rust never fuses, and the others do."""
    if build.kernels.suffix == ".rs":
        return BUILDS["rust"]
    return C_FLOAT if kernel == "k_vla_gemm" else BUILDS["c-assert"]


@cache
def program(build: Build, output: Path, cpu: str) -> Path:
    folder = build_folder(output / build.name, "")
    build.compile(folder, "", cpu)
    return build.link(folder)


def rows(arguments: argparse.Namespace) -> Iterator[list[str]]:
    def milliseconds(build: Build, kernel: str) -> float:
        size: int = arguments.size
        printed = execute(program(build, arguments.output, arguments.march), kernel, str(size))
        if "oob#" in printed:
            sys.exit(f"{kernel} in {build.name} fails at size {size}:\n{printed}")
        return float(printed.rpartition("seconds=")[2]) * 1e3 * (size / FIXED_SIZES.get(kernel, size)) ** 3

    for build in select(arguments.builds):
        for kernel in SPELLINGS[build.name]:
            if arguments.kernels and kernel not in arguments.kernels.split(","):
                continue
            base = baseline(build, kernel)
            # In turn, so that both see the same load.
            runs = [
                (milliseconds(build, kernel), milliseconds(base, "k_flat_gemm"))
                for _ in range(arguments.runs)
            ]
            own, flat = map(min, zip(*runs, strict=True))
            yield [f"`{kernel}`", build.name, f"{own:.2f}", base.name, f"{flat:.2f}", f"{own / flat:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="*", help="default: all")
    parser.add_argument("-k", "--kernels", help="a comma-separated list; default: all")
    parser.add_argument("--size", type=int, default=500)
    parser.add_argument("--runs", type=int, default=30, help="the least of this many times counts")
    parser.add_argument("--march", default="native")
    parser.add_argument("--output", required=True, type=Path, help="the folder to build in")
    arguments = parser.parse_args()
    known = {kernel for kernels in SPELLINGS.values() for kernel in kernels}
    if arguments.kernels and not known.issuperset(arguments.kernels.split(",")):
        parser.error(f"choose kernels from {', '.join(sorted(known))}")
    print(f"One thread, -march={arguments.march}, n = {arguments.size}.\n")
    markdown_table.show(["Kernel", "Build", "ms", "Flat gemm", "ms", "Ratio"], rows(arguments))


if __name__ == "__main__":
    main()
