"""Reads the output of `print<polyguard>`, and prints the size of its largest register tile."""

import re
import sys

UPDATE = r"each \(.* 0\.\.(\d+), .* 0\.\.(\d+) in vectors of (\d+)\) tile = fmuladd"
tiles = [map(int, sizes) for sizes in re.findall(UPDATE, sys.stdin.read())]
vectors, width = max((rows * columns // lanes, lanes) for rows, columns, lanes in tiles)
print(f"{vectors} vectors of {width}")
