"""The builds of lit/idioms. Only the kernels meet the plugin; their drivers are compiled without it."""

import json
import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tools

SUPPORT = Path(__file__).resolve().parent
INPUTS = SUPPORT.parent / "idioms/Inputs"


@dataclass(frozen=True)
class Build:
    """One folder of kernels under one set of flags, for clang or flang."""

    name: str
    source: str
    flags: tuple[str, ...] = ()

    @property
    def kernels(self) -> Path:
        return INPUTS / self.source

    @property
    def compiler(self) -> str:
        return {".c": "clang", ".cpp": "clangxx", ".f90": "flang"}[self.kernels.suffix]

    def compile(self, folder: Path, options: str | None, cpu: str | None = None, ir: bool = False) -> str:
        """Compiles the kernels into `folder`, and returns the remarks. `ir` asks for kernels.ll."""
        output = ["-S", "-emit-llvm"] if ir else ["-c"]
        flags = ["-O3", "-fPIC", "-Rpass=polyguard", *self.flags, *([f"-march={cpu}"] if cpu else [])]
        target = folder / ("kernels.ll" if ir else "kernels.o")
        return tools.build(self.compiler, [*flags, *output, self.kernels, "-o", target], options)

    def replace_code(self, folder: Path, ir: Path) -> None:
        """Makes the next `link` use this IR for the kernels."""
        tools.build("clang", ["-c", "-fPIC", ir, "-o", folder / "kernels.o"])

    def link(self, folder: Path, *extra: Path) -> Path:
        is_cpp = self.compiler == "clangxx"
        linker, flags = ("clangxx" if is_cpp else "clang"), self.flags
        source = self.kernels.with_name("driver.cpp" if is_cpp else "driver.c")
        driver = compile_once(linker, source, flags, folder.parent / "driver.o")
        # A machine's shared libc++ may be older than these headers.
        libraries = ["-static-libstdc++", "-lc++abi"] if "-stdlib=libc++" in flags else []
        objects = [folder / "kernels.o", driver, *extra]
        tools.build(linker, [*flags, *objects, *libraries, "-pthread", "-o", folder / "program"])
        return folder / "program"


class RustBuild(Build):
    def dependencies(self) -> list[str]:
        manifest = self.kernels.with_name("Cargo.toml")
        return cargo_dependencies(manifest) if manifest.exists() else []

    def compile(self, folder: Path, options: str | None, cpu: str | None = None, ir: bool = False) -> str:
        # With more than one unit, rustc drops the plugin's remarks.
        flags = ["-Copt-level=3", "-Ccodegen-units=1", "-Cdebuginfo=line-tables-only", *self.flags]
        flags += [f"-Ctarget-cpu={cpu}"] if cpu else []
        flags += ["--emit=link,llvm-ir"] if ir else []
        arguments = ["--crate-type=rlib", *flags, *self.dependencies(), f"--out-dir={folder}"]
        return tools.build("rustc_2021", [*arguments, self.kernels], options)

    def replace_code(self, folder: Path, ir: Path) -> None:
        super().replace_code(folder, ir)
        library = folder / "libkernels.rlib"
        members = subprocess.check_output(["llvm-ar-22", "t", library], text=True).split()
        (member,) = (name for name in members if name.endswith(".o"))
        subprocess.run(
            ["llvm-ar-22", "r", library, (folder / "kernels.o").rename(folder / member)], check=True
        )

    def link(self, folder: Path, *extra: Path) -> Path:
        flags = [*self.flags, *self.dependencies(), f"--extern=kernels={folder}/libkernels.rlib"]
        flags += ["-Cstrip=debuginfo", *(f"-Clink-arg={path}" for path in extra)]
        tools.build("rustc", [*flags, self.kernels.with_name("driver.rs"), "-o", folder / "program"])
        return folder / "program"


@cache
def compile_once(compiler: str, source: Path, flags: tuple[str, ...], output: Path) -> Path:
    tools.build(compiler, ["-c", "-fPIC", f"-I{SUPPORT}", *flags, source, "-o", output])
    return output


@cache
def cargo_dependencies(manifest: Path) -> list[str]:
    """Has Cargo build the locked dependencies, and returns the flags with which rustc finds them."""
    command = [
        "cargo",
        "build",
        "--release",
        "--locked",
        "--quiet",
        "--message-format=json-render-diagnostics",
    ]
    command += [f"--manifest-path={manifest}", f"--target-dir={os.environ['IDIOM_CRATES']}"]
    flags = []
    for message in map(json.loads, subprocess.check_output(command, text=True).splitlines()):
        if message["reason"] == "compiler-artifact" and message["target"]["name"] in ("nalgebra", "ndarray"):
            library = Path(message["filenames"][0])
            flags += [f"--extern={message['target']['name']}={library}", f"-Ldependency={library.parent}"]
    return flags


def cpp(name: str, *flags: str) -> Build:
    return Build(name, "cpp/kernels.cpp", ("-std=c++23", *flags))


def c_traps(name: str, checks: str, *flags: str) -> Build:
    return Build(name, "c/kernels.c", ("-DNDEBUG", f"-fsanitize={checks}", "-fsanitize-trap=all", *flags))


BUILDS = {
    build.name: build
    for build in [
        RustBuild("rust", "rust/kernels.rs"),
        RustBuild("rust-overflow", "rust/kernels.rs", ("-Coverflow-checks=on", "--cfg=traps_overflow")),
        RustBuild("rust-crates", "crates/kernels.rs"),
        cpp("cpp-at", "-DAT"),
        cpp("cpp-at-libcxx", "-DAT", "-stdlib=libc++"),
        cpp("cpp-hardened", "-stdlib=libc++", "-D_LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_FAST"),
        cpp("cpp-assertions", "-D_GLIBCXX_ASSERTIONS"),
        Build("c-assert", "c/kernels.c"),
        c_traps("c-bounds", "array-bounds"),
        c_traps("c-overflow", "array-bounds,signed-integer-overflow", "-DTRAPS_OVERFLOW"),
        Build("fortran", "fortran/kernels.f90"),
    ]
}


def select(names: list[str]) -> list[Build]:
    """The builds with these names, or all of them for none."""
    if unknown := [name for name in names if name not in BUILDS]:
        raise SystemExit(f"no build `{unknown[0]}`; choose from {', '.join(BUILDS)}")
    return [BUILDS[name] for name in names or BUILDS]
