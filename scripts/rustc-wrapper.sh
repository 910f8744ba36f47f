#!/bin/sh
# Cargo's RUSTC_WORKSPACE_WRAPPER, for crates.py: it adds flags to the crate under test and not to its dependencies.
IFS='
'
set -f
# shellcheck disable=SC2086 # The flags are split at line ends.
exec "$@" $EXTRA_RUSTC_FLAGS
