# exec's plans against te_step, which a recording makes every instruction take.
. "$(dirname "$0")/../exec/lib.sh"

test_batches_do_the_same_planned_and_stepped() {
  compile batches ../../core/programs/batches.c
  for seed in 1 2 3; do
    for way in planned stepped; do
      [ $way = planned ] && recording=() || recording=(--record trace.bin)
      run 0 --quiet "${recording[@]}" -- ./batches $seed
      mv out $way.out
      jq '.amx.spills.by_site |= sort' report.json >$way.json # a recording numbers generated sites otherwise
    done
    cmp planned.out stepped.out
    diff planned.json stepped.json
    json planned.json '.instructions.by_mnemonic.tdpbf16ps > 100'
  done
}

test_arithmetic_inside_a_batch_sets_the_flags() {
  compile ordinary ../../core/programs/ordinary.c
  run 0 --quiet -- ./ordinary arithmetic
  json report.json '.instructions.by_mnemonic.tilezero == 2 * 33 * 11 * 11'
}

test_a_loop_inside_a_batch_ends_and_is_counted_as_it_should() {
  compile ordinary ../../core/programs/ordinary.c
  for case in branches alarm; do
    run 0 --quiet -- ./ordinary $case
    json report.json ".instructions.by_mnemonic.tilezero == $(cat out)"
  done
  run 0 --quiet -- ./ordinary faults
  json report.json '.instructions.by_mnemonic.tilezero == 2 * 512'
}

run_tests "$@"
