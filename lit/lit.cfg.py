"""The lit suite. README.md describes its substitutions and conventions."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import lit.formats

suite = Path(__file__).resolve().parent
support = suite / "support"
target = suite.parent / "target"
sys.path.insert(0, str(support))
os.environ["LLVM_18"] = str(Path(lit_config.params.get("llvm18", target / "llvm-18")).resolve())

import tools

plugin = Path(lit_config.params.get("plugin", target / "release/libpolyguard.so")).resolve()
if not plugin.exists():
    lit_config.fatal(f"{plugin} does not exist: run `make build`")

config.name = "polyguard"
config.test_format = lit.formats.ShTest()
config.suffixes = [".c", ".cpp", ".ll", ".rs", ".test"]
config.excludes = ["Inputs", "support"]
config.test_source_root = str(suite)
config.test_exec_root = str(Path(lit_config.params.get("output", target / "lit")).resolve())

# FileCheck, not, count and split-file go by their unversioned names.
llvm_bin = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()
config.environment["PATH"] = os.pathsep.join([llvm_bin, config.environment["PATH"]])
config.environment["POLYGUARD_PLUGIN"] = str(plugin)
config.environment["IDIOM_CRATES"] = str(Path(config.test_exec_root).parent / "idiom-crates")
for name in ["LLVM_18", "HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"]:
    if name in os.environ:
        config.environment[name] = os.environ[name]


def script(name, *arguments):
    return shlex.join([sys.executable, str(support / name), *arguments])


architecture = ["--aarch64"] if lit_config.params.get("aarch64") else []
for name, tool in tools.TOOLS.items():
    config.substitutions.append((rf"%{name}\b", script("tools.py", name)))
    config.substitutions.append((rf"%plain_{name}\b", shlex.join(tool.command)))
config.substitutions += [
    ("%differential", script("differential.py", "--output", "%t", *architecture)),
    ("%idioms", script("idioms.py", "--output", "%t")),
    ("%plugin", shlex.quote(str(plugin))),
    ("%llvm18_plugin", shlex.quote(str(plugin.with_name("libpolyguard_llvm18.so")))),
    ("%test_ir", shlex.quote(str(suite.parent / "test-ir"))),
]

# The x86-64 levels whose code this machine can run.
macros = subprocess.check_output(
    [*tools.TOOLS["clang"].command, "-march=native", "-dM", "-E", "-xc", os.devnull], text=True
).split()
for level, needs in {
    "x86-64": ["x86_64"],
    "x86-64-v3": ["AVX2", "BMI2", "FMA"],
    "x86-64-v4": ["AVX512BW", "AVX512CD", "AVX512DQ", "AVX512VL"],
}.items():
    if all(f"__{need}__" in macros for need in needs):
        config.available_features.add(level)
