# run --profile: the model on traces whose cycles can be worked out by hand, and the forms of its report.
. "$(dirname "$0")/../lib/lib.sh"
. "$(dirname "$0")/measured.sh"

# trace [OPTION...]: profiles the lines on standard input, which start at line 5, into report.json.
trace() {
  { echo ".tilecfg cfg $(printf 'tmm%d=16x64 ' {0..7})" && printf '%s\n' '.buffer a u8 (256 * 1024 * 1024)' \
    '.buffer b u8 (1024 * 1024)' 'ldtilecfg [cfg]' && cat && echo tilerelease; } >t.tasm
  expect 0 tileemu run --profile --json report.json t.tasm "$@"
}

# line NUMBER FILTER
line() { json report.json ".profile.lines[] | select(.line == $1) | $2"; }

no_advice() { json report.json '.profile.advice == []'; }

# sweeps KIB [MNEMONIC [OPTION...]]: two passes over that much, on lines 6 and 9.
sweeps() {
  printf '.for i, 0, %s\n%s tmm0, [a + i * 1024], 64\n.end\n' "$1" "${2:-tileloadd}" "$1" "${2:-tileloadd}" | trace "${@:3}"
}

# A tile takes 8.4, 21.9, 85.3 or 224.6 cycles.
test_a_working_set_comes_from_the_level_that_holds_it() {
  local kib level cycles
  while read -r kib level cycles; do
    sweeps "$kib"
    line 6 ".loaded_from.memory == 16 * $kib and .first_touches == 16 * $kib"
    line 9 ".loaded_from.$level == 16 * $kib and .first_touches == 0 and (.spent.$level - $kib * $cycles | fabs) <= 1"
  done <<END
48 l1 8.4
52 l2 21.9
2048 l2 21.9
2200 l3 85.3
120000 memory 224.6
END
  sweeps 120000 tileloadd --target emr
  line 9 '.loaded_from.l3 == 16 * 120000'
}

test_a_stream_that_is_read_once_is_no_mistake() {
  trace <<END
.for i, 0, 100000
tileloadd tmm1, [b + i % 16 * 1024], 64
tileloadd tmm2, [a + i * 1024], 64
tdpbssd tmm0, tmm1, tmm2
.end
END
  no_advice
  json report.json '.profile | .bound == "memory" and .contended_cycles > 1.9 * .estimated_cycles'
}

test_multiplies_hide_loads_and_reach_the_peak() {
  trace <<END
.for i, 0, 10000
.for t, 0, 4
tileloadd tmm(4 + t), [a + t * 1024], 64
.end
.for t, 0, 4
tdpbf16ps tmm(t), tmm(4 + t / 2), tmm(6 + t % 2)
.end
.end
END
  no_advice
  line 10 '.instructions == 40000 and .spent.multiplies == 16 * 40000'
  json report.json '.profile | .bound == "multiplies" and .share_of_peak > 0.99 and .roofline.peak_operations_per_cycle == 1024'
  has out 'ordinary instructions are not timed'
}

# Four loads from L2 take 87.6 cycles, of which the multiplies hide 64.
test_loads_that_queue_share_the_stall() {
  trace <<END
.for i, 0, 6400
$(for t in 0 1 2 3; do echo "tileloadd tmm$((4 + t)), [b + (i % 32 * 4 + $t) * 1024], 64"; done)
.for t, 0, 4
tdpbssd tmm(t), tmm(4 + t / 2), tmm(6 + t % 2)
.end
.end
END
  json report.json '[.profile.lines[] | select(.loads > 0) | .spent.l2 / 6368] | length == 4 and all(. > 5.4 and . < 6.4)'
}

