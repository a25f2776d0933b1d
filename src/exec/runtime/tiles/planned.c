/* Runs the usual steps of a batch as a plan, which each thread keeps for the configuration that it last had
 * there. A plan of a loop's whole body goes round without leaving the gate. */
#include "exec/runtime/access.h"
#include "exec/runtime/tiles/tiles.h"

__attribute__((noinline)) static const te_kept_plan *
make_plan(te_kept_plans *plans, te_machine *machine, const te_tile_step *first, const te_tile_step *end) {
  te_kept_plan *kept = te_plan_at(plans, plans->next);
  te_tile_plan *plan = &kept->plan;
  const te_tile_step *step = first;
  te_plan_start(plan, machine);
  for (; step < end; step++) {
    if (step->kind == TE_STEP_ORDINARY) continue;
    if (!te_step_is_usual(step) || !te_plan_add(plan, machine, &step->op)) break;
    plan->ops[plan->count - 1].counter = step->counter;
  }
  kept->serial = first->serial;
  kept->step_count = (uint32_t)(step - first);
  te_keep_plan(plans);
  return kept;
}

static void count_ops(te_thread_tiles *tiles, const te_kept_plan *kept, uint32_t count, uint64_t turns) {
  te_counter *counters = tiles->slot->counters;
  for (const te_planned_op *op = kept->plan.ops; op < kept->plan.ops + count; op++) {
    counters[op->counter].instructions += turns;
    counters[op->counter].macs += turns * op->macs;
  }
}

static void count(te_exec_thread *thread, const te_kept_plan *kept) {
  te_thread_tiles *tiles = &thread->tiles;
  if (tiles->done == kept->plan.count) {
    tiles->turns++;
    tiles->done = 0;
  }
  if (tiles->turns) count_ops(tiles, kept, kept->plan.count, tiles->turns);
  count_ops(tiles, kept, tiles->done, 1);
  te_plan_finish(&kept->plan, &thread->machine, tiles->turns, tiles->done);
  tiles->turns = tiles->done = 0;
}

void te_end_planned(te_exec_thread *thread) {
  const te_kept_plan *kept = thread->tiles.planned;
  if (!kept) return;
  thread->tiles.planned = NULL;
  /* Counting overlaps the last multiply, which the switch of modes waits for. */
  count(thread, kept);
  if (kept->plan.has_floats) te_amx_leave_mode(thread->tiles.program_mode);
}

/* A fault must find all before this step in memory. */
static inline void begin_step(te_exec_thread *thread, const te_tile_step *step) {
  thread->tiles.step = step;
  atomic_signal_fence(memory_order_seq_cst);
}

/* Returns the first step that has not run. */
static inline te_tile_step *run_turn(te_exec_thread *thread, const te_planned_op *op, te_tile_step *step,
                                     const te_tile_step *end) {
  te_machine *machine = &thread->machine;
  const uint64_t *registers = thread->frame.registers;
  for (; step < end; step++) {
    begin_step(thread, step);
    if (step->kind == TE_STEP_FIXED) {
      te_plan_compute(machine, op);
    } else if (step->kind == TE_STEP_PLAIN_ROWS) {
      const te_footprint rows =
          te_planned_rows(op, te_rows_address(step, registers), te_rows_stride(step, registers));
      const bool unprobed = op->action == TE_ACTION_LOAD && machine->memory.map == te_untouched_memory.map;
      uint8_t *host = unprobed ? te_pointer(rows.address) : te_plan_map(machine, op, &rows);
      if (!host) break;
      te_plan_move(machine, op, &rows, host, !te_runtime.options.gdb); /* gdb reads the state itself */
    } else {
      te_run_ordinary(&step->ordinary, &thread->frame);
      continue;
    }
    thread->tiles.done++;
    op++;
  }
  return step;
}

/* A signal must not wait for the loop's end. */
static inline bool goes_round(const te_exec_thread *thread, const te_tile_batch *batch) {
  return te_condition_holds(batch->condition, thread->frame.flags) && !thread->signals.pending;
}

te_tile_step *te_run_planned(te_exec_thread *thread, te_tile_batch *batch, te_tile_step *first) {
  te_machine *machine = &thread->machine;
  te_thread_tiles *tiles = &thread->tiles;
  const te_kept_plan *kept = te_find_plan(&thread->plans, first->serial);
  if (!kept || !te_plan_fits(&kept->plan, machine))
    kept = make_plan(&thread->plans, machine, first, batch->steps + batch->count);
  if (kept->plan.count == 0) return first;
  const te_tile_step *end = first + kept->step_count;
  const bool is_loop = batch->is_loop && kept->step_count == batch->count;
  if (kept->plan.has_floats) tiles->program_mode = te_amx_enter_mode();
  tiles->planned = kept;
  te_tile_step *step;
  while ((step = run_turn(thread, kept->plan.ops, first, end)) == end && is_loop &&
         goes_round(thread, batch)) {
    tiles->done = 0;
    if (++tiles->turns == machine->observer.most_turns) count(thread, kept);
    for (; step < end + batch->head_count; step++) {
      begin_step(thread, step);
      te_run_ordinary(&step->ordinary, &thread->frame);
    }
  }
  te_end_planned(thread);
  return step;
}
