/* Runs the usual steps of a batch as a plan, which each thread keeps for the configuration that it last had
 * there. */
#include "exec/runtime/access.h"
#include "exec/runtime/tiles/tiles.h"

__attribute__((noinline)) static void make_plan(te_kept_plan *kept, const te_machine *machine,
                                                const te_tile_step *step, const te_tile_step *end) {
  kept->serial = step->serial;
  te_plan_start(&kept->plan, machine);
  while (step < end && (te_step_is_ordinary(step) ||
                        (te_step_is_usual(step) && te_plan_add(&kept->plan, machine, &step->op))))
    step++;
}

void te_end_planned(te_exec_thread *thread) {
  te_thread_tiles *tiles = &thread->tiles;
  const te_tile_plan *plan = tiles->plan;
  if (!plan) return;
  tiles->plan = NULL;
  /* Counting overlaps the last multiply, which the switch of modes waits for. */
  te_plan_finish(plan, &thread->machine, tiles->planned_done);
  if (plan->has_floats) te_amx_leave_mode(tiles->program_mode);
}

te_tile_step *te_run_planned(te_exec_thread *thread, te_tile_step *step, const te_tile_step *end) {
  te_machine *machine = &thread->machine;
  te_thread_tiles *tiles = &thread->tiles;
  te_kept_plan *kept = &thread->plans[(step->serial * 0x9E3779B97F4A7C15 >> 56) % TE_KEPT_PLANS];
  const te_tile_plan *plan = &kept->plan;
  if (kept->serial != step->serial || !te_plan_fits(plan, machine)) make_plan(kept, machine, step, end);
  uint64_t *registers = thread->frame.registers;
  const bool unprobed = machine->memory.map == te_untouched_memory.map;
  te_counter *counters = tiles->slot->counters;
  if (plan->has_floats) tiles->program_mode = te_amx_enter_mode();
  tiles->plan = plan;
  tiles->planned_done = 0;
  for (uint32_t done = 0; done < plan->count; step++) {
    const te_planned_op *op = &plan->ops[done];
    tiles->step = step;
    atomic_signal_fence(memory_order_seq_cst); /* a fault must find all before this step in memory */
    if (step->kind == TE_STEP_FIXED) {
      te_plan_compute(machine, op);
      counters[step->counter].macs += op->macs;
    } else if (step->kind != TE_STEP_PLAIN_ROWS) {
      te_run_ordinary_step(step, &thread->frame);
      continue;
    } else {
      const te_footprint rows =
          te_planned_rows(op, te_rows_address(step, registers), te_rows_stride(step, registers));
      uint8_t *host = unprobed && op->action == TE_ACTION_LOAD ? te_pointer(rows.address)
                                                               : te_plan_map(machine, op, &rows);
      if (!host) break;
      te_plan_move(machine, op, &rows, host, !te_runtime.options.gdb); /* gdb reads the state itself */
    }
    counters[step->counter].instructions++;
    tiles->planned_done = ++done;
  }
  te_end_planned(thread);
  return step;
}
