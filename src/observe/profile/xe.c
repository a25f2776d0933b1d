/* Charges each Xe instruction the cycles that it takes to issue. They depend on no other instruction, so the
 * profile of a kernel is the sum of those of its work-groups. */
#include "observe/profile/profiler.h"

static void charge(te_costs *costs, te_spent what, uint32_t cycles) {
  costs->spent[what] += (uint64_t)cycles * TE_TICKS_PER_CYCLE;
}

static void multiply(te_site_costs *row, const te_xe_target *target, const te_event *event) {
  const uint32_t rows = event->op->dpas.rows;
  row->costs.multiplies++;
  row->costs.fill += TE_FULL_FILL / TE_DPAS_MAX_ROWS * rows;
  charge(&row->costs, TE_SPENT_MULTIPLY, rows * target->dpas_cycles_per_row);
  if (rows < TE_DPAS_MAX_ROWS)
    te_note_waste(row, TE_ADVICE_LOW_FILL, (te_waste){1, 0}, (te_example){.rows = (uint8_t)rows});
}

void te_profile_bank_conflicts(te_site_costs *row, uint64_t conflicts, uint32_t most) {
  row->costs.spent[TE_SPENT_BANKS] += conflicts * TE_TICKS_PER_CYCLE;
  te_note_waste(row, TE_ADVICE_BANK_CONFLICT, (te_waste){conflicts, conflicts * TE_TICKS_PER_CYCLE},
                (te_example){.stride = most});
}

/* A message takes a cycle for each register, in which a lane has at least a dword. */
void te_profile_item_access(te_site_costs *row, bool local, uint64_t bytes) {
  row->costs.spent[TE_SPENT_MESSAGE] += (bytes + 3) / 4 * (4 * TE_TICKS_PER_CYCLE / TE_GRF_BYTES);
  *(local ? &row->costs.local_bytes : &row->costs.bytes) += bytes;
}

static void send_message(te_site_costs *row, const te_event *event) {
  te_costs *costs = &row->costs;
  const uint32_t conflicts = event->xe.bank_conflicts;
  (*(event->access == TE_ACCESS_READ ? &costs->loads : &costs->stores))++;
  *(event->local ? &costs->local_bytes : &costs->bytes) += event->bytes;
  costs->clipped_bytes += event->xe.clipped_bytes;
  charge(costs, TE_SPENT_MESSAGE, te_xe_message_cycles(event));
  te_profile_bank_conflicts(row, conflicts, conflicts);
}

/* A prefetch counts as unused until a load meets it. */
static void use_prefetches(te_profile *profile, const te_xe_stats *stats, const te_event *load) {
  for (uint32_t i = 0; i < stats->pending_count; i++) {
    if (!te_load_meets(load, &stats->pending[i])) continue;
    te_waste *waste =
        &te_profile_row(profile, stats->pending_sites[i])->costs.waste[TE_ADVICE_UNUSED_PREFETCH];
    waste->count--;
    waste->ticks -= TE_TICKS_PER_CYCLE;
  }
}

void te_profile_xe_step(te_profiler *profiler, const te_machine *machine, const te_event *event,
                        const te_xe_stats *stats) {
  const te_op_info *info = &te_ops[event->op->opcode];
  te_site_costs *row = te_profile_row(profiler->profile, event->op->site);
  row->costs.instructions++;
  row->costs.macs += event->macs;
  row->costs.blocks += info->form == TE_FORM_BLOCK;
  if (info->action == TE_ACTION_MULTIPLY) {
    multiply(row, machine->target->xe, event);
  } else if (info->action == TE_ACTION_DOT) {
    charge(&row->costs, TE_SPENT_ALU, 1);
  } else if (info->action == TE_ACTION_PREFETCH) {
    row->costs.prefetches++;
    charge(&row->costs, TE_SPENT_MESSAGE, 1);
    te_note_waste(row, TE_ADVICE_UNUSED_PREFETCH, (te_waste){1, TE_TICKS_PER_CYCLE}, (te_example){0});
  } else {
    send_message(row, event);
    if (event->access == TE_ACCESS_READ && !event->local) use_prefetches(profiler->profile, stats, event);
  }
}
