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
static uint64_t occupy(te_amx_units *units, te_amx_unit unit, uint64_t earliest, uint64_t cycles) {
  const uint64_t start = later(earliest, units->free_at[unit]);
  units->busy[unit] += cycles;
  units->free_at[unit] = start + cycles;
  units->end = later(units->end, start + cycles);
  return start;
}

static void produce(te_amx_timing *timing, te_amx_units *units, uint32_t tile, uint64_t accumulable,
                    uint64_t ready) {
  timing->accumulable[tile] = accumulable;
  timing->ready[tile] = ready;
  units->end = later(units->end, ready);
}

/* A new configuration waits for everything before it, and everything after it waits in turn. */
static void reconfigure(te_amx_units *units, uint64_t cycles) {
  const uint64_t done = occupy(units, TE_UNIT_CONFIG, units->end, cycles) + cycles;
  for (uint32_t unit = 0; unit < TE_UNIT_COUNT; unit++) units->free_at[unit] = done;
}

/* When the last of a mask of tiles can be read. */
static uint64_t all_ready(const te_amx_timing *timing, uint32_t tiles) {
  uint64_t ready = 0;
  while (tiles) ready = later(ready, timing->ready[te_take_register(&tiles)]);
  return ready;
}

/* `inputs` is when the tiles that the op only reads are ready. */
__attribute__((always_inline)) static inline void issue(te_amx_timing *timing, te_amx_units *units,
                                                        const te_op_info *info, te_op_action action,
                                                        uint32_t tile, uint32_t rows, uint64_t inputs) {
  uint64_t done;
  switch (action) {
  case TE_ACTION_MULTIPLY:
    done = occupy(units, TE_UNIT_MULTIPLY, later(inputs, timing->accumulable[tile]),
                  scaled(MULTIPLY_CYCLES, rows)) +
           scaled(MULTIPLY_CYCLES, rows);
    produce(timing, units, tile, done, done + MULTIPLY_LATENCY - MULTIPLY_CYCLES);
    break;
  case TE_ACTION_LOAD:
    done =
        occupy(units, TE_UNIT_LOAD, 0, scaled(info->streaming ? STREAMING_LOAD_CYCLES : LOAD_CYCLES, rows)) +
        (info->streaming ? STREAMING_LOAD_LATENCY : LOAD_LATENCY);
    produce(timing, units, tile, done, done);
    break;
  case TE_ACTION_STORE:
  case TE_ACTION_MOVE:
    occupy(units, TE_UNIT_STORE, inputs, scaled(STORE_CYCLES, action == TE_ACTION_MOVE ? 1 : rows));
    break;
  case TE_ACTION_ZERO:
    done = units->free_at[TE_UNIT_CONFIG] + ZERO_LATENCY;
    produce(timing, units, tile, done, done);
    break;
  case TE_ACTION_CONFIGURE:
    reconfigure(units, te_form_has_memory(info->form) ? CONFIG_LATENCY : RELEASE_LATENCY);
    break;
  case TE_ACTION_STORE_CONFIG:
  case TE_ACTION_PREFETCH:
  case TE_ACTION_DOT:
  case TE_ACTION_COUNT:
    break;
  }
}

void te_amx_timing_step(te_amx_timing *timing, const te_tile_config *config, const te_event *event) {
  const te_op_info *info = &te_ops[event->op->opcode];
  const uint32_t tile = event->op->amx.tile % TE_TILES;
  issue(timing, &timing->units, info, info->action, tile, config->rows[tile],
        all_ready(timing, event->amx.tiles_read & ~event->amx.tiles_written));
}

/* With a copy of the units and a constant action in each call, their times stay in registers. */
__attribute__((flatten)) static void run_turn(te_amx_timing *timing, const te_planned_op *ops,
                                              uint32_t count) {
  te_amx_units units = timing->units;
  for (const te_planned_op *op = ops; op < ops + count; op++) {
    const te_op_info *info = &te_ops[op->opcode];
    if (op->action == TE_ACTION_MULTIPLY)
      issue(timing, &units, info, TE_ACTION_MULTIPLY, op->tile, op->rows,
            later(timing->ready[op->a], timing->ready[op->b]));
    else if (op->action == TE_ACTION_LOAD)
      issue(timing, &units, info, TE_ACTION_LOAD, op->tile, op->rows, 0);
    else if (op->action == TE_ACTION_STORE)
      issue(timing, &units, info, TE_ACTION_STORE, op->tile, op->rows, timing->ready[op->tile]);
    else
      issue(timing, &units, info, TE_ACTION_ZERO, op->tile, op->rows, 0);
  }
  timing->units = units;
}

enum { TIMES = sizeof(te_amx_timing) / sizeof(uint64_t), FEW_TURNS = 6 };

typedef union times {
  te_amx_timing timing;
  uint64_t all[TIMES];
} times;

/* Runs a turn, and returns whether it has added the same to each time as `pace` says, which it updates. */
static bool keeps_pace(times *now, times *pace, const te_planned_op *ops, uint32_t count) {
  const times before = *now;
  uint64_t changed = 0;
  run_turn(&now->timing, ops, count);
  for (uint32_t i = 0; i < TIMES; i++) {
    changed |= pace->all[i] ^ (now->all[i] - before.all[i]);
    pace->all[i] = now->all[i] - before.all[i];
  }
  return changed == 0;
}

/* A turn only adds and takes maxima, so each new time is a convex function of the old ones. If two turns in a
 * row and the last one keep the same pace, so do all those between, and they need not be run. Returns how
 * many turns are left. */
__attribute__((noinline)) static uint32_t skip_turns(te_amx_timing *timing, const te_planned_op *ops,
                                                     uint32_t count, uint32_t turns) {
  times now = {*timing}, pace = {0};
  keeps_pace(&now, &pace, ops, count);
  for (turns--; turns > 2;) {
    turns--;
    if (!keeps_pace(&now, &pace, ops, count)) continue;
    times last, last_pace = pace;
    for (uint32_t i = 0; i < TIMES; i++) last.all[i] = now.all[i] + (turns - 1) * pace.all[i];
    if (!keeps_pace(&last, &last_pace, ops, count)) break;
    now = last;
    turns = 0;
  }
  *timing = now.timing;
  return turns;
}

void te_amx_timing_plan(te_amx_timing *timing, const te_planned_op *ops, uint32_t count, uint32_t turns) {
  if (turns > FEW_TURNS) turns = skip_turns(timing, ops, count, turns);
  for (; turns; turns--) run_turn(timing, ops, count);
}

te_amx_unit te_amx_bottleneck(const te_amx_units *units) {
  uint32_t busiest = 0;
  for (uint32_t unit = 1; unit < TE_UNIT_COUNT; unit++)
    if (units->busy[unit] > units->busy[busiest]) busiest = unit;
  return units->busy[busiest] * 2 < units->end ? TE_UNIT_COUNT : (te_amx_unit)busiest;
}
