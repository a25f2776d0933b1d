# Each program or trace in slow/ gets its code of advice at a marked line. Its cured twin gets none, and is faster.
. "$(dirname "$0")/../lib/amx_programs.sh"
SLOW=$TOP_SRCDIR/tests/profile/slow

# profile_of SOURCE MENDED: writes MENDED.json, and leaves the text in the file `text`.
profile_of() {
  if [[ $1 = *.c ]]; then
    build program "../profile/slow/$1" -DMENDED="$2"
    expect 0 tileemu exec --profile --json "$2.json" -- ./program
  else
    sed "s/MENDED = 0/MENDED = $2/" "$SLOW/$1" >"$1"
    expect 0 tileemu run --profile --json "$2.json" "$1"
  fi
  cat out err >text
}

# advised SOURCE WORDS
advised() {
  local code=${1%.*} marked cured
  code=${code//_/-}
  marked=$(grep -n "advice: $code" "$SLOW/$1" | cut -d: -f1 | paste -sd,)
  profile_of "$1" 1
  json 1.json '.profile.advice == []'
  has text 'No advice.'
  profile_of "$1" 0
  json 0.json ".profile.advice | length > 0 and all(.code == \"$code\" and (.file | endswith(\"$1\")) and IN(.line; $marked))"
  json 0.json '.profile.advice | map(.cycles) | . == (sort | reverse)'
  has text "[$code]"
  has text "$2"
  [[ $code != no-release && $code != unused-prefetch ]] || return 0
  # What is promised is within a factor of two of what the cure saves.
  cured=$(jq .profile.estimated_cycles 1.json)
  json 0.json ".profile | (.estimated_cycles - $cured) / (.advice | map(.cycles) | add) | . > 0.5 and . < 2"
}

test_split_lines() { advised split_lines.c 'rows start 16 bytes into a cache line'; }
test_set_conflict() { advised set_conflict.c 'a stride of 4,096 puts all 16 rows in one L1 set: pad it to 4,160'; }
test_beyond_l2() { advised beyond_l2.c 'block the loops'; }
test_low_reuse() { advised low_reuse.c 'keep 2 x 2 tiles of C'; }
test_low_fill() { advised low_fill.c '12% full, such as with C 8x32 and A 8x32'; }
test_redundant_config() { advised redundant_config.c '100 of these load the configuration that is in force'; }

test_a_configuration_that_was_just_released() {
  local source=$SLOW/redundant_config.c
  build program ../profile/slow/redundant_config.c -DMENDED=0 -DRELEASES
  expect 0 tileemu exec --profile --json report.json -- ./program
  json report.json ".profile.advice | map([.code, .line]) == [[\"redundant-config\", $(grep -n 'advice:' "$source" | cut -d: -f1)]]"
}

test_spill() { advised spill.c "$(at ../profile/slow/spill.c 'the store'): keep it in its register"; }
test_no_release() { advised no_release.c '1 thread ended with the tiles still configured'; }
test_bank_conflict() { advised bank_conflict.tasm 'up to 15 extra turns'; }
test_unused_prefetch() { advised unused_prefetch.tasm '32 of 32 prefetches'; }
test_low_fill_of_dpas() { advised low_fill.tasm '25% of their 8 rows'; }

run_tests "$@"
