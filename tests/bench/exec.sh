#!/bin/bash
# exec: a GEMM's time, the cost of starting, and ordinary code against its native run.
. "$(dirname "$0")/exec_lib.sh"

echo "gemm.c at N = 1024, which checks its result: the median of 5 runs"
gemm() { $CC -O2 -march=x86-64-v3 -mamx-tile -mamx-int8 -mamx-bf16 "$TOP_SRCDIR/tests/exec/programs/gemm.c" "$@"; }
gemm -o dynamic
linkings=dynamic
if gemm -static -o static 2>/dev/null; then linkings+=" static"; fi
"$TOP_BUILDDIR/tests/bench/limits" | while read -r backend bf16 int8 _; do
  for type in bf16 int8; do
    for _ in 1 2 3 4 5; do
      for linking in $linkings; do
        tileemu exec --quiet --backend $backend -- ./$linking $type 1024 </dev/null >>$backend.$type.$linking
      done
    done
    for linking in $linkings; do
      sed 's/.*correct, \([0-9]*\) ns.*/\1/' $backend.$type.$linking | median |
        awk -v label="$backend $type $linking" -v limit=${!type} -v multiplies=$([ $type = bf16 ] && echo 131072 || echo 65536) \
          '{ printf "  %-22s%6.1f ms, %4d ns a multiply, %.2f of the limit\n", label, $1 * multiplies / 1e6, $1, limit / $1 }'
    done
  done
done

# milliseconds COMMAND...: elapsed, the median of 51 runs.
milliseconds() {
  local start
  for _ in $(seq 51); do
    start=${EPOCHREALTIME/./}
    "$@" 2>/dev/null
    echo $((${EPOCHREALTIME/./} - start))
  done | median | awk '{ printf "%.1f", $1 / 1000 }'
}
echo "exec -- true: $(milliseconds tileemu exec -- true) ms, against $(milliseconds "$(type -P true)") ms natively"

echo "ordinary code, CPU time under exec over native: the median of 21 pairs of runs"
$CC -std=c11 -D_GNU_SOURCE -O2 "$TOP_SRCDIR/tests/bench/ordinary.c" -o ordinary -lm
while read -r kind without about; do
  export TILEEMU_WITHOUT=$without
  for _ in $(seq 21); do echo "$(./ordinary "$kind") $(tileemu exec --quiet -- ./ordinary "$kind")"; done >pairs
  printf '  %6.3f  %s\n' "$(awk '{ print $2 / $1 }' pairs | median)" "$about"
done <<END
arithmetic - floating point and libm
library - printf, malloc and qsort
calls - nothing but system calls
calls dispatch the same, with TILEEMU_WITHOUT=dispatch
mappings - nothing but mmap and munmap, which the runtime watches
signals - nothing but signals, which the runtime delivers
END