# The rows of line 6 share a set, so they come from L2, and one line of the next load with them. A turn takes
# 21.9 + 9.24 + 2 * 8.4 cycles, of which the multiplies hide 32.
test_hits_that_queue_behind_misses_do_not_take_the_blame() {
  trace <<END
.for i, 0, 20000
tileloadd tmm4, [a], 4096
tileloadd tmm5, [b], 64
tileloadd tmm6, [b + 1024], 64
tileloadd tmm7, [b + 2048], 64
tdpbssd tmm0, tmm4, tmm6
tdpbssd tmm1, tmm5, tmm7
.end
END
  json report.json '.profile | .bound == "l2" and .advice[0].code == "set-conflict"'
  line 6 '.spent.l2 / 20000 / (15.94 * 21.9 / 47.94) | . > 0.98 and . < 1.02'
  sed -i 's/4096$/4160/' t.tasm
  expect 0 tileemu run --profile --json report.json t.tasm
  json report.json '.profile.bound == "l1"'
}

# reloads COUNT MULTIPLIES LINE...: each turn multiplies, runs the lines and then loads cfg.
reloads() {
  trace <<END
.tilecfg other tmm0=8x64
.for i, 0, 20
.for m, 0, $2
tdpbssd tmm0, tmm1, tmm2
.end
$(printf '%s\n' "${@:3}")
ldtilecfg [cfg]
.end
END
  json report.json "[.profile.advice[] | select(.code == \"redundant-config\") | .cycles] | add // 0 | . == $1 * 204"
}

# The limit is 2,040 cycles of work, or about 125 multiplies.
test_a_release_is_needless_only_after_little_work() {
  reloads 20 120 tilerelease
  has out 'release it after'
  reloads 20 120 tilerelease tilerelease
  reloads 20 120 'ldtilecfg [b]' # of palette 0
  reloads 0 130 tilerelease
  reloads 20 130
  lacks out 'release it after'
}

test_another_configuration_in_between_makes_a_load_needed() {
  reloads 0 4 tilerelease 'ldtilecfg [other]' tilerelease
  reloads 0 4 tilerelease 'ldtilecfg [other]'
  reloads 0 4 '.write tilecfg u8 = fill 0' # as at the entry to a signal handler
}

# 204 to configure, 37 + 2 * 224.6 to load, 52 to multiply, 37 + 224.6 to store and 13 to release.
test_a_chain_adds_its_latencies() {
  trace <<END
tileloadd tmm1, [a], 64
tileloadd tmm2, [a + 1024], 64
tdpbssd tmm0, tmm1, tmm2
tilestored [b], 64, tmm0
END
  json report.json '.profile.estimated_cycles == 1016 and .amx.estimated_cycles == 338'
}

test_the_unit_looks_only_so_far_ahead() {
  trace <<END
.for i, 0, 10000
tdpbssd tmm0, tmm1, tmm2
.end
.for i, 0, 500
tileloadd tmm3, [a + i * 1024], 64
.end
END
  line 9 '.cycles > 490 * 224.6'
}

test_the_t1_hint_spares_l1() {
  local mnemonic hits
  while read -r mnemonic hits; do
    trace <<END
.for i, 0, 640
tileloadd tmm0, [b + i % 32 * 1024], 64
$mnemonic tmm1, [a + i * 1024], 64
.end
END
    line 6 ".loaded_from.l1 == $hits"
  done <<END
tileloadd 0
tileloaddt1 $((16 * (640 - 32)))
END
}

test_a_split_row_is_two_accesses() {
  trace <<END
.for i, 0, 1000
tileloadd tmm0, [a + 8], 192
.end
END
  line 6 '(.loaded_from | add) == 32000 and (.spent.l1 - 999 * 16.8 | fabs) <= 1'
}

test_rows_that_overlap_are_not_to_be_padded() {
  printf '.for i, 0, 1000\ntileloadd tmm0, [a], 4\n.end\n' | trace
  json report.json '.profile.advice | length == 1 and (.[0].message | startswith("rows that overlap, 4 bytes apart"))'
}

