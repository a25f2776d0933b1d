#!/bin/bash
# AMX kernels as people write them, under exec, against each backend's limit. If BASELINE names another tileemu,
# the two take turns.
. "$(dirname "$0")/../exec/lib.sh"
set -e -o pipefail
if ! grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h" || ! host_has avx2; then
  echo "skipped: it needs exec, and a host with AVX2"
  exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C
$CC -O2 -march=x86-64-v3 "$TOP_SRCDIR/tests/bench/kernels.c" -o "$work/kernels"

# measure LABEL TILEEMU BACKEND
measure() { "$2" exec --quiet --target dmr --backend "$3" -- "$work/kernels" </dev/null | sed "s/^/$1 /"; }

"$TOP_BUILDDIR/tests/bench/limits" | while read -r backend bf16 int8 f16; do
  echo "$backend: ns a multiply, the best of 3 runs. The limits are $bf16 for bf16, $int8 for int8 and $f16 for f16"
  for _ in 1 2 3; do
    measure now "$TILEEMU" "$backend"
    [ -z "${BASELINE:-}" ] || measure before "$BASELINE" "$backend"
  done | awk -v bf16="$bf16" -v int8="$int8" -v f16="$f16" '
    $1 == "now" && !(("now", $2) in best) { cases[count++] = $2 }
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
      for (i = 0; i < count; i++) {
        name = cases[i]; spent = best["now", name]
        limit = name == "int8" ? int8 : name ~ /^fp/ ? f16 : name == "one-row" ? bf16 / 16 : name == "k-tail" ? bf16 * 15 / 16 : bf16
        printf "  %-12s%6d  share %.2f", name, spent, limit / spent
        if (("before", name) in best) printf "  baseline %6d, %5.2f times as fast", best["before", name], best["before", name] / spent
        print ""
      }
    }'
done
