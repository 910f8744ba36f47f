"""Finds the checks in optimised IR, without help from the pass, and instruments the affine ones.

A check is a branch in a loop to a block that cannot return. It is affine unless its condition depends on
memory at an address that changes in its innermost loop.
"""

import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

NAME = r'%(?:[-\w.$]+|"[^"]*")'
FUNCTION = re.compile(r'^(?P<head>define [^@\n]*@"?(?P<name>[^("]+).*\n)(?P<body>(?:.*\n)*?)}$', re.MULTILINE)
LABEL = re.compile(r'^([-\w.$]+|"[^"]*"):.*\n', re.MULTILINE)
BRANCH = re.compile(rf"^  (?:br i1|switch \w+) ({NAME})", re.MULTILINE)


def closure(start: Iterable[str], step: Callable[[str], Iterable[str]]) -> set[str]:
    seen, pending = set(), list(start)
    while pending:
        if (item := pending.pop()) not in seen:
            seen.add(item)
            pending += step(item)
    return seen


class Function:
    def __init__(self, body: str, loops: list[set[str]]):
        parts = LABEL.split(body)
        self.blocks = {f"%{name}": text for name, text in zip(parts[1::2], parts[2::2], strict=True)}
        self.loops = loops

    def checks(self) -> set[str]:
        """The blocks that end in a check."""
        successors = {
            block: set(re.findall(rf"(?<!unwind )label ({NAME})", text))
            for block, text in self.blocks.items()
        }
        returns = [block for block, text in self.blocks.items() if re.search("^  ret ", text, re.MULTILINE)]
        live = closure(returns, lambda block: [b for b in self.blocks if block in successors[b]])
        return {block for loop in self.loops for block in loop & live if successors[block] - live}

    def innermost_affine_checks(self) -> Iterator[str]:
        checks = self.checks()
        for loop in self.loops:
            if not any(other < loop for other in self.loops):
                yield from (block for block in loop & checks if self.is_affine(block, loop))

    def is_affine(self, check: str, loop: set[str]) -> bool:
        text = "".join(self.blocks[block] for block in loop)
        definitions = dict(re.findall(rf"^  ({NAME}) = (.*)", text, re.MULTILINE))

        def sources(values: list[str], opcode: str) -> list[str]:
            used = closure(values, lambda value: re.findall(NAME, definitions.get(value, "")))
            return [value for value in used if definitions.get(value, "").startswith(opcode)]

        return not sources(sources(BRANCH.findall(self.blocks[check]), "load "), "phi ")

    def instrumented(self) -> str:
        blocks = dict(self.blocks)
        for block in self.innermost_affine_checks():
            blocks[block] = BRANCH.sub(r"  call void @count_check()\n\g<0>", blocks[block])
        return "".join(f"{block[1:]}:\n{text}" for block, text in blocks.items())


class Module:
    def __init__(self, ir: Path):
        command = ["opt-22", "-S", "-passes=instnamer,print<loops>", str(ir)]
        result = subprocess.run(command, capture_output=True, text=True, check=True)
        self.text = result.stdout
        self.loops: dict[str, list[set[str]]] = {}
        for report in result.stderr.split("Loop info for function '")[1:]:
            name, *lines = report.splitlines()
            self.loops[name.removesuffix("':")] = [set(re.findall(NAME, line)) for line in lines]

    def function(self, match: re.Match[str]) -> Function:
        return Function(match["body"], self.loops[match["name"]])

    def has_checks(self) -> dict[str, bool]:
        """By function."""
        return {match["name"]: bool(self.function(match).checks()) for match in FUNCTION.finditer(self.text)}

    def instrumented(self) -> str:
        """The module, with a call of `count_check` before each affine check of an innermost loop."""
        text = FUNCTION.sub(
            lambda match: match["head"] + self.function(match).instrumented() + "}", self.text
        )
        return text + "declare void @count_check()\n"
