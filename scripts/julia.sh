#!/usr/bin/env bash
# Runs Julia 1.12 with these arguments. If the path has none, it first installs one under the build folder:
# with a conda client if there is one, and else with juliaup, which Cargo can build.
set -euo pipefail

version=1.12
prefix=${CARGO_TARGET_DIR:-$(dirname "$0")/../target}/julia
prefix=$(realpath -m "$prefix")

if [[ $(julia --version 2>/dev/null) == "julia version $version."* ]]; then
  exec julia "$@"
fi

export JULIAUP_DEPOT_PATH=$prefix
if [[ $("$prefix/bin/julia" --version 2>/dev/null) != "julia version $version."* ]]; then
  echo "Installing Julia $version in $prefix" >&2
  if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    "$conda" create --quiet --yes --prefix "$prefix" --channel conda-forge "julia=$version" >&2
  else
    cargo install --quiet --locked --root "$prefix" juliaup
    "$prefix/bin/juliaup" add "$version" >&2
    "$prefix/bin/juliaup" default "$version" >&2
  fi
fi
exec "$prefix/bin/julia" "$@"
