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

# Prints the path of a tileemu whose loader runs in QEMU. It can start one program, but no descendants.
tileemu_in_qemu() {
  local folder=$SCRATCH/haswell
  if mkdir "$folder" 2>/dev/null; then
    cp "$TILEEMU" "$TOP_BUILDDIR"/{signal-witness,tileemu-heap.so} "$folder"
    cat >"$folder/tileemu-loader" <<END
#!/bin/bash
load=\${TILEEMU_LOAD#*:}
unset TILEEMU_LOAD LD_BIND_NOW
exec qemu-x86_64-static -cpu Haswell-v2,check=off "$TOP_BUILDDIR/tileemu-loader" "\${load%% *}" "\${load#* }" "\$@"
END
    chmod +x "$folder/tileemu-loader"
  fi
  echo "$folder/tileemu"
}

# exec_on HOST [OPTIONS] -- PROGRAM...
exec_on() {
  local host=$1 options=()
  while shift && [ "$1" != -- ]; do options+=("$1"); done
  shift
  case $host in
  haswell) "$(tileemu_in_qemu)" exec --backend avx2 "${options[@]}" -- "$@" ;;
  *) tileemu exec --host "$host" "${options[@]}" -- "$@" ;;
  esac
}

# [HOSTS=...] on_each_host NAME...: makes test_NAME_on_HOST of each function check_NAME, which gets the host in HOST.
on_each_host() {
  local name host
  for name; do
    for host in ${HOSTS:-native avx2 haswell}; do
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
