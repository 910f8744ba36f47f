#!/usr/bin/env bash
# Installs whatever one make target needs and this machine lacks. Without apt, it names what is missing.
set -euo pipefail

# Each entry is a Debian package, then the command or file that shows it is there.
needs=(
  gcc:gcc g++:g++ binutils:objcopy libc6-dev:/usr/include/stdio.h
  autoconf:autoconf automake:automake libtool:libtoolize
  llvm-22:opt-22 llvm-22-dev:/usr/lib/llvm-22/include/llvm/Plugins/PassPlugin.h clang-22:clang-22
)
idioms=(
  python3:python3 flang-22:flang-22
  libc++-22-dev:/usr/lib/llvm-22/lib/libc++.a libc++abi-22-dev:/usr/lib/llvm-22/lib/libc++abi.a
)
components=()
case ${1-} in
  build | demo) ;;
  package) needs+=(dpkg-dev:dpkg-shlibdeps) ;;
  bench) needs+=("libopenblas-dev:/usr/include/$(uname -m)-linux-gnu/openblas_config.h") ;;
  crates) needs+=(python3:python3) ;;
  idioms) needs+=("${idioms[@]}") ;;
  test)
    needs+=(
      llvm-22-tools:lit-22 clang-format-22:clang-format-22 clang-tidy-22:clang-tidy-22
      llvm-19:opt-19 llvm-19-dev:/usr/lib/llvm-19/include/llvm/Passes/PassPlugin.h clang-19:clang-19
      lld-22:ld.lld-22 lld-19:ld.lld-19 cmake:cmake graphviz:dot
      qemu-user:qemu-aarch64 libstdc++-12-dev-arm64-cross:/usr/lib/gcc-cross/aarch64-linux-gnu/12/libstdc++.so
      git:git shellcheck:shellcheck python3-venv:python-module:ensurepip "${idioms[@]}"
    )
    components=(rustfmt:fmt clippy:clippy)
    ;;
  *)
    echo "usage: $0 build|package|demo|bench|crates|idioms|test" >&2
    exit 2
    ;;
esac

present() {
  case $1 in
    /*) [[ -e $1 ]] ;;
    python-module:*) python3 -c "import ${1#*:}" 2>/dev/null ;;
    *) command -v "$1" >/dev/null ;;
  esac
}

give_up() {
  echo "$0: please install $*" >&2
  exit 1
}

install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  present apt-get || give_up "the equivalents of these Debian packages: $*"
  if ((EUID != 0)); then
    present sudo || give_up "these packages, as root: $*"
    as_root=(sudo "${as_root[@]}")
  fi
  echo "Installing $*"
  # One unreachable source need not stop the installation.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" apt-get install -qq --no-install-recommends "$@" || give_up "these packages: $*"
}

present cargo || give_up "Rust"

missing=()
for need in "${needs[@]}"; do
  present "${need#*:}" || missing+=("${need%%:*}")
done
((${#missing[@]} == 0)) || install_packages "${missing[@]}"

for component in "${components[@]}"; do
  cargo "${component#*:}" --version &>/dev/null ||
    rustup component add "${component%%:*}" ||
    give_up "Rust's ${component%%:*}"
done

if [[ $1 == test ]] && ! present "${LLVM_SYS_180_PREFIX:?the Makefile sets this}/bin/opt"; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) ||
    give_up "LLVM 18 with its headers, and set LLVM_SYS_180_PREFIX; or micromamba, which can fetch it"
  echo "Installing LLVM 18 in $LLVM_SYS_180_PREFIX"
  "$conda" create --quiet --yes --prefix "$LLVM_SYS_180_PREFIX" --channel conda-forge llvmdev=18
fi
