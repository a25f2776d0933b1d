/* The AMX cycle estimate: a scoreboard over Intel's published throughputs and latencies.
 *
 * It assumes that all data is in L1 and that ordinary instructions are free. Nobody has published how the
 * cost depends on the shape, so here it is in proportion to the rows. */
#include "observe/timing/amx.h"

/* Cycles for 16 rows. */
enum {
  MULTIPLY_CYCLES = 16,
  MULTIPLY_LATENCY = 52,
  LOAD_CYCLES = 8,
  LOAD_LATENCY = 45,
  STREAMING_LOAD_CYCLES = 33,
  STREAMING_LOAD_LATENCY = 48,
  STORE_CYCLES = 16,
  ZERO_LATENCY = 16,
  CONFIG_LATENCY = 204,
  RELEASE_LATENCY = 13
};

static uint64_t later(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

static uint64_t scaled(uint32_t cycles, uint32_t rows) {
  return (cycles * rows + TE_TILE_ROWS - 1) / TE_TILE_ROWS;
}

/* Occupies a unit once it is free and the operands are ready, and returns when that is. */
static uint64_t occupy(te_amx_timing *timing, te_amx_unit unit, uint64_t earliest, uint64_t cycles) {
  const uint64_t start = later(earliest, timing->free_at[unit]);
  timing->busy[unit] += cycles;
  timing->free_at[unit] = start + cycles;
  timing->end = later(timing->end, start + cycles);
  return start;
}

static void produce(te_amx_timing *timing, uint32_t tile, uint64_t accumulable, uint64_t ready) {
  timing->accumulable[tile] = accumulable;
  timing->ready[tile] = ready;
  timing->end = later(timing->end, ready);
}

/* A new configuration waits for everything before it, and everything after it waits in turn. */
static void reconfigure(te_amx_timing *timing, uint64_t cycles) {
  const uint64_t done = occupy(timing, TE_UNIT_CONFIG, timing->end, cycles) + cycles;
  for (uint32_t unit = 0; unit < TE_UNIT_COUNT; unit++) timing->free_at[unit] = done;
}

void te_amx_timing_step(te_amx_timing *timing, const te_tile_config *config, const te_op *op) {
  const uint32_t tile = op->amx.tile % TE_TILES, rows = config->rows[tile];
  switch (te_ops[op->opcode].form) {
  case TE_FORM_MULTIPLY: {
    const uint64_t operands = later(timing->ready[op->amx.a], timing->ready[op->amx.b]);
    const uint64_t cycles = scaled(MULTIPLY_CYCLES, rows);
    const uint64_t done =
        occupy(timing, TE_UNIT_MULTIPLY, later(operands, timing->accumulable[tile]), cycles) + cycles;
    produce(timing, tile, done, done + MULTIPLY_LATENCY - MULTIPLY_CYCLES);
    break;
  }
  case TE_FORM_LOAD: {
    const bool streaming = op->opcode == TILEEMU_OP_TILELOADDT1 || op->opcode == TILEEMU_OP_TILELOADDRST1;
    const uint64_t start =
        occupy(timing, TE_UNIT_LOAD, 0, scaled(streaming ? STREAMING_LOAD_CYCLES : LOAD_CYCLES, rows));
    const uint64_t ready = start + (streaming ? STREAMING_LOAD_LATENCY : LOAD_LATENCY);
    produce(timing, tile, ready, ready);
    break;
  }
  case TE_FORM_STORE:
    occupy(timing, TE_UNIT_STORE, timing->ready[tile], scaled(STORE_CYCLES, rows));
    break;
  case TE_FORM_ROW:
    occupy(timing, TE_UNIT_STORE, timing->ready[tile], scaled(STORE_CYCLES, 1));
    break;
  case TE_FORM_TILE: {
    const uint64_t ready = timing->free_at[TE_UNIT_CONFIG] + ZERO_LATENCY;
    produce(timing, tile, ready, ready);
    break;
  }
  case TE_FORM_BARE:
    reconfigure(timing, RELEASE_LATENCY);
    break;
  default:
    if (op->opcode == TILEEMU_OP_LDTILECFG) reconfigure(timing, CONFIG_LATENCY);
  }
}

te_amx_unit te_amx_bottleneck(const te_amx_timing *timing) {
  uint32_t busiest = 0;
  for (uint32_t unit = 1; unit < TE_UNIT_COUNT; unit++)
    if (timing->busy[unit] > timing->busy[busiest]) busiest = unit;
  return timing->busy[busiest] * 2 < timing->end ? TE_UNIT_COUNT : (te_amx_unit)busiest;
}
