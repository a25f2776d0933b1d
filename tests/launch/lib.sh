# Sourced by the tests of tileemu launch.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"
KERNELS=$TOP_SRCDIR/tests/launch/kernels
: "${LLVM_BINDIR:=$(sed -n 's/^LLVM_BINDIR = //p' "$TOP_BUILDDIR/Makefile")}"

if ! grep -q '^#define HAVE_LLVM 1' "$TOP_BUILDDIR/config.h"; then
  echo '1..0 # SKIP built without LLVM'
  exit 0
fi

# need_data: sets DATA to a directory with the arrays of reference.py.
need_data() {
  DATA=$SCRATCH/data
  if [ -e "$DATA/python" ]; then
    PYTHON=$(cat "$DATA/python")
    return
  fi
  need_numpy
  mkdir -p "$DATA"
  (cd "$DATA" && "$PYTHON" "$KERNELS/reference.py" prepare && echo "$PYTHON" >python)
}

# same FOUND EXPECTED [TOLERANCE] compares arrays.
same() { "$PYTHON" "$KERNELS/reference.py" same "$@"; }

# is FILE TEXT: the file holds just that.
is() { [ "$(cat "$1")" = "$2" ] || fail "$1 is not '$2':"$'\n'"$(head -n 40 "$1")"; }

# line_of KERNEL-FILE PATTERN: the number of the first line that matches.
line_of() { grep -n -m 1 -- "$2" "$KERNELS/$1" | cut -d: -f1; }

# replays_alike TRACE REPORT: the recording passes the checker and its own expectations, with the launch's counts.
replays_alike() {
  expect 0 tileemu run --check --json replayed.json "$1"
  json replayed.json "[.instructions, .macs, .bytes_loaded] == $(jq -c '[.instructions, .macs, .bytes_loaded]' "$2")"
}
