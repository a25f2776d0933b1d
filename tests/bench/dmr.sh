#!/bin/bash
# Diamond Rapids: code that clang has built for it, against the same source built for x86-64-v3.
. "$(dirname "$0")/exec_lib.sh"
if ! command -v clang-22 >/dev/null; then
  echo "skipped: it needs clang-22"
  exit 0
fi

on_dmr() { tileemu exec --quiet --target dmr -- "$@"; }

for march in x86-64-v3 diamondrapids; do
  clang-22 -O2 -march=$march -mamx-tile -mamx-int8 -mamx-bf16 "$TOP_SRCDIR/tests/exec/programs/gemm.c" -o gemm.$march
  clang-22 -O2 -march=$march -fno-vectorize -fno-slp-vectorize "$TOP_SRCDIR/tests/bench/scalar.c" -o scalar.$march
done

echo "gemm.c at N = 1024, the speed of its Diamond Rapids build over that of its x86-64-v3 build: the median of 5 pairs of runs"
for type in bf16 int8; do
  for _ in 1 2 3 4 5; do
    for march in x86-64-v3 diamondrapids; do on_dmr ./gemm.$march $type 1024; done | awk '{ time[NR] = $4 } END { print time[1] / time[2] }'
  done >ratios
  printf '  %6.3f  %s\n' "$(median <ratios)" $type
done

echo "scalar code, CPU time with APX under exec over native without it: the median of 11 pairs of runs"
while read -r kind about; do
  for _ in $(seq 11); do echo $(./scalar.x86-64-v3 "$kind") $(on_dmr ./scalar.diamondrapids "$kind"); done >pairs
  awk 'NF != 4 || $2 "" != $4 "" { exit 1 }' pairs || fail "$kind: the checksums differ"
  printf '  %6.2f  %s\n' "$(awk '{ print $3 / $1 }' pairs | median)" "$about"
done <<END
mixing a cipher's rounds, which keep 16 words in registers
sorting a merge sort
recursion the nine queens, which is mostly calls
matrices a product of integer matrices
floats a search among doubles
callbacks qsort, which enters APX code from the C library
END