# crowded HOT COLD STRIDE: in KiB, a part of b that stays in a cache, while a matrix goes by a sixth at a time.
crowded() {
  trace <<END
.for i, 0, 60
.for j, 0, $2 / 6
tileloadd tmm0, [a + (i % 6 * $2 / 6 + j) / 2 * 16 * $3 + j % 2 * 64], $3
.end
.for j, 0, $1
tileloadd tmm1, [b + j * 1024], 64
.end
.end
END
}

# The two parts exceed the cache, though those that miss do not. A stride of 128 fills all sets evenly.
test_a_want_of_room_is_no_conflict() {
  local sizes padded
  for sizes in '24 36' '1024 1536'; do
    crowded $sizes 192
    padded=$(jq .profile.estimated_cycles report.json)
    crowded $sizes 128
    json report.json ".profile | .estimated_cycles < 1.01 * $padded and all(.advice[]; .code != \"set-conflict\")"
  done
  json report.json '.profile.advice | map(.code) == ["beyond-l2"]'
}

# 64 rows share a set of L2, and padded they fit in L1.
test_a_conflict_in_l2_is_no_want_of_room() {
  printf '.for i, 0, 2000\ntileloadd tmm0, [a + i %% 4 * 16 * 131072], 131072\n.end\n' | trace
  json report.json '.profile.advice | map(.code) == ["set-conflict"] and .[0].cycles > 1990 * (85.3 - 21.9)'
}

# 64 tiles from memory take 14,374 cycles, and 1,024 multiplies take 16,384.
test_prefetches_hide_memory_behind_multiplies() {
  local hint lines=16
  for hint in t0 t1 t2 nta none; do
    [ $hint != none ] || { hint=t0 lines=0; }
    trace <<END
.for i, 0, 64
.for l, 0, $lines
.prefetch $hint [a + i * 1024 + l * 64]
.end
.for m, 0, 16
tdpbssd tmm0, tmm1, tmm2
.end
.end
.for i, 0, 64
tileloadd tmm3, [a + i * 1024], 64
.end
END
    [ $lines != 0 ] || break
    line 14 '.loaded_from.memory == 0'
    json report.json '.profile | .estimated_cycles < 16384 + 2000 and .prefetches == 1024'
    tileemu asm t.tasm -o t.bin
    tileemu disasm t.bin | tileemu run -q --profile --json again.json - >/dev/null
    [ "$(jq .profile.spent report.json)" = "$(jq .profile.spent again.json)" ]
  done
  json report.json '.profile.estimated_cycles > 16384 + 13000'
}

test_prefetches_cannot_pass_the_bandwidth() {
  printf '.for l, 0, 16000\n.prefetch t1 [a + l * 64]\n.end\n' | trace
  json report.json '.profile.estimated_cycles | . > 995 * 224.6 and . < 1005 * 224.6'
}

test_each_thread_has_its_own_caches() {
  trace <<END
tileloadd tmm0, [a], 64
.thread 2
ldtilecfg [cfg]
tileloadd tmm0, [a], 64
.exit
.thread 1
tileloadd tmm0, [a], 64
END
  line 8 '.loaded_from.memory == 16'
  line 11 '.loaded_from.l1 == 16'
  json report.json '.profile | .longest_thread_cycles < .estimated_cycles and (.advice | map([.code, .line])) == [["no-release", 7]]'
}

test_lines_and_functions_add_up() {
  local trace
  for trace in amx_k_tail conformance/amx_int8 conformance/amx_faults xe2_gemm_bf16 xe2_local conformance/xe2_dot; do
    expect 0 tileemu run --profile --json report.json "$TOP_SRCDIR/traces/$trace.tasm"
    json report.json '.instructions.total as $all | .profile | .estimated_cycles as $cycles | $cycles > 0 and
      all(.lines, .functions; (map(.cycles) | add) == $cycles and (map(.instructions) | add) == $all and
        all(.cycles == (.spent | add)))'
    tileemu run -q --json plain.json "$TOP_SRCDIR/traces/$trace.tasm"
    [ "$(jq 'del(.profile)' report.json)" = "$(jq . plain.json)" ]
  done
}

