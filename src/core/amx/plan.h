/* A plan: a run of tile zeroes, loads, stores and multiplies that has been validated once for a
 * configuration, and is counted as a whole. It only saves time. Whatever might fault, and whatever an
 * observer must see one by one, is left to te_step; tests/core/amx_plans.c holds the two to the same state
 * and statistics. */
#ifndef TE_CORE_AMX_PLAN_H
#define TE_CORE_AMX_PLAN_H

#include "core/amx/rows.h"

enum { TE_PLAN_OPS = 32 };

typedef struct te_plan_totals {
  uint32_t macs, tile_cells, bytes_loaded, bytes_stored;
} te_plan_totals;

typedef struct te_planned_op {
  te_amx_product product; /* `c` is the tile that is written or stored; the rest is for multiplies */
  te_widened *wide;       /* of that tile */
  te_site site;
  te_plan_totals totals;     /* of this op and those before it */
  uint8_t opcode, action;    /* a tileemu_opcode and its te_op_action */
  uint8_t tile, rows, colsb; /* the one that is written or stored */
  uint8_t a, b;              /* multiplies only, like `macs` */
  bool loads_all;            /* it loads 16 rows of 64 bytes */
  uint16_t macs;
  uint32_t counter; /* left to the front end */
} te_planned_op;

/* It points into its machine, so that a multiply can start without first working out where its tiles are. All
 * zero fits none. */
typedef struct te_tile_plan {
  const te_machine *machine;
  te_tile_config config;
  bool has_floats; /* it must then run inside te_amx_enter_mode */
  tileemu_target target;
  tileemu_numerics numerics;
  uint32_t count;
  te_planned_op ops[TE_PLAN_OPS];
} te_tile_plan;

static inline bool te_takes_plans(const te_machine *machine) {
  return machine->observer.ran && machine->gate == TE_AMX_ENABLED;
}

static inline bool te_can_be_planned(tileemu_opcode opcode) {
  const te_op_action action = te_ops[opcode].action;
  return !te_opcode_is_xe(opcode) && (action == TE_ACTION_MULTIPLY || action == TE_ACTION_LOAD ||
                                      action == TE_ACTION_STORE || action == TE_ACTION_ZERO);
}

/* The rest need a machine that takes plans. */
static inline bool te_plan_fits(const te_tile_plan *plan, const te_machine *machine) {
  return plan->machine == machine &&
         memcmp(&plan->config, &machine->state.amx.config, sizeof plan->config) == 0 &&
         plan->target == machine->settings.target && plan->numerics == machine->settings.numerics;
}

/* Starts an empty plan that fits the machine. */
void te_plan_start(te_tile_plan *plan, const te_machine *machine);

/* False if the plan is full, or the op is of another kind or would fault. Its address and stride are ignored.
 */
bool te_plan_add(te_tile_plan *plan, te_machine *machine, const te_op *op);

/* te_plan_compute and te_plan_move run a plan's ops, which must come in order from the first. */
static inline void te_plan_compute(te_machine *machine, const te_planned_op *op) {
  if (op->action == TE_ACTION_ZERO) {
    te_zero_rows(machine, op->tile);
    return;
  }
  te_amx_settle(op->product.c, op->wide);
  te_amx_forget(op->wide);
  machine->kernels.amx_multiply(&op->product);
}

static inline te_footprint te_planned_rows(const te_planned_op *op, uint64_t address, int64_t stride) {
  return (te_footprint){address, stride, op->rows, op->colsb};
}

/* NULL leaves the load or store to te_step. */
static inline uint8_t *te_plan_map(const te_machine *machine, const te_planned_op *op,
                                   const te_footprint *rows) {
  return machine->memory.map(machine->memory.context, rows,
                             op->action == TE_ACTION_LOAD ? TE_ACCESS_READ : TE_ACCESS_WRITE);
}

/* Any load or store. */
void te_plan_copy(te_machine *machine, const te_planned_op *op, const te_footprint *rows, uint8_t *host);

/* With `sole`, a load may leave the state behind the widened tile: te_machine_settle must then come before
 * anything but a plan or te_step looks at the tiles. */
static inline void te_plan_move(te_machine *machine, const te_planned_op *op, const te_footprint *rows,
                                uint8_t *host, bool sole) {
  if (op->loads_all && machine->kernels.amx_load) {
    machine->is_unsettled |= sole;
    te_amx_forget(op->wide);
    machine->kernels.amx_load(op->product.c, op->wide, host, rows->stride, sole);
  } else {
    te_plan_copy(machine, op, rows, host);
  }
  machine->observer.moved(machine->observer.context, machine, op, rows);
}

static inline bool te_planned_op_moves(const te_planned_op *op) {
  return op->action == TE_ACTION_LOAD || op->action == TE_ACTION_STORE;
}

/* Tells the observer, before anything else does, that a plan has run `turns` times, which is at most its
 * `most_turns`, and then as far as `done` ops. */
static inline void te_plan_finish(const te_tile_plan *plan, const te_machine *machine, uint32_t turns,
                                  uint32_t done) {
  if (turns) machine->observer.ran(machine->observer.context, plan->ops, plan->count, turns);
  if (done) machine->observer.ran(machine->observer.context, plan->ops, done, 1);
}

#endif
