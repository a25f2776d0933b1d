/* Times each AMX instruction and prefetch through the caches and the pipeline, and notes what it wastes. */
#include "observe/profile/profiler.h"
#include <string.h>

enum { BRIEF_CONFIG = 10 }; /* times as long as it takes to load */

/* One instruction on its way through the model. */
typedef struct step {
  te_profiler *profiler;
  te_pipeline *pipeline;
  const te_amx_target *target;
  te_site site;
  te_site_costs *row;
  uint64_t earliest;
} step;

static inline step begin(te_profiler *profiler, const te_machine *machine, te_site site) {
  return (step){profiler,
                profiler->pipeline,
                machine->target->amx,
                site,
                te_profile_row(profiler->profile, site),
                te_pipeline_earliest(profiler->pipeline)};
}

static inline uint64_t ticks_of(uint32_t cycles) {
  return (uint64_t)cycles * TE_TICKS_PER_CYCLE;
}

static inline uint64_t result_delay(const te_amx_target *target) {
  return ticks_of(target->multiply_latency - target->multiply_cycles);
}

static inline void produce(const step *own, uint32_t tile, uint64_t accumulable, uint64_t ready) {
  own->pipeline->accumulable[tile] = accumulable;
  own->pipeline->ready[tile] = ready;
  own->profiler->tiles[tile].row = NULL;
  te_pipeline_retire(own->pipeline, own->site, ready);
}

/* A reload counts as waste at its first use, and no longer at its second. */
static inline void use_factor(te_loaded_tile *tile) {
  if (!tile->row) return;
  te_costs *costs = &tile->row->costs;
  te_waste *waste = &costs->waste[TE_ADVICE_LOW_REUSE];
  if (tile->uses++ == 0) {
    costs->reloads++;
    waste->count++;
    waste->ticks += tile->ticks / 2;
  } else {
    waste->count--;
    waste->ticks -= tile->ticks / 2;
    tile->row = NULL;
  }
}

static inline void multiply(const step *own, const te_tile_config *config, uint32_t c, uint32_t a, uint32_t b,
                            uint32_t macs) {
  te_pipeline *pipeline = own->pipeline;
  te_costs *costs = &own->row->costs;
  const uint32_t area = config->colsb[c] / 4U * config->rows[b], fill = config->rows[c] * area;
  const uint64_t busy = ticks_of(own->target->multiply_cycles) * config->rows[c] / TE_TILE_ROWS;
  const uint64_t start = te_later(te_later(pipeline->ready[a], pipeline->ready[b]),
                                  te_later(pipeline->accumulable[c], own->earliest));
  if (start > pipeline->settled) te_pipeline_settle(pipeline, own->profiler->profile, start, own->site);
  const uint64_t end = pipeline->settled += busy;
  own->profiler->latest = (te_schedule){{end - busy, end}, TE_SPENT_MULTIPLY};
  costs->spent[TE_SPENT_MULTIPLY] += busy;
  costs->multiplies++;
  costs->macs += macs;
  costs->fill += fill;
  if (fill < TE_FULL_FILL)
    te_note_waste(own->row, TE_ADVICE_LOW_FILL,
                  (te_waste){1, busy - busy * area * TE_TILE_ROWS / TE_FULL_FILL},
                  (te_example){.rows = config->rows[c],
                               .row_bytes = (uint8_t)config->colsb[c],
                               .depth = (uint8_t)config->colsb[a]});
  use_factor(&own->profiler->tiles[a]);
  use_factor(&own->profiler->tiles[b]);
  produce(own, c, end, end + result_delay(own->target));
}

/* Occupies the port, and returns when the data has arrived. */
static uint64_t transfer(const step *own, uint64_t start, uint64_t ticks, te_memory_level level,
                         bool is_first_touch) {
  te_pipeline *pipeline = own->pipeline;
  start = te_later(te_later(start, own->earliest), pipeline->port_free);
  pipeline->port_free = start + ticks;
  own->row->costs.busy += ticks;
  const uint64_t first = start + ticks_of(own->target->transfer_delay);
  const te_transfer queued = {own->site, {first, first + ticks}, (uint8_t)level, is_first_touch, false};
  te_pipeline_enqueue(pipeline, own->profiler->profile, queued);
  own->profiler->latest = (te_schedule){queued.delivery, (te_spent)(TE_SPENT_L1 + level)};
  return queued.delivery.end;
}

