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
  te_site site;
  te_plan_totals totals;        /* of this op and those before it */
  uint8_t opcode, action;       /* a tileemu_opcode and its te_op_action */
  uint8_t tile, rows, colsb;    /* the one that is written or stored */
  uint8_t a, b, depth;          /* multiplies only, like the rest */
  uint8_t math, a_type, b_type; /* as in te_amx_product */
  uint16_t macs;
} te_planned_op;

/* It holds no pointer, and serves any machine that it fits. All zero fits none that has a configuration. */
typedef struct te_tile_plan {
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
  return memcmp(&plan->config, &machine->state.amx.config, sizeof plan->config) == 0 &&
         plan->target == machine->settings.target && plan->numerics == machine->settings.numerics;
}

/* Starts an empty plan that fits the machine. */
void te_plan_start(te_tile_plan *plan, const te_machine *machine);

/* False if the plan is full, or the op is of another kind or would fault. Its address and stride are ignored.
 */
bool te_plan_add(te_tile_plan *plan, const te_machine *machine, const te_op *op);

/* te_plan_compute and te_plan_move run a plan's ops, which must come in order from the first. */
static inline void te_plan_compute(te_machine *machine, const te_planned_op *op) {
  if (op->action == TE_ACTION_ZERO) {
    te_zero_rows(machine, op->tile);
    return;
  }
  te_tile *tiles = machine->state.amx.tiles;
  const te_amx_product product = {.math = (te_amx_math)op->math,
                                  .a_type = (tileemu_type)op->a_type,
                                  .b_type = (tileemu_type)op->b_type,
                                  .rows = op->rows,
                                  .columns = op->colsb / 4U,
                                  .depth = op->depth,
                                  .c = &tiles[op->tile],
                                  .a = &tiles[op->a],
                                  .b = &tiles[op->b],
                                  .wide_a = &machine->widened[op->a],
                                  .wide_b = &machine->widened[op->b]};
  te_amx_settle(product.c, &machine->widened[op->tile]);
  te_amx_forget(&machine->widened[op->tile]);
  machine->kernels.amx_multiply(&product);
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

/* With `sole`, a load may leave the state behind the widened tile: te_machine_settle must then come before
 * anything but a plan or te_step looks at the tiles. */
static inline void te_plan_move(te_machine *machine, const te_planned_op *op, const te_footprint *rows,
                                uint8_t *host, bool sole) {
  if (op->action == TE_ACTION_LOAD) {
    machine->is_unsettled |= sole;
    te_load_rows(machine, op->tile, 0, rows, host, sole);
  } else {
    te_amx_settle(&machine->state.amx.tiles[op->tile], &machine->widened[op->tile]);
    te_store_rows(machine, op->tile, 0, rows, host);
  }
  machine->observer.moved(machine->observer.context, machine, op, rows);
}

static inline bool te_planned_op_moves(const te_planned_op *op) {
  return op->action == TE_ACTION_LOAD || op->action == TE_ACTION_STORE;
}

/* Tells the observer how many ops ran, before anything else does. */
static inline void te_plan_finish(const te_tile_plan *plan, const te_machine *machine, uint32_t done) {
  if (done) machine->observer.ran(machine->observer.context, plan->ops, done);
}

#endif
