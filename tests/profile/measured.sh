# Sourced by the test and the benchmark that hold the model against published measurements.

# model KERNEL NAME=VALUE...: the cycles and multiplies of a trace in measured/, with those constants.
model() {
  local setting edits=()
  for setting in "${@:2}"; do edits+=(-e "s/^\.const ${setting%%=*} = .*/.const ${setting%%=*} = ${setting#*=}/"); done
  sed "${edits[@]}" "$TOP_SRCDIR/tests/profile/measured/$1.tasm" | tileemu run --quiet --profile --json - - 2>/dev/null |
    jq -er '"\(.profile.estimated_cycles) \(.amx.multiplies)"'
}

# warm KERNEL NAME=VALUE...: the same for a second call, which finds the caches as the first left them.
warm() { echo "$(model "$@" CALLS=2) $(model "$@" CALLS=1)" | awk 'NF == 4 { print $1 - $3, $2 - $4 }'; }

# compare LABEL MEASURED: takes the model's figure, and prints a row that ends with the error in percent.
compare() { awk -v label="$1" -v real="$2" '{ printf "%-36s %9s %9s %+6.1f\n", label, real, $1, 100 * ($1 / real - 1) }'; }

# from_l2 LARGEST: the first set, in cycles of a call, up to that M.
from_l2() {
  local m n layout stride packed cycles
  while read -r m n layout stride packed cycles; do
    [ "$m" -gt "$1" ] || warm from_l2 M="$m" N="$n" STRIDE="$stride" PACKED="$packed" | compare "bf16 $m x $n, $layout" "$cycles"
  done <<END
128 128 plain 512 0 12246
128 128 padded 576 0 11815
128 512 plain 512 0 47193
128 512 padded 576 0 46929
256 256 plain 512 0 46668
256 256 padded 576 0 46091
256 256 packed 512 1 45157
512 512 plain 512 0 213722
512 512 padded 576 0 203978
END
}

# beyond_l2 SMALLEST LARGEST: the second set, in cycles of a multiply, for those N.
beyond_l2() {
  local n order block rows cycles
  while read -r n order block rows cycles; do
    [ "$n" -lt "$1" ] || [ "$n" -gt "$2" ] || warm beyond_l2 N="$n" BLOCK="$block" ROWS="$rows" |
      awk '{ printf "%.1f\n", $1 / $2 }' | compare "int8 $n, $order" "$cycles"
  done <<END
256 plain 256 256 32.1
256 blocked 256 256 32.6
512 plain 512 512 23.7
512 blocked 512 512 24.0
1024 plain 1024 1024 27.1
1024 blocked 512 1024 34.3
1536 plain 1536 1536 45.0
1536 blocked 512 1536 33.8
2048 plain 2048 2048 57.9
2048 blocked 512 2048 35.5
4096 plain 4096 4096 56.7
4096 blocked 512 4096 36.9
8192 plain 8192 256 59
END
}

# errors COUNT: takes that many rows, prints the median and the worst error, and fails over 10% or 35%.
errors() {
  awk '{ print ($NF < 0 ? -$NF : $NF + 0) }' | sort -g | awk -v count="$1" '{ errors[NR] = $1 } END {
    median = (errors[int((NR + 1) / 2)] + errors[int(NR / 2) + 1]) / 2
    printf "%d kernels: the median error is %.1f%%, and the worst %.1f%%\n", NR, median, errors[NR]
    exit !(NR == count && median <= 10 && errors[NR] <= 35) }'
}
