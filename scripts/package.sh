#!/usr/bin/env bash
# Builds a Debian package from a release build of the command, and prints the package's path.
set -euo pipefail

if (($# != 2)); then
  echo "usage: $0 POLYGUARD OUTPUT_FOLDER" >&2
  exit 2
fi
command=$(realpath "$1")
output=$(realpath -m "$2")
source=$(realpath "$(dirname "$0")/..")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/polyguard
docs=$root/usr/share/doc/polyguard

install -D --strip "$command" "$root/usr/bin/polyguard"

# The command looks in ../lib/polyguard before the cache, so a user needs no home folder.
XDG_CACHE_HOME=$root/usr/lib "$root/usr/bin/polyguard" path >/dev/null
XDG_CACHE_HOME=$root/usr/lib "$root/usr/bin/polyguard" path --llvm 18 &>/dev/null ||
  echo "$0: this build has no plugin for LLVM 18" >&2

mkdir -p "$docs" "$root/DEBIAN" "$output"
cp -r "$source/README.md" "$source/docs" "$docs"
gzip -9n <"$source/CHANGELOG.md" >"$docs/changelog.gz"
{
  cat <<EOF
polyguard is under the Apache License 2.0 with LLVM exceptions, whose text follows.
Its plugins contain isl and imath, which are under the MIT licence, and the package
contains Rust crates under their own licences:

EOF
  cargo tree --quiet --locked --manifest-path "$source/Cargo.toml" --package polyguard --package polyguard-plugin \
    --edges normal,no-proc-macro --prefix none --format '  {p}: {l}' | grep -v -e '(/' -e '(\*)$' -e '^$' | sort -u
  cat "$source/LICENSE"
} >"$docs/copyright"

# dpkg-shlibdeps insists on a source tree.
touch "$work/debian/control"
# The compiler that loads a plugin supplies its LLVM symbols, so warnings about those are off.
depends=$(cd "$work" && dpkg-shlibdeps -O --warnings=0 "$root/usr/bin/polyguard" "$root"/usr/lib/polyguard/*.so)
version=$("$command" --version)
version=${version#polyguard }
architecture=$(dpkg --print-architecture)

cat >"$root/DEBIAN/control" <<EOF
Package: polyguard
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-The polyguard maintainers} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: clang-22, lld-22, llvm-22
Suggests: flang-22, graphviz
Section: devel
Priority: optional
Description: LLVM pass that makes bounds-checked loops fast
 polyguard proves with one run-time test that no check in a loop nest can fail,
 and then runs a check-free nest that is tiled, packed and vectorised. The
 command builds Rust, C and C++ with the pass, and explains what it does.
EOF

chmod -R u=rwX,go=rX "$root"
package=$output/polyguard_${version}_$architecture.deb
dpkg-deb --root-owner-group --build "$root" "$package" >/dev/null
echo "$package"
