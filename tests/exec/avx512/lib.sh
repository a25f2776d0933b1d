# Sourced by the tests of exec's AVX-512 companion, which run each program on every kind of host there is:
#   native   this CPU, whatever it lacks
#   avx2     this CPU under --host avx2, where the whole program is translated
#   haswell  QEMU's Haswell, where AVX-512 traps as it does on a real AVX2 machine
. "$(dirname "${BASH_SOURCE[0]}")/../../lib/lib.sh"
PROGRAMS=$TOP_SRCDIR/tests/exec/avx512/programs

need_host() {
  need_feature ZYDIS
  grep -qw avx2 /proc/cpuinfo || skip "the host lacks AVX2"
  [ "$1" != haswell ] || need qemu-x86_64-static
}

# exec_on HOST [OPTIONS] -- PROGRAM...: a static QEMU takes no runtime itself, and hands the variables on.
exec_on() {
  local host=$1 options=()
  while shift && [ "$1" != -- ]; do options+=("$1"); done
  shift
  case $host in
  haswell) tileemu exec --backend avx2 "${options[@]}" -- env qemu-x86_64-static -cpu Haswell-v2,check=off "$@" ;;
  *) tileemu exec --host "$host" "${options[@]}" -- "$@" ;;
  esac
}

# on_each_host NAME...: makes test_NAME_on_HOST of each function check_NAME, which gets the host in HOST.
on_each_host() {
  local name host
  for name; do
    for host in native avx2 haswell; do
      eval "test_${name}_on_$host() { HOST=$host; need_host $host; check_$name; }"
    done
  done
}

# build NAME COMMAND...: compiles $SCRATCH/NAME, once for the whole script.
build() {
  local program=$SCRATCH/$1
  shift
  [ -e "$program" ] || "$@" -o "$program"
}
