"""Runs the plugin's hosts. As a script, `tools.py TOOL ARGUMENT...` runs one with the plugin loaded."""

import os
import subprocess
import sys
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tool:
    command: list[str]
    # These load the plugin at `{}`, and show the missed remarks in which it reports internal errors.
    plugin_flags: list[str]
    plugin_environment: dict[str, str] = field(default_factory=dict)


CLANG_PLUGIN_FLAGS = ["-fpass-plugin={}", "-Rpass-missed=polyguard"]
TOOLS = {
    "opt": Tool(["opt-22"], ["-load-pass-plugin={}", "-pass-remarks-missed=polyguard"]),
    "clang": Tool(["clang-22"], CLANG_PLUGIN_FLAGS),
    "clangxx": Tool(["clang++-22"], CLANG_PLUGIN_FLAGS),
    "rustc": Tool(
        ["rustc", "--edition=2024"], ["-Zllvm-plugins={}", "-Cremark=polyguard"], {"RUSTC_BOOTSTRAP": "1"}
    ),
}


def run_plain(tool: Tool, arguments: list[str]) -> int:
    return subprocess.run([*tool.command, *arguments]).returncode


def run_with_plugin(tool: Tool, arguments: list[str], options: str | None = None) -> int:
    """Passes the tool's stderr on, then its stdout. An error that the pass contained is a failure."""
    flags = [flag.format(os.environ["POLYGUARD_PLUGIN"]) for flag in tool.plugin_flags]
    environment = os.environ | tool.plugin_environment
    if options is not None:
        environment["POLYGUARD_OPTIONS"] = options
    result = subprocess.run([*tool.command, *flags, *arguments], env=environment, capture_output=True)
    for stream, output in [(sys.stderr, result.stderr), (sys.stdout, result.stdout)]:
        stream.buffer.write(output)
        stream.flush()
    return 1 if b"internal error" in result.stderr else result.returncode


if __name__ == "__main__":
    status = run_with_plugin(TOOLS[sys.argv[1]], sys.argv[2:])
    if status < 0:
        # Die as the tool did, so that `not` does not take a crash for an expected error.
        os.abort()
    sys.exit(status)