static inline void note_lines(te_site_costs *row, te_advice_code code, te_line_waste waste,
                              te_example example) {
  if (waste.count) te_note_waste(row, code, (te_waste){waste.count, waste.ticks}, example);
}

static void note_tally(te_site_costs *row, const te_cache_tally *tally, const te_footprint *rows) {
  const uint64_t stride = rows->stride < 0 ? -(uint64_t)rows->stride : (uint64_t)rows->stride;
  const te_example example = {.rows = (uint8_t)rows->rows,
                              .row_bytes = (uint8_t)rows->row_bytes,
                              .offset = rows->address % TE_CACHE_LINE_BYTES,
                              .stride = (uint32_t)stride};
  row->costs.first_touches += tally->first_touches;
  note_lines(row, TE_ADVICE_SPLIT_LINES, tally->split_rows, example);
  note_lines(row, TE_ADVICE_SET_CONFLICT, tally->conflicts, example);
  note_lines(row, TE_ADVICE_BEYOND_L2, tally->refetches, example);
}

/* What a load or store came to. */
typedef struct moved {
  uint64_t done;
  uint32_t ticks;
  bool is_new; /* most of its data */
} moved;

static inline moved move_rows(const step *own, const te_footprint *rows, uint32_t parts, te_cache_use use,
                              uint64_t start) {
  te_costs *costs = &own->row->costs;
  te_cache_tally tally = {0};
  for (uint32_t i = 0; i < parts; i++)
    own->profiler->cache_model.access(own->profiler->caches, own->target, &rows[i], use, &tally);
  note_tally(own->row, &tally, rows);
  uint64_t *counts = use == TE_CACHE_STORE ? costs->stored : costs->loaded;
  uint32_t ticks = 0, most = 0, lines = 0;
  te_memory_level chief = TE_AT_L1;
#pragma GCC unroll 4
  for (uint32_t level = 0; level < TE_MEMORY_LEVELS; level++) {
    const uint32_t part = tally.lines[level] * te_line_ticks(own->target, use)[level];
    counts[level] += tally.lines[level];
    lines += tally.lines[level];
    ticks += part;
    if (part > most) chief = (te_memory_level)level;
    if (part > most) most = part;
  }
  /* Prefetches that are under way have the path from beyond L2 first. */
  const bool is_far = tally.lines[TE_AT_L3] + tally.lines[TE_AT_MEMORY] > 0;
  const uint64_t free_at = te_later(te_later(start, own->earliest), own->pipeline->port_free);
  const uint64_t queued = is_far ? te_later(own->pipeline->fills_free, free_at) - free_at : 0;
  const bool is_first_touch = chief == TE_AT_MEMORY && 2 * tally.first_touches > tally.lines[TE_AT_MEMORY];
  return (moved){transfer(own, start, queued + ticks, chief, is_first_touch), ticks,
                 3 * tally.first_touches > lines};
}

static inline void load(const step *own, const te_op_info *info, uint32_t tile, const te_footprint *rows,
                        uint32_t parts, bool reloads_spill) {
  const moved result = move_rows(own, rows, parts, info->streaming ? TE_CACHE_STREAM : TE_CACHE_LOAD, 0);
  own->row->costs.loads++;
  produce(own, tile, result.done, result.done);
  if (!result.is_new) own->profiler->tiles[tile] = (te_loaded_tile){own->row, result.ticks, 0};
  if (!reloads_spill) return;
  /* The store waited for its multiply, and the next multiply waits for this load. */
  const uint64_t round_trip = result_delay(own->target) + ticks_of(own->target->transfer_delay) +
                              rows->rows * own->target->store_tenths[TE_AT_L1];
  te_note_waste(own->row, TE_ADVICE_SPILL, (te_waste){1, round_trip + result.ticks}, (te_example){0});
}

