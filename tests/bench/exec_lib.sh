# Sourced by the benchmarks that run x86 programs. It skips them where exec cannot, and enters a fresh directory.
. "$(dirname "${BASH_SOURCE[0]}")/../exec/lib.sh"
set -e
if ! grep -q '^#define HAVE_ZYDIS 1' "$TOP_BUILDDIR/config.h" || ! host_has avx2; then
  echo "skipped: it needs exec, and a host with AVX2"
  exit 0
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export LC_ALL=C

median() { sort -g | awk '{ values[NR] = $0 } END { print values[int((NR + 1) / 2)] }'; }
