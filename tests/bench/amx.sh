# Builds the peers for this CPU, and times every AMX multiply beside them.
set -euo pipefail
. "$TOP_SRCDIR/tests/core/llvm/scalarize.sh"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$CC -O3 -march=native -fPIC -I"$TOP_SRCDIR"/{include,src,tests} -c "$TOP_SRCDIR/tests/bench/plain.c" -o "$work/plain.o"
if have_scalarizer; then
  for mnemonic in tdpbf16ps tdpbssd tdpbsud tdpbusd tdpbuud; do scalarize $mnemonic full "$work/$mnemonic.o"; done
fi
$CC -shared "$work"/*.o -o "$work/peers.so"
"$TOP_BUILDDIR/tests/bench/amx" "$work/peers.so"
