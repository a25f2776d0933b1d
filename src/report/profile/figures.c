/* The roofline of a profile, what bounds it, and the names of what it spends on. */
#include "report/profile/figures.h"
#include "report/amx_figures.h"

enum { AMX = 1 << TE_FAMILY_AMX, XE = 1 << TE_FAMILY_XE };

const te_spent_name te_spent_names[TE_SPENT_COUNT] = {
    [TE_SPENT_L1] = {"L1", "l1", AMX},
    [TE_SPENT_L2] = {"L2", "l2", AMX},
    [TE_SPENT_L3] = {"L3", "l3", AMX},
    [TE_SPENT_MEMORY] = {"memory", "memory", AMX},
    [TE_SPENT_MULTIPLY] = {"multiplies", "multiplies", AMX | XE},
    [TE_SPENT_LATENCY] = {"latency", "latency", AMX},
    [TE_SPENT_CONFIG] = {"configuration", "configuration", AMX},
    [TE_SPENT_MESSAGE] = {"messages", "messages", XE},
    [TE_SPENT_BANKS] = {"bank conflicts", "bank_conflicts", XE},
    [TE_SPENT_ALU] = {"dot products", "dot_products", XE}};

/* The level that is waited for most. Hits in L1 also wait while they queue behind misses, so L1 is named only
 * if most of the wait would remain with every line in it. */
static te_memory_level slowest_level(const te_amx_target *target, const te_costs *costs) {
  const uint64_t *spent = &costs->spent[TE_SPENT_L1];
  uint64_t waits = 0, misses = 0, excess[TE_MEMORY_LEVELS];
  uint32_t awaited = TE_AT_L1, dearest = TE_AT_L1;
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++) {
    excess[level] = costs->loaded[level] * (target->load_tenths[level] - target->load_tenths[TE_AT_L1]) +
                    costs->stored[level] * (target->store_tenths[level] - target->store_tenths[TE_AT_L1]);
    waits += spent[level];
    misses += excess[level];
    if (spent[level] > spent[awaited]) awaited = level;
    if (excess[level] > excess[dearest]) dearest = level;
  }
  return (te_memory_level)(awaited == TE_AT_L1 && 2 * misses > waits ? dearest : awaited);
}

/* The transfers share a unit, so they count together. */
static te_spent amx_bound(const te_amx_target *target, const te_costs *costs) {
  static const te_spent others[] = {TE_SPENT_MULTIPLY, TE_SPENT_LATENCY, TE_SPENT_CONFIG};
  uint64_t most = costs->busy;
  te_spent bound = (te_spent)(TE_SPENT_L1 + slowest_level(target, costs));
  for (uint32_t i = 0; i < sizeof others / sizeof *others; i++) {
    if (costs->spent[others[i]] <= most) continue;
    bound = others[i];
    most = costs->spent[bound];
  }
  return bound;
}

static void add_roof(te_roofline *roofline, const te_costs *costs, te_roof roof) {
  roof.operations_per_byte = 2 * te_ratio(costs->macs, roof.bytes);
  if (roof.bytes) roofline->roofs[roofline->roof_count++] = roof;
}

/* The cycles of one unit for this work, in full multiplies of that many cycles. */
static double cycles_at_peak(const te_costs *costs, uint32_t full_cycles) {
  return te_ratio(costs->fill, TE_FULL_FILL) * full_cycles;
}

static te_roofline amx_roofline(const te_amx_target *target, const te_profile_entry *entry) {
  const te_costs *costs = &entry->sums.costs;
  const double least = cycles_at_peak(costs, target->multiply_cycles);
  te_roofline roofline = {.peak = costs->fill ? 2 * (double)costs->macs / least : 0,
                          .share_of_peak = entry->cycles ? least / (double)entry->cycles : 0,
                          .bound = amx_bound(target, costs)};
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++) {
    const uint64_t lines = costs->loaded[level] + costs->stored[level] + costs->prefetched[level];
    add_roof(&roofline, costs,
             (te_roof){(te_memory_level)level,
                       te_ratio(TE_CACHE_LINE_BYTES * TE_TICKS_PER_CYCLE, target->load_tenths[level]),
                       lines * TE_CACHE_LINE_BYTES, 0});
  }
  return roofline;
}

/* No cache is modelled, so every byte of a global message is taken to come from memory. */
static te_roofline xe_roofline(const te_xe_target *target, const te_costs *costs) {
  const te_xe_product *product = &target->product;
  const double bytes_per_cycle = te_ratio(product->megabytes_per_second, product->peak_megahertz);
  const double matrix = cycles_at_peak(costs, TE_DPAS_MAX_ROWS * target->dpas_cycles_per_row) /
                        (product->slices * product->cores_per_slice * target->matrix_engines);
  const double memory = (double)costs->bytes / bytes_per_cycle, least = matrix > memory ? matrix : memory;
  te_roofline roofline = {.peak = costs->fill ? 2 * (double)costs->macs / matrix : 0,
                          .share_of_peak = costs->fill ? matrix / least : 0,
                          .bound = memory > matrix ? TE_SPENT_MEMORY : TE_SPENT_MULTIPLY,
                          .microseconds = least / product->peak_megahertz};
  add_roof(&roofline, costs, (te_roof){TE_AT_MEMORY, bytes_per_cycle, costs->bytes, 0});
  return roofline;
}

te_roofline te_roofline_of(const te_target *target, const te_profile_entry *entry) {
  return target->xe ? xe_roofline(target->xe, &entry->sums.costs) : amx_roofline(target->amx, entry);
}

uint64_t te_contended_cycles(const te_target *target, const te_profile_entry *entry) {
  const te_costs *costs = &entry->sums.costs;
  uint64_t ticks = 0;
  for (uint32_t level = TE_AT_L3; level < TE_MEMORY_LEVELS; level++)
    ticks += (costs->loaded[level] + costs->stored[level] + costs->prefetched[level]) *
             target->amx->load_tenths[level];
  return entry->cycles + te_cycles_of(ticks);
}

const char *te_function_title(const te_profile_entry *function) {
  const te_location *location = &function->location;
  return *location->function ? location->function : *location->file ? location->file : "(no symbol)";
}
