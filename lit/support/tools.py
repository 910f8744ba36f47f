"""Runs the plugin's hosts. As a script, `tools.py TOOL ARGUMENT...` runs one with the plugin loaded."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import CompletedProcess


@dataclass(frozen=True)
class Tool:
    command: list[str]
    # These load the plugin at `{}`, and show the missed remarks in which it reports internal errors.
    plugin_flags: list[str]
    plugin_environment: dict[str, str] = field(default_factory=dict)
    plugin_suffix: str = ""


# A remark of clang, flang or rustc, or a line of the source that clang quotes under one.
REMARK = re.compile(r"remark: |polyguard \(\w+\): |^ *\d* \| |^In file included from ")
CLANG_PLUGIN_FLAGS = ["-fpass-plugin={}", "-Rpass-missed=polyguard"]
RUSTC_PLUGIN = ["-Zllvm-plugins={}", "-Cremark=polyguard"], {"RUSTC_BOOTSTRAP": "1"}
TOOLS = {
    "opt_18": Tool(
        [f"{os.environ.get('LLVM_18')}/bin/opt"], ["-load-pass-plugin={}"], plugin_suffix="_llvm18"
    ),
    "opt": Tool(["opt-22"], ["-load-pass-plugin={}", "-pass-remarks-missed=polyguard"]),
    "clang": Tool(["clang-22"], CLANG_PLUGIN_FLAGS),
    "clangxx": Tool(["clang++-22"], CLANG_PLUGIN_FLAGS),
    "clang_19": Tool(["clang-19"], CLANG_PLUGIN_FLAGS),
    "flang": Tool(["flang-22"], CLANG_PLUGIN_FLAGS),
    "rustc": Tool(["rustc", "--edition=2024"], *RUSTC_PLUGIN),
    "rustc_2021": Tool(["rustc", "--edition=2021"], *RUSTC_PLUGIN),
}


def run(tool: Tool, arguments: Sequence[str | Path], options: str | None) -> CompletedProcess[bytes]:
    """Runs with the plugin and these options, or without it for None. A contained error is a failure."""
    flags, environment = [], dict(os.environ)
    if options is not None:
        plugin = Path(os.environ["POLYGUARD_PLUGIN"])
        flags = [
            flag.format(plugin.with_stem(plugin.stem + tool.plugin_suffix)) for flag in tool.plugin_flags
        ]
        environment |= tool.plugin_environment | {"POLYGUARD_OPTIONS": options}
    result = subprocess.run([*tool.command, *flags, *arguments], env=environment, capture_output=True)
    if b"internal error" in result.stderr:
        result.returncode = 1
    return result


def build(tool: str, arguments: Sequence[str | Path], options: str | None = None) -> str:
    """Returns the tool's stderr, or exits with what it said besides ordinary remarks."""
    result = run(TOOLS[tool], arguments, options)
    log = result.stderr.decode(errors="replace")
    if result.returncode:
        faults = [line for line in log.splitlines() if "internal error" in line]
        rest = [line for line in log.splitlines() if line and not REMARK.search(line)]
        sys.exit("\n".join([f"{tool} failed with options {options}", *(faults or rest)]))
    return log


if __name__ == "__main__":
    result = run(TOOLS[sys.argv[1]], sys.argv[2:], os.environ.get("POLYGUARD_OPTIONS", ""))
    for stream, output in [(sys.stderr, result.stderr), (sys.stdout, result.stdout)]:
        stream.buffer.write(output)
        stream.flush()
    if result.returncode < 0:
        # Die as the tool did, so that `not` does not take a crash for an expected error.
        os.abort()
    sys.exit(result.returncode)
