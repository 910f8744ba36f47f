#!/usr/bin/env bash
# Regenerates the .ll file of each C source, in about the state in which the pass meets it: optimised, but
# not yet vectorised or unrolled. The .ll files beside the Julia sources are written directly.
set -euo pipefail
cd "$(dirname "$0")"

for source in *.c; do
  {
    echo "; Generated from $source by regenerate.sh."
    clang-22 --target=x86_64-pc-linux-gnu -march=x86-64-v3 -O2 -fno-vectorize -fno-slp-vectorize \
      -fno-unroll-loops -fno-discard-value-names -fno-ident -S -emit-llvm "$source" -o -
  } >"${source%.c}.ll"
done
