/* The report at the end of a run, as text. */
#include "report/summary.h"
#include "report/amx_figures.h"
#include "report/spills.h"
#include "report/xe_words.h"
#include <inttypes.h>
#include <stdarg.h>

const char *te_grouped(uint64_t count, char text[TE_GROUPED_SIZE]) {
  char *at = text + TE_GROUPED_SIZE;
  *--at = '\0';
  for (uint32_t digits = 0; digits == 0 || count; digits++, count /= 10) {
    if (digits && digits % 3 == 0) *--at = ',';
    *--at = (char)('0' + count % 10);
  }
  return at;
}

void te_print_figure(FILE *out, const char *label, uint64_t count, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fprintf(out, "%-20s%15s", label, TE_GROUPED(count));
  vfprintf(out, format, arguments);
  va_end(arguments);
}

/* The most frequent first. */
static void print_mix(FILE *out, const te_stats *stats) {
  const uint64_t total = te_stats_instructions(stats);
  bool printed[TE_OPCODE_LIMIT] = {false};
  te_print_figure(out, "instructions", total, "\n");
  for (;;) {
    uint32_t most = TE_OPCODE_LIMIT;
    for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
      if (!printed[id] && stats->by_opcode[id] > (most < TE_OPCODE_LIMIT ? stats->by_opcode[most] : 0))
        most = id;
    if (most == TE_OPCODE_LIMIT) return;
    printed[most] = true;
    char label[32];
    snprintf(label, sizeof label, "  %s", te_ops[most].mnemonic);
    te_print_figure(out, label, stats->by_opcode[most], "  %5.1f%%\n",
                    100 * te_ratio(stats->by_opcode[most], total));
  }
}

void te_print_redundant_configs(FILE *out, const te_stats *stats) {
  if (stats->same_configs)
    te_print_figure(out, "redundant ldtilecfg", stats->same_configs,
                    "  changed nothing, but for zeroing the tiles\n");
}

static void print_amx(FILE *out, const te_stats *stats) {
  const te_amx_units *timing = &stats->amx_timing.units;
  const te_amx_unit bottleneck = te_amx_bottleneck(timing);
  if (stats->tile_cells)
    fprintf(out, "%-20s%14.1f%%  of the 16x16x16 dwords of a multiply\n", "tile fill",
            100 * te_tile_fill(stats));
  te_print_redundant_configs(out, stats);
  te_print_figure(out, "cycles (estimate)", timing->end, "  bottleneck: %s",
                  te_amx_bottleneck_name(bottleneck));
  if (bottleneck == TE_UNIT_COUNT)
    fputs("; instructions wait for each other's results\n", out);
  else
    fprintf(out, ", busy %.0f%% of the time\n", 100 * te_ratio(timing->busy[bottleneck], timing->end));
}

void te_print_summary(FILE *out, const te_summary *summary) {
  const te_stats *stats = summary->stats;
  const te_target *target = &te_targets[summary->settings.target];
  fprintf(out, "%-20s%15s  %s\n", "target", target->name, target->title);
  print_mix(out, stats);
  if (stats->faults) te_print_figure(out, "faults", stats->faults, "\n");
  te_print_figure(out, "multiply-adds", stats->macs, "\n");
  te_print_figure(out, "bytes loaded", stats->bytes_loaded, "\n");
  te_print_figure(out, "bytes stored", stats->bytes_stored, "\n");
  if (stats->bytes_loaded + stats->bytes_stored)
    fprintf(out, "%-20s%15.2f\n", "operations per byte", te_operations_per_byte(stats));
  if (stats->amx_timing.units.end) print_amx(out, stats);
  te_print_spills(out, &summary->results->scene, &stats->spills);
  te_print_xe_summary(out, stats);
  if (summary->passed + summary->failed)
    te_print_figure(out, "expectations", summary->passed, "  passed, %" PRIu64 " failed\n", summary->failed);
}