static inline void store(const step *own, uint32_t tile, const te_footprint *rows, uint32_t parts) {
  own->row->costs.stores++;
  const moved result = move_rows(own, rows, parts, TE_CACHE_STORE, own->pipeline->ready[tile]);
  te_pipeline_retire(own->pipeline, own->site, result.done);
}

/* Ordinary code is not timed, so nothing tells how long ago a release was. It is taken for a mistake only if
 * the tiles had little to do before it: a library is right to release them after a call's real work. */
static bool was_brief(const step *own) {
  const te_pipeline *pipeline = own->pipeline;
  return pipeline->settled - pipeline->configured_at < BRIEF_CONFIG * ticks_of(own->target->config_latency);
}

static void note_config(const step *own, const te_tile_config *config, const te_event *event, uint64_t busy) {
  te_tile_config *loaded = &own->profiler->loaded;
  const bool was_released = !own->pipeline->is_configured;
  const bool is_back = was_released && config->palette && memcmp(config, loaded, sizeof *config) == 0;
  if (is_back || event->notes & TE_NOTE_SAME_CONFIG)
    te_note_waste(own->row, TE_ADVICE_REDUNDANT_CONFIG, (te_waste){1, busy},
                  (te_example){.was_released = is_back});
  if (config->palette)
    *loaded = *config;
  else if (!was_released && !was_brief(own))
    loaded->palette = 0;
}

/* A new configuration waits for everything before it, and everything after it waits in turn. */
static void configure(const step *own, const te_tile_config *config, const te_event *event) {
  te_pipeline *pipeline = own->pipeline;
  const bool loads = event->op->opcode == TILEEMU_OP_LDTILECFG;
  const uint64_t busy = ticks_of(loads ? own->target->config_latency : own->target->release_latency);
  te_pipeline_settle(pipeline, own->profiler->profile, pipeline->end, pipeline->last_site);
  note_config(own, config, event, busy);
  const uint64_t end = pipeline->configured_at = pipeline->settled += busy;
  own->profiler->latest = (te_schedule){{end - busy, end}, TE_SPENT_CONFIG};
  own->row->costs.spent[TE_SPENT_CONFIG] += busy;
  if (loads) pipeline->config_site = own->site;
  pipeline->is_configured = config->palette != 0;
  for (uint32_t tile = 0; tile < TE_TILES; tile++) own->profiler->tiles[tile].row = NULL;
  te_pipeline_retire(pipeline, own->site, end);
}

/* For an instruction that takes no unit. */
static uint64_t wait_out(const step *own, uint32_t cycles) {
  own->profiler->latest = (te_schedule){{own->earliest, own->earliest + ticks_of(cycles)}, TE_SPENT_LATENCY};
  return own->profiler->latest.interval.end;
}

void te_profile_restored(te_profiler *profiler, const te_tile_config *config) {
  profiler->pipeline->is_configured = config->palette != 0;
  profiler->loaded.palette = 0;
}

static inline void zero(const step *own, uint32_t tile) {
  const uint64_t done = wait_out(own, own->target->zero_latency);
  produce(own, tile, done, done);
}

void te_profile_amx_step(te_profiler *profiler, const te_machine *machine, const te_event *event,
                         bool reloads_spill) {
  const te_tile_config *config = &machine->state.amx.config;
  const step own = begin(profiler, machine, event->op->site);
  const uint32_t tile = event->op->amx.tile % TE_TILES;
  const te_op_info *info = &te_ops[event->op->opcode];
  own.row->costs.instructions++;
  switch (info->action) {
  case TE_ACTION_MULTIPLY:
    multiply(&own, config, tile, event->op->amx.a, event->op->amx.b, (uint32_t)event->macs);
    break;
  case TE_ACTION_LOAD:
    load(&own, info, tile, event->footprints, event->footprint_count, reloads_spill);
    break;
  case TE_ACTION_STORE:
    store(&own, tile, event->footprints, event->footprint_count);
    break;
  case TE_ACTION_MOVE: /* no figure is public: it is taken for the store of one row */
    te_pipeline_retire(
        own.pipeline, own.site,
        transfer(&own, own.pipeline->ready[tile], own.target->store_tenths[TE_AT_L1], TE_AT_L1, false));
    break;
  case TE_ACTION_ZERO:
    zero(&own, tile);
    break;
  case TE_ACTION_CONFIGURE:
    configure(&own, config, event);
    break;
  default:
    te_pipeline_retire(own.pipeline, own.site, wait_out(&own, own.target->store_config_latency));
  }
}

