/* The words of advice: what is slow, with its values, and the cure. */
#include "report/amx_figures.h"
#include "report/profile/tables.h"
#include <inttypes.h>

const char *const te_advice_names[TE_ADVICE_COUNT] = {
#define TE_ADVICE(NAME, text) text,
#include "observe/profile/advice.def"
};

enum { LINE = TE_CACHE_LINE_BYTES };

/* The next odd number of cache lines, which spreads rows over all sets. */
static uint64_t padded(uint32_t stride) {
  return (((uint64_t)stride + LINE - 1) / LINE | 1) * LINE;
}

static void print_split(FILE *out, te_example example, uint64_t count) {
  if (example.rows > 1 && example.stride && example.stride < example.row_bytes) /* padding would part them */
    fprintf(out,
            "rows that overlap, %" PRIu32
            " bytes apart, straddle two cache lines, %s in all: if they are loaded "
            "often, copy each to a cache line of its own",
            example.stride, TE_GROUPED(count));
  else if (example.rows > 1 && example.stride % LINE)
    fprintf(
        out,
        "a stride of %s makes rows straddle two cache lines, %s in all: pad it to %s, and align the first "
        "row to 64 bytes",
        TE_GROUPED(example.stride), TE_GROUPED(count), TE_GROUPED(padded(example.stride)));
  else
    fprintf(
        out,
        "rows start %u bytes into a cache line and so straddle two, %s in all: align the matrix to 64 bytes",
        example.offset, TE_GROUPED(count));
}

static void print_conflict(FILE *out, const te_amx_target *target, te_example example) {
  const uint32_t sets = target->sets[TE_AT_L1];
  const uint32_t reached = sets >> __builtin_ctz(example.stride / LINE | sets);
  fprintf(out, "a stride of %s puts ", TE_GROUPED(example.stride));
  if (reached == 1)
    fprintf(out, "all %u rows in one L1 set", example.rows);
  else
    fprintf(out, "the rows in only %" PRIu32 " of the %" PRIu32 " L1 sets, where they evict each other",
            reached, sets);
  fprintf(out, ": pad it to %s", TE_GROUPED(padded(example.stride)));
}

static bool is_same_line(te_location x, te_location y) {
  return x.line == y.line && strcmp(x.file, y.file) == 0;
}

static void print_spill(FILE *out, const te_summary *summary, te_location load, uint64_t count) {
  const te_scene *scene = &summary->results->scene;
  const te_spills *spills = &summary->stats->spills;
  const te_spill_site *most = NULL;
  for (const te_spill_site *site = spills->sites; site < spills->sites + spills->site_count; site++)
    if (is_same_line(te_scene_locate(scene, site->load), load) && (!most || site->count > most->count))
      most = site;
  fprintf(out, "%s of these loads fetch back a tile that was just stored", TE_GROUPED(count));
  if (most) {
    fputs(" at ", out);
    te_print_site(out, scene, most->store);
  }
  fputs(": keep it in its register, and store it once after the loop", out);
}

static void print_low_fill(FILE *out, const te_target *target, const te_costs *costs, te_example example) {
  const double fill = 100 * te_ratio(costs->fill, costs->multiplies) / TE_FULL_FILL;
  if (target->xe)
    fprintf(
        out,
        "these DPAS have %.0f%% of their 8 rows, so each B that is loaded does that much work: give them 8 "
        "rows of A",
        fill);
  else
    fprintf(out,
            "these multiplies are %.0f%% full, such as with C %ux%u and A %ux%u: configure tiles of 16 rows "
            "of 64 bytes, and keep smaller ones for the edges",
            fill, example.rows, example.row_bytes, example.rows, example.depth);
}

static void print_reload(FILE *out, const te_amx_target *target, te_example example, uint64_t count) {
  fprintf(out, "%s of these load the configuration that %s, at %" PRIu32 " cycles each: ", TE_GROUPED(count),
          example.was_released ? "was released after little work" : "is in force", target->config_latency);
  fputs(example.was_released
            ? "unless much else runs in between, load it before the loop and release it after"
            : "load it once, before the loop",
        out);
  fputs(", and clear tiles with tilezero", out);
}

void te_print_advice_message(FILE *out, const te_profile_tables *tables, const te_advice *advice) {
  const te_costs *costs = &advice->line->sums.costs;
  const te_example example = advice->line->sums.examples[advice->code];
  const uint64_t count = advice->count;
  /* A program under exec may have written any count into its profile. */
  const te_amx_target *amx =
      tables->target->amx ? tables->target->amx : te_targets[TE_DEFAULT_AMX_TARGET].amx;
  switch (advice->code) {
  case TE_ADVICE_SPLIT_LINES:
    print_split(out, example, count);
    break;
  case TE_ADVICE_SET_CONFLICT:
    print_conflict(out, amx, example);
    break;
  case TE_ADVICE_BEYOND_L2:
    fprintf(out,
            "%s KiB had left L2 before they were used here again: block the loops, so that what is reused "
            "stays well under its %s KiB",
            TE_GROUPED(count / (1024 / LINE)),
            TE_GROUPED(amx->sets[TE_AT_L2] * amx->ways[TE_AT_L2] / (1024 / LINE)));
    break;
  case TE_ADVICE_LOW_REUSE:
    fprintf(out,
            "%s tiles are loaded again here to feed one multiply each: keep 2 x 2 tiles of C, so that each "
            "tile of A and B feeds two",
            TE_GROUPED(count));
    break;
  case TE_ADVICE_LOW_FILL:
    print_low_fill(out, tables->target, costs, example);
    break;
  case TE_ADVICE_REDUNDANT_CONFIG:
    print_reload(out, amx, example, count);
    break;
  case TE_ADVICE_SPILL:
    print_spill(out, tables->summary, advice->line->location, count);
    break;
  case TE_ADVICE_NO_RELEASE:
    fprintf(
        out,
        "%s thread%s ended with the tiles still configured, so each context switch until then saves 8 KiB "
        "of them: run tilerelease after the last tile instruction",
        TE_GROUPED(count), count == 1 ? "" : "s");
    break;
  case TE_ADVICE_BANK_CONFLICT:
    fprintf(
        out,
        "lanes meet in the banks of local memory, for up to %" PRIu32
        " extra turn%s each time: pad the rows to an odd number of dwords, or of elements if those are wider",
        example.stride, example.stride == 1 ? "" : "s");
    break;
  default:
    fprintf(out,
            "%s of %s prefetches fetch nothing that is loaded soon after: aim them at a later load's block",
            TE_GROUPED(count), TE_GROUPED(te_later(count, costs->prefetches)));
  }
  if (advice->others) fprintf(out, " (counting %s more places in this function)", TE_GROUPED(advice->others));
}
