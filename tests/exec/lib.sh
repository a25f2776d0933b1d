# Sourced by the tests of exec. With ON_SILICON=1, on a CPU with AMX, `passes` also runs each case natively.
. "$(dirname "${BASH_SOURCE[0]}")/../lib/lib.sh"
PROGRAMS=$TOP_SRCDIR/tests/exec/programs
ulimit -c 0

# compile OUTPUT SOURCE [FLAG...], with the compiler in CC.
compile() {
  need_feature ZYDIS
  $CC -std=gnu11 -D_GNU_SOURCE -O2 -g -pthread "$PROGRAMS/$2" -o "$1" "${@:3}" -ldl
}

# program NAME: puts the build of NAME.c in the present directory.
program() {
  [ -x "$SCRATCH/$1" ] || compile "$SCRATCH/$1" "$1.c"
  ln -sf "$SCRATCH/$1" .
}

# run STATUS [OPTION...] -- PROGRAM...: as `expect`, with the report in report.json.
run() {
  need_feature ZYDIS
  expect "$1" timeout -s KILL "${PATIENCE:-60}" "$TILEEMU" exec --json report.json "${@:2}"
}

# passes PROGRAM CASE [MULTIPLIES]: the case succeeds under Linux's own rules, with that many multiplies.
passes() {
  [ -x "$1" ] || program "$1"
  [ -z "${ON_SILICON:-}" ] || expect 0 "./$1" "$2"
  run 0 --permission strict -- "./$1" "$2"
  [ $# -lt 3 ] || multiplies "$3"
}

multiplies() { json report.json "(.instructions.by_mnemonic.tdpbssd // 0) == $1"; }

host_has() { grep -qw -m1 "$1" /proc/cpuinfo; }

# need_linking FLAG...
need_linking() {
  need_feature ZYDIS
  echo 'int main(void) { return 0; }' >empty.c
  { $CC empty.c -o empty "$@" && ./empty; } || skip "$CC $* does not work here"
}
