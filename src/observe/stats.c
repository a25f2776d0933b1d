/* Statistics: counts of what ran. */
#include "observe/stats.h"

static inline void count_amx(te_stats *stats, const te_machine *machine, const te_event *event) {
  const te_op *op = event->op;
  if (event->macs)
    stats->tile_cells += event->macs >> (te_types[te_ops[op->opcode].a_type].bits == 8 ? 2 : 1);
  stats->same_configs += (event->notes & TE_NOTE_SAME_CONFIG) != 0;
  if (event->bytes) te_spills_step(&stats->spills, machine, op);
  te_amx_timing_step(&stats->amx_timing, &machine->state.amx.config, event);
}

void te_stats_step(te_stats *stats, const te_machine *machine, const te_event *event) {
  /* A load that faults and resumes moves each row once, so its first part counts too. */
  if (event->access == TE_ACCESS_READ) stats->bytes_loaded += event->bytes;
  if (event->access == TE_ACCESS_WRITE) stats->bytes_stored += event->bytes;
  if (event->fault.kind != TILEEMU_OK) {
    stats->faults++;
    return;
  }
  stats->by_opcode[event->op->opcode]++;
  stats->macs += event->macs;
  if (te_opcode_is_xe(event->op->opcode))
    te_xe_stats_step(&stats->xe, event);
  else
    count_amx(stats, machine, event);
}

void te_stats_plan(te_stats *stats, const te_planned_op *ops, uint32_t count, uint32_t turns) {
  const te_plan_totals totals = ops[count - 1].totals;
  stats->macs += (uint64_t)turns * totals.macs;
  stats->tile_cells += (uint64_t)turns * totals.tile_cells;
  stats->bytes_loaded += (uint64_t)turns * totals.bytes_loaded;
  stats->bytes_stored += (uint64_t)turns * totals.bytes_stored;
  for (uint32_t i = 0; i < count; i++) stats->by_opcode[ops[i].opcode] += turns;
  te_amx_timing_plan(&stats->amx_timing, ops, count, turns);
}

void te_stats_add(te_stats *total, const te_stats *part) {
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) total->by_opcode[id] += part->by_opcode[id];
  total->faults += part->faults;
  total->macs += part->macs;
  total->bytes_loaded += part->bytes_loaded;
  total->bytes_stored += part->bytes_stored;
  total->tile_cells += part->tile_cells;
  total->same_configs += part->same_configs;
  te_xe_stats_add(&total->xe, &part->xe);
  te_spills_add(&total->spills, &part->spills);
  total->amx_timing.units.end += part->amx_timing.units.end;
  for (uint32_t unit = 0; unit < TE_UNIT_COUNT; unit++)
    total->amx_timing.units.busy[unit] += part->amx_timing.units.busy[unit];
}

void te_stats_map_sites(te_stats *stats, te_site (*map)(void *context, te_site), void *context) {
  te_spills *spills = &stats->spills;
  for (uint32_t i = 0; i < spills->site_count && i < TE_SPILL_SITES; i++) {
    spills->sites[i].store = map(context, spills->sites[i].store);
    spills->sites[i].load = map(context, spills->sites[i].load);
  }
}

uint64_t te_stats_instructions(const te_stats *stats) {
  uint64_t total = 0;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++) total += stats->by_opcode[id];
  return total;
}

uint64_t te_stats_tile_multiplies(const te_stats *stats) {
  uint64_t total = 0;
  for (uint32_t id = 0; id < TE_OPCODE_LIMIT; id++)
    if (te_ops[id].action == TE_ACTION_MULTIPLY && !te_opcode_is_xe((tileemu_opcode)id))
      total += stats->by_opcode[id];
  return total;
}