# Only the binary form runs as plans. The spill, the hint and the split rows each pass through one.
test_both_forms_and_every_backend_give_one_profile() {
  trace <<END
.for i, 0, 300
tileloadd tmm0, [b + i % 2 * 1024], 64
tileloadd tmm4, [a + i % 50 * 64], 4096
tileloaddt1 tmm5, [a + 1000000 + i % 70 * 1024 + 16], 64
tilezero tmm1
tdpbssd tmm0, tmm4, tmm5
tilestored [b + i % 2 * 1024], 64, tmm0
.end
END
  json report.json '.profile.advice | map(.code) | contains(["spill", "split-lines"])'
  tileemu asm t.tasm -o t.bin
  expect 0 tileemu run --profile --json planned.json t.bin
  expect 0 tileemu run --profile --json plain.json --backend reference t.tasm
  diff <(jq .profile report.json) <(jq .profile planned.json)
  diff <(jq .profile report.json) <(jq .profile plain.json)
}

test_places_past_the_table_share_a_row() {
  yes 'tileloadd tmm0, [a], 64' | head -n 17000 | trace
  json report.json '.profile.lines | length == 16384 and (map(.instructions) | add) == 17002 and any(.function == "(others)")'
  has out '(others) is all that ran after'
}

test_the_model_is_near_the_smaller_measured_kernels() {
  need jq
  { from_l2 256 && beyond_l2 512 512; } | tee rows | errors 9 || fail "$(cat rows)"
}

# Twelve DPAS of 8 rows, at two cycles a row. An Arc B580 has 160 engines and 160 bytes a cycle.
test_xe_has_a_table_and_a_roofline() {
  expect 0 tileemu run --profile --json report.json "$TOP_SRCDIR/traces/xe2_gemm_bf16.tasm"
  has out 'not validated'
  line 72 '.multiplies == 12 and .cycles == 192'
  json report.json '.xe.bytes_clipped as $clipped | (.bytes_loaded + .bytes_stored) as $bytes | .profile |
    .validated == false and .blocks == 32 and .bytes_clipped == $clipped and .bytes == $bytes and
    .bound == "memory" and (.share_of_peak - 192 / $bytes | fabs) < 1e-6'
  expect 0 tileemu run --profile --json report.json --target pvc "$TOP_SRCDIR/traces/xe2_gemm_bf16.tasm"
  line 72 '.cycles == 96'
}

test_callgrind_annotate_shows_the_cycles_beside_the_source() {
  need callgrind_annotate
  trace --profile-out callgrind.out <<END
.for i, 0, 100
tdpbssd tmm0, tmm1, tmm2
.end
.loc "odd\\nname.c", 7, "(3) f"
tilezero tmm0
END
  expect 0 callgrind_annotate --show=Multiply,Instructions --show-percs=no --threshold=100 --auto=yes callgrind.out
  grep -qE '^ *1,600 +100 +tdpbssd tmm0, tmm1, tmm2' out || fail "$(cat out)"
  has out 'name.c:(3) f'
  [ ! -s err ] || fail "$(cat err)"
}

test_standard_output_has_one_form_at_a_time() {
  trace </dev/null
  expect 0 tileemu run --profile-out - t.tasm
  [ "$(head -n 1 out)" = '# callgrind format' ]
  lacks out 'Profile for'
  has err 'Profile for'
  expect 0 tileemu run --profile --json - t.tasm
  json out '.profile.estimated_cycles == 217'
  local others
  for others in '--json -' '--json /dev/stdout' '--dump b=-'; do
    expect 2 tileemu run --profile-out - $others t.tasm
    has err 'two outputs would be mixed'
    [ ! -s out ]
  done
  expect 2 tileemu run --profile-out t.tasm t.tasm
  has err 'would replace the input'
}

run_tests "$@"
