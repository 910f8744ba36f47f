"""`sizes.py KIND COUNT` prints a C function that has COUNT of something that the pass limits."""

import sys

kind, count = sys.argv[1], int(sys.argv[2])
each = range(count)
ROWS, COLUMNS = "for (long i = 0; i < n; i++)", "for (long j = 0; j < n; j++)"
body = {
    "depth": "".join(f"for (long i{k} = 0; i{k} < n; i{k}++)\n" for k in each) + "*out = 0;",
    "loops": ROWS + "{" + f"{COLUMNS} *out = j;\n" * (count - 1) + "}",
    "instructions": ROWS + "{" + "*out = i;\n" * count + "}",
    "statements": ROWS
    + COLUMNS
    + "{"
    + "".join(f"a[(j * n + i) * 256 + {2 * k}] = j;\n" for k in each)
    + "}",
    "parameters": "".join(f"long p{k} = *out;\n" for k in each)
    + ROWS
    + "{"
    + "".join(f"if (i >= p{k}) fail({k}); *out = i;\n" for k in each)
    + "}",
    "cases": ROWS + COLUMNS + "{" + "".join(f"if (j == {3 * k}) continue; *out = j;\n" for k in each) + "}",
}[kind]
print(f"_Noreturn void fail(int);\nvoid f(long n, long *a, volatile long *out) {{\n{body}\n}}")