__attribute__((flatten)) void te_profile_plan(te_profiler *profiler, const te_machine *machine,
                                              const te_planned_op *ops, uint32_t count) {
  const te_planned_move *move = profiler->moves;
  for (const te_planned_op *op = ops; op < ops + count; op++) {
    const step own = begin(profiler, machine, op->site);
    own.row->costs.instructions++;
    if (op->action == TE_ACTION_MULTIPLY)
      multiply(&own, &machine->state.amx.config, op->tile, op->a, op->b, op->macs);
    else if (op->action == TE_ACTION_LOAD)
      load(&own, &te_ops[op->opcode], op->tile, &move->rows, 1, move->reloads_spill);
    else if (op->action == TE_ACTION_STORE)
      store(&own, op->tile, &move->rows, 1);
    else
      zero(&own, op->tile);
    move += te_planned_op_moves(op);
  }
  profiler->move_count = 0;
}

/* A line from beyond L2 comes in the background, at that level's rate, and the port waits only once too many
 * are under way. Its later load is not made to wait for it, which errs by at most those few lines. */
void te_profile_prefetch(te_profiler *profiler, const te_machine *machine,
                         const te_prefetch_record *prefetch) {
  static const te_cache_use uses[TE_HINT_COUNT] = {[TE_HINT_T0] = TE_CACHE_LOAD,
                                                   [TE_HINT_T1] = TE_CACHE_TO_L2,
                                                   [TE_HINT_T2] = TE_CACHE_TO_L2,
                                                   [TE_HINT_NTA] = TE_CACHE_STREAM};
  const step own = begin(profiler, machine, prefetch->site);
  const uint16_t *ticks = own.target->load_tenths;
  const te_cache_use use = uses[prefetch->hint];
  te_pipeline *pipeline = own.pipeline;
  bool is_new;
  const te_memory_level found =
      profiler->cache_model.prefetch(profiler->caches, own.target, prefetch->address, use, &is_new);
  te_memory_level level = found == TE_AT_L1 || use == TE_CACHE_TO_L2 ? TE_AT_L1 : TE_AT_L2;
  uint64_t busy = ticks[level];
  own.row->costs.prefetches++;
  if (found >= TE_AT_L3) {
    const uint64_t start = te_later(own.earliest, pipeline->port_free);
    const uint64_t allowed = start + busy + (uint64_t)own.target->pending_fills * ticks[found];
    pipeline->fills_free = te_later(pipeline->fills_free, start) + ticks[found];
    own.row->costs.prefetched[found]++;
    own.row->costs.first_touches += is_new;
    if (!is_new)
      te_note_waste(own.row, TE_ADVICE_BEYOND_L2, (te_waste){1, ticks[found] - ticks[TE_AT_L2]},
                    (te_example){0});
    if (pipeline->fills_free > allowed) {
      busy += pipeline->fills_free - allowed;
      level = found;
    }
  }
  /* A run of prefetches that only pass through the port is one transfer, and the first one's. */
  te_transfer *last = &pipeline->queue[(pipeline->tail - 1) % TE_PIPELINE_QUEUE];
  if (level == TE_AT_L1 && profiler->prefetch_run_end == pipeline->port_free &&
      pipeline->head != pipeline->tail && own.earliest <= pipeline->port_free) {
    own.row->costs.busy += busy;
    pipeline->port_free += busy;
    te_pipeline_extend(pipeline, own.site, last->delivery.end += busy);
  } else {
    te_pipeline_extend(pipeline, own.site, transfer(&own, 0, busy, level, level == TE_AT_MEMORY && is_new));
  }
  if (level == TE_AT_L1) profiler->prefetch_run_end = pipeline->port_free;
}
