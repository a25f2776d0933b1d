/* What `exec` says of single mnemonics: the verdict of --must-run, and the histogram of --mix. */
#include "exec/parent/parent.h"
#include <ctype.h>
#include <inttypes.h>

static void print_reason(const te_parent *parent, const te_op_info *op, int wait_status) {
  const te_session_options *options = &parent->request->session;
  const te_target *target = &te_targets[options->settings.target];
  const te_cpu_flag flag = te_flag_of_tile_feature(op->feature);
  const te_stats *stats = &parent->results.stats;
  if (te_removed_with(&options->changes, flag) != TE_CPU_NONE)
    te_print_missing_flag(options, flag);
  else if (!te_cpu_has(target->id, &options->changes, flag))
    fprintf(stderr, "%s lacks it; --target chooses another CPU", target->name);
  else if (te_stats_tile_multiplies(stats) == 0 &&
           (op->action == TE_ACTION_MULTIPLY || !te_stats_instructions(stats)))
    te_print_why_none(parent, stats, wait_status);
  else
    fputs("other tile instructions did, which --json lists", stderr);
}

bool te_check_must_run(const te_parent *parent, int wait_status) {
  bool all_ran = true;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    if (!parent->request->must_run[id] || parent->results.stats.by_opcode[id]) continue;
    fprintf(stderr, "tileemu: --must-run: %s did not run: ", te_ops[id].mnemonic);
    print_reason(parent, &te_ops[id], wait_status);
    putc('\n', stderr);
    all_ran = false;
  }
  return all_ran;
}

/* Scripts find SDE's table by these marker lines. Its `*total` counts every instruction, so there is none. */
bool te_save_mix(te_parent *parent, te_error *error) {
  FILE *out = parent->mix.stream;
  fputs("# tileemu counts tile instructions only\n# EMIT_GLOBAL_DYNAMIC_STATS\n#\n# "
        "$global-dynamic-counts\n#\n",
        out);
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) {
    const uint64_t count = parent->results.stats.by_opcode[id];
    if (!count || !te_opcode_valid(id)) continue;
    int width = 0;
    for (; te_ops[id].mnemonic[width]; width++) putc(toupper(te_ops[id].mnemonic[width]), out);
    fprintf(out, " %*" PRIu64 "\n", 40 - width, count);
  }
  fputs("# END_GLOBAL_DYNAMIC_STATS\n", out);
  return te_output_commit(&parent->mix, error);
}
