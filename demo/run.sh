#!/usr/bin/env bash
# Builds a checked gemm with and without the plugin, and compares the two.
set -euo pipefail

usage="usage: $0 PLUGIN OUTPUT-FOLDER"
plugin=$(realpath "${1:?$usage}")
output=${2:?$usage}
source=$(realpath "$(dirname "$0")")
n=701
mkdir -p "$output"
cd "$output"

heading() { printf '\n== %s\n\n' "$*"; }

die() {
  echo "$0: $*" >&2
  exit 1
}

# Runs both builds with $1 elements missing from A, expects exit status $2, and compares their C.
run_both() {
  local build status
  for build in plain polyguard; do
    status=0
    "./$build" "$n" "$1" >"$build.result" 2>"$build.message" || status=$?
    printf '%-10s %s\n' "$build:" "$(<"$build.message")"
    ((status == $2)) || die "the $build build exited with status $status, not $2"
  done
  cmp plain.result polyguard.result || die "the results differ"
}

heading "The source"
sed -n '/^static/,$p' "$source/gemm.c"

heading "The guard, and the nest that runs behind it"
clang-22 -O2 -march=native -fno-vectorize -fno-slp-vectorize -fno-unroll-loops -fno-discard-value-names \
  -S -emit-llvm "$source/gemm.c" -o gemm.ll
opt-22 -load-pass-plugin "$plugin" -passes='print<polyguard>' -disable-output gemm.ll 2>&1

compile=(clang-22 -O3 -march=native "$source/gemm.c" "$source/main.c")
"${compile[@]}" -o plain
"${compile[@]}" -fpass-plugin="$plugin" -o polyguard

heading "n = $n"
run_both 0 0
echo "The results are identical, bit for bit."

heading "n = $n, with A too short"
run_both 1000 1
cmp plain.message polyguard.message || die "the failures differ"
echo "The same check fails, after the same writes to C."
