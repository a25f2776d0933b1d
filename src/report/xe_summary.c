/* The Xe figures of the report at the end of a run, as text and as JSON. */
#include "report/amx_figures.h"
#include "report/xe_words.h"
#include "text/names.h"
#include <inttypes.h>

static double dpas_fill(const te_stats *stats) {
  return te_ratio(stats->xe.dpas_rows, TE_DPAS_MAX_ROWS * stats->by_opcode[TILEEMU_OP_DPAS]);
}

static uint64_t unused_prefetches(const te_stats *stats) {
  return stats->by_opcode[TILEEMU_OP_PREFETCH2D] - stats->xe.prefetches_used;
}

void te_print_xe_summary(FILE *out, const te_stats *stats) {
  const te_xe_stats *xe = &stats->xe;
  if (xe->dpas_rows) fprintf(out, "%-20s%14.1f%%  of 8 rows\n", "dpas fill", 100 * dpas_fill(stats));
  if (xe->block_bytes_loaded) te_print_figure(out, "block loads", xe->block_bytes_loaded, "  bytes\n");
  if (xe->block_bytes_stored) te_print_figure(out, "block stores", xe->block_bytes_stored, "  bytes\n");
  if (xe->bytes_clipped)
    te_print_figure(out, "clipped", xe->bytes_clipped, "  bytes of blocks lay off their surface\n");
  if (stats->by_opcode[TILEEMU_OP_PREFETCH2D]) {
    te_print_figure(out, "prefetched", xe->block_bytes_prefetched, "  bytes\n");
    te_print_figure(out, "unused prefetches", unused_prefetches(stats), "\n");
  }
  if (xe->local_bytes) {
    te_print_figure(out, "local memory", xe->local_bytes, "  bytes\n");
    te_print_figure(out, "bank conflicts", xe->bank_conflicts, "  extra turns\n");
  }
  for (uint32_t i = 0; i < TE_XE_TARGET_COUNT && xe->timing.end[i]; i++) {
    char label[32];
    snprintf(label, sizeof label, "cycles on %s", te_targets[te_xe_targets[i].id].name);
    te_print_figure(out, label, xe->timing.end[i],
                    "  estimated for one thread; the matrix engine is busy %.0f%% of them\n",
                    100 * te_ratio(xe->timing.matrix_busy[i], xe->timing.end[i]));
  }
}

static json_t *by_target(const uint64_t cycles[TE_XE_TARGET_COUNT]) {
  json_t *figures = json_object();
  for (uint32_t i = 0; i < TE_XE_TARGET_COUNT; i++)
    json_object_set_new(figures, te_targets[te_xe_targets[i].id].name, json_integer((json_int_t)cycles[i]));
  return figures;
}

json_t *te_xe_summary_json(const te_stats *stats) {
  const te_xe_stats *xe = &stats->xe;
  /* clang-format off */
  return json_pack("{sf sI sI sI sI sI sI sI so so}",
                   "dpas_fill", dpas_fill(stats),
                   "block_bytes_loaded", (json_int_t)xe->block_bytes_loaded,
                   "block_bytes_stored", (json_int_t)xe->block_bytes_stored,
                   "block_bytes_prefetched", (json_int_t)xe->block_bytes_prefetched,
                   "bytes_clipped", (json_int_t)xe->bytes_clipped,
                   "unused_prefetches", (json_int_t)unused_prefetches(stats),
                   "local_bytes", (json_int_t)xe->local_bytes,
                   "bank_conflicts", (json_int_t)xe->bank_conflicts,
                   "estimated_cycles", by_target(xe->timing.end),
                   "matrix_cycles", by_target(xe->timing.matrix_busy));
  /* clang-format on */
}

static const char *model_name(uint32_t model) {
  return te_numerics_names.name(te_dpas_models[model]);
}

void te_print_models(FILE *out, const te_models *models) {
  if (models->results == 0) {
    fputs("\nNo floating-point DPAS ran, so the models cannot differ.\n", out);
    return;
  }
  fprintf(out, "\nThe DPAS models against exact, over %" PRIu64 " results of magnitude up to %.3g:\n",
          models->results, models->largest);
  fprintf(out, "  %-6s %12s %12s %13s %13s %20s\n", "model", "differing", "max ulp", "max absolute",
          "max relative", "failed expectations");
  te_model_distance worst = {0};
  for (uint32_t i = 0; i < TE_DPAS_MODELS; i++) {
    const te_model_distance *distance = &models->distances[i];
    fprintf(out, "  %-6s %12" PRIu64 " %12" PRIu64 " %13.3g %13.3g %20" PRIu64 "\n", model_name(i),
            distance->differing, distance->ulp, distance->absolute, distance->relative,
            models->replays[i].failed);
    worst.not_finite += distance->not_finite;
    if (distance->ulp > worst.ulp) worst.ulp = distance->ulp;
    if (distance->absolute > worst.absolute) worst.absolute = distance->absolute;
  }
  /* The bound is printed to two digits, and must not round down. */
  if (worst.ulp)
    fprintf(out,
            "A test passes under all four with an absolute tolerance of %.1e, or with %" PRIu64 " ulp.\n",
            worst.absolute * 1.06, worst.ulp);
  else if (!worst.not_finite)
    fputs("All four give the same values on this data.\n", out);
  if (worst.not_finite)
    fprintf(out, "%" PRIu64 " differences involve an infinity or NaN, which no tolerance covers.\n",
            worst.not_finite);
}

json_t *te_models_json(const te_models *models) {
  json_t *report = json_pack("{sI sf}", "results", (json_int_t)models->results, "largest", models->largest);
  for (uint32_t i = 0; i < TE_DPAS_MODELS; i++) {
    const te_model_distance *distance = &models->distances[i];
    json_object_set_new(report, model_name(i),
                        json_pack("{sI sI sI sf sf sI}", "differing", (json_int_t)distance->differing,
                                  "not_finite", (json_int_t)distance->not_finite, "max_ulp",
                                  (json_int_t)distance->ulp, "max_absolute", distance->absolute,
                                  "max_relative", distance->relative, "failed_expectations",
                                  (json_int_t)models->replays[i].failed));
  }
  return report;
}
